/* Sends requests with libcurl on a libuv loop, under the address policy. It follows no redirects. Loop thread only. */
#pragma once

#include <uv.h>

#include "http/fetcher_options.h"
#include "http/message.h"

struct fetcher;

struct fetcher *fetcher_new(uv_loop_t *loop, const struct fetcher_options *options);
/* `request` must stay valid until `done`, which may be called before this returns. */
void fetcher_start(struct fetcher *fetcher, const struct request *request, fetch_done_fn *done, void *data);
/* Ends every transfer with a transport error. */
void fetcher_abort(struct fetcher *fetcher);
/* Aborts. The memory is freed in a later iteration of the loop. */
void fetcher_close(struct fetcher *fetcher);
