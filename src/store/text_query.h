/* A user's search: words and "quoted phrases", which must all occur in a record's id, title or text, ignoring case. A
 * word also matches inside a longer one, so that scripts without spaces can be searched. The records' signatures are
 * scanned, because an inverted index would cost a crawl more than the rest of its storage. One thread at a time may use
 * a query. */
#pragma once

#include "store/db.h"

typedef struct text_query TextQuery;

/* Returns nullptr if `text` is nullptr or has no words. */
struct text_query *text_query_new(const char *text);
void text_query_free(struct text_query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextQuery, text_query_free)

/* Defines the SQL functions may_match_query(query, signature) and matches_query(query, id, attrs, text), whose first
 * argument text_query_bind supplies. */
void text_query_register_functions(struct db *db);
void text_query_bind(struct text_query *query, sqlite3_stmt *statement, int position);

/* One line of about 300 bytes around the first match in `string`, or its start if there is none. The caller frees it.
 */
char *text_query_make_excerpt(struct text_query *query, const char *string);
