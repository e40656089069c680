/* What the routes of a session share. */
#pragma once

#include "api/call.h"
#include "service/node_views.h"
#include "store/results.h"

constexpr uint32_t MAX_PAGE_SIZE = 1000;

enum node_detail { DETAIL_HEADING, DETAIL_LISTED, DETAIL_FULL };

/* Completes an array of struct node_view from the store, as a JSON array. Not while the session is acquired. */
[[nodiscard]] json_t *describe_nodes(const struct call *call, const GArray *views, enum node_detail detail,
                                     GError **error);
/* session_release, then describe_nodes. Frees `views`. */
[[nodiscard]] json_t *release_and_describe_nodes(const struct call *call, GArray *views, enum node_detail detail,
                                                 GError **error);

/* engine_get_agreement with the names of the reviewers. */
json_t *describe_agreement(const struct call *call, const struct engine *engine);

/* engine_get_flow. It also sets *agreement, unless `agreement` is nullptr. */
[[nodiscard]] json_t *capture_flow(const struct call *call, uint32_t first_run, json_t **agreement, GError **error);

/* Releases the session. If the handler succeeded, replies with the status once `change` is committed. */
bool release_and_reply(struct call *call, bool has_succeeded, enum engine_change change, GError **error);

/* The query's `limit`, at most MAX_PAGE_SIZE. */
uint32_t get_page_size(const struct call *call);
/* The page that starts at the query's parameter `start_key`. */
struct page get_page(const struct call *call, const char *start_key);
/* Replies with {key: list, "next"}, unless the reader has an error. Takes ownership of `list`. */
bool reply_with_page(struct call *call, struct db *db, const char *key, json_t *list, const struct page *page,
                     GError **error);
