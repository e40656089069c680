/* Deletes the rows of deleted sessions, graphs and jobs in small transactions, so that crawls go on, and then returns
 * their space to the file system. */
#pragma once

#include "store/store.h"

void purge_session(struct store *store, int64_t session);
void purge_graph(struct store *store, int64_t graph);
void purge_job_output(struct store *store, int64_t job);
/* Continues the purges that a shutdown or a crash interrupted. */
[[nodiscard]] bool purge_leftovers(struct store *store, GError **error);
