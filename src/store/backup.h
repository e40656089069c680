/* Consistent copies of the database, made while writing goes on. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "store/store.h"

/* Copies what is committed to an unlinked file beside the database, and returns that file for reading. Fails once
 * *is_cancelled is true, and while another copy is being made. */
[[nodiscard]] FILE *store_create_backup(struct store *store, atomic_bool *is_cancelled, GError **error);
/* Removes a partial copy that a crash has left. */
void store_remove_backup_file(struct store *store);
