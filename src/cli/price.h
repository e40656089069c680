/* States what a session request will cost, before any credit is spent. */
#pragma once

#include "cli/client.h"

/* Prints, on standard error, the price of the seeds, imports and queries of `request` on each of its "sources" that
 * charges credits. `catalog` is the response of GET /sources. Returns the number of those sources. */
size_t print_prices(struct client *client, const json_t *request, const json_t *catalog);
