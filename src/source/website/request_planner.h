/* Chooses the next request for a page: robots.txt, the page, or the target of a redirect. It owns the session's
 * robots.txt rules, cookies and list of sitemaps. */
#pragma once

#include "source/website/hosts.h"
#include "source/website/traps.h"

/* The only exclusion reason that resuming checks again. */
extern const char REASON_ROBOTS[];

struct request_planner;

/* The arguments outlive the planner. */
struct request_planner *request_planner_new(const struct source *source, const struct website_options *options,
                                            struct host_table *hosts, const struct traps *traps);
void request_planner_free(struct request_planner *planner);
void request_planner_restore_state(struct request_planner *planner, const char *key);
/* Makes the planner read again each robots.txt that has disallowed a URL. */
void request_planner_resume(struct request_planner *planner);

/* Each adds one request, or an issue or aliases if there is nothing to fetch. */
void request_planner_plan_fetch(struct request_planner *planner, const char *id, struct parse_result *result);
void request_planner_plan_refresh(struct request_planner *planner, const char *id, const char *stored_payload,
                                  struct parse_result *result);
void request_planner_follow_redirect(struct request_planner *planner, const struct request *request, const char *url,
                                     struct parse_result *result);
/* `request` has read or waited for robots.txt. */
void request_planner_continue_fetch(struct request_planner *planner, const struct request *request,
                                    struct parse_result *result);

/* Call this first for each response. */
void request_planner_begin_response(struct request_planner *planner, int64_t received_at_ms);
void request_planner_store_cookie(struct request_planner *planner, const char *url, const char *set_cookie_header);
/* Also adds the file's sitemaps as seeds, if the options ask for them. */
void request_planner_store_robots(struct request_planner *planner, const struct request *request, const char *bytes,
                                  size_t size, struct parse_result *result);
void request_planner_add_sitemap(struct request_planner *planner, const char *id, struct parse_result *result);

bool request_planner_has_robots(const struct request_planner *planner, const char *url);
/* Why a URL that is new to the session is excluded, or nullptr. `from` is the page that links to it, or nullptr. */
const char *request_planner_get_exclusion_reason(struct request_planner *planner, const char *from, const char *id);
/* Lists `id` as skipped for such a reason. */
void request_planner_add_exclusion(struct parse_result *result, const char *id, const char *reason);

/* Makes the request's subject and the URLs that redirected aliases of `id`. */
void request_planner_add_redirect_aliases(const struct request *request, const char *id, struct parse_result *result);
