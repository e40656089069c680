/* Writes web archives: WARC 1.1 (ISO 28500). */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct warc_reply {
    const char *url;
    const char *headers; /* as received, from the status line on */
    const char *body;    /* without its transfer and content encodings */
    size_t size;
    int64_t received_at; /* milliseconds since 1970 */
    bool partial;
};

/* With `is_gzipped`, each record is a separate gzip member, so that readers can seek. */
void warc_write_info(FILE *out, bool is_gzipped, int64_t now);
void warc_write_reply(FILE *out, bool is_gzipped, const struct warc_reply *reply);
