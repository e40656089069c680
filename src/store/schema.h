/* The database's tables, and the migrations that lead to them. */
#pragma once

#include "store/db.h"

/* Refuses a file that is damaged, newer, or not Spoor's. Only reads. */
bool schema_inspect(struct db *db, GError **error);
/* Creates or migrates the tables. */
bool schema_update(struct db *db, GError **error);
