/* The cookies of one session (RFC 6265), in memory only. Times are milliseconds since 1970. */
#pragma once

#include <stdint.h>

struct cookie_jar;

struct cookie_jar *cookie_jar_new(void);
void cookie_jar_free(struct cookie_jar *jar);

/* `header` is the value of one Set-Cookie header in the response to `url`. An invalid or oversized one is ignored. */
void cookie_jar_store(struct cookie_jar *jar, const char *url, const char *header, int64_t now_ms);
/* The value of the Cookie header for `url`, which the caller frees; nullptr if no cookie applies. */
char *cookie_jar_format_header(const struct cookie_jar *jar, const char *url, int64_t now_ms);
