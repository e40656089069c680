/* One request on one libcurl handle: its options, its guards, and its response. */
#pragma once

#include <curl/curl.h>

#include "http/fetcher_options.h"
#include "http/message.h"

struct transfer;

/* `owner` is the handle's CURLOPT_PRIVATE. */
struct transfer *transfer_new(const struct fetcher_options *options, void *owner);
void transfer_free(struct transfer *transfer);
CURL *transfer_get_handle(const struct transfer *transfer);

/* Configures the handle. `credential` is the value of the request's secret, or its OAuth2 token, or nullptr.
 * Returns false if the address policy refuses the URL. */
[[nodiscard]] bool transfer_prepare(struct transfer *transfer, const struct request *request, const char *credential);

/* The host name that libcurl stopped at because it is not in its DNS cache, or nullptr. The handle can be run again
 * after transfer_set_addresses. */
const char *transfer_get_unresolved_host(const struct transfer *transfer);
/* Takes the arguments of a resolution_done_fn. */
void transfer_set_addresses(struct transfer *transfer, const char *addresses, const char *error_message);
/* What is left of the time limit for connecting. */
int64_t transfer_get_connect_timeout_ms(const struct transfer *transfer);

/* Returns the response, and leaves the transfer ready for another request. */
struct response *transfer_finish(struct transfer *transfer, CURLcode result);
