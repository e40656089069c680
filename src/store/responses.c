#include "store/responses.h"

#include <string.h>

struct warc_reply *responses_read_next(struct db *db, int64_t session, int64_t *key)
{
    sqlite3_stmt *row = db_query(
        db, "SELECT url, headers, body, key, at, is_partial FROM responses WHERE key > ? AND key <= ? ORDER BY key",
        "II", MAX(*key, make_session_key(session, 0)), make_session_key(session, UINT32_MAX));
    if (!db_next_row(db, row))
        return nullptr;
    size_t sizes[3];
    for (int column = 0; column < 3; column++)
        sizes[column] = sqlite3_column_bytes(row, column);
    struct warc_reply *response = g_malloc0(sizeof *response + sizes[0] + sizes[1] + sizes[2] + 3);
    const char **parts[] = {&response->url, &response->headers, &response->body};
    char *end = (char *)(response + 1);
    for (int column = 0; column < 3; end += sizes[column++] + 1)
        *parts[column] = sizes[column] ? memcpy(end, sqlite3_column_blob(row, column), sizes[column]) : end;
    *key = sqlite3_column_int64(row, 3);
    response->size = sizes[2];
    response->received_at = sqlite3_column_int64(row, 4);
    response->partial = sqlite3_column_int(row, 5);
    sqlite3_reset(row);
    return response;
}
