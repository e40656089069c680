/* Resolves one host name with c-ares on a libuv loop. libcurl would start a thread for each name. */
#pragma once

#include <uv.h>

struct resolution;

/* `addresses` are numeric, separated by commas, with IPv6 in brackets. On failure they are nullptr. */
typedef void resolution_done_fn(void *data, const char *addresses, const char *error_message);

/* Calls `done` once, in a later iteration of the loop, and frees the resolution. */
struct resolution *resolution_start(uv_loop_t *loop, const char *host, int64_t timeout_ms, resolution_done_fn *done,
                                    void *data);
/* Frees the resolution without calling `done`. */
void resolution_cancel(struct resolution *resolution);
