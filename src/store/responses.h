/* The responses that a session stores, in order of arrival. */
#pragma once

#include "format/warc.h"
#include "store/db.h"

/* The response after the one at *key, which starts as 0 and is advanced; nullptr after the last. g_free frees it. */
struct warc_reply *responses_read_next(struct db *db, int64_t session, int64_t *key);
