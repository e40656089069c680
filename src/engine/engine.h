/* One session as a state machine. It has no sockets, tables or clock: a driver (the daemon, or offline.h) sends its
 * requests and stores its journal. One thread at a time may use it. Times are milliseconds on the driver's clock. */
#pragma once

#include "corpus/corpus.h"
#include "engine/session_state.h"
#include "engine/spec.h"
#include "scheduler/action.h"
#include "screening/spot_check.h"
#include "source/source.h"
#include "strategy/strategy.h"

struct engine;

struct engine_context {
    struct source_context source; /* the engine fills in the network and the features */
    load_record_fn *load_record;  /* nullptr for an offline session */
    void *owner;
    char *(*get_llm_url)(void *owner); /* a copy of that setting, or nullptr; optional */
};

/* Life cycle: engine_open, and then either engine_start, or engine_restore for each stored change followed by
 * engine_finish_restore. `request` has passed the schema SessionRequest, or was stored. */
[[nodiscard]] struct engine *engine_open(const json_t *request, const struct engine_context *context, GError **error);
[[nodiscard]] bool engine_start(struct engine *engine, GError **error);
/* Changes come grouped by kind, in the order of store/session_load.c. Each passes through the function that made it. */
[[nodiscard]] bool engine_restore(struct engine *engine, const struct change *change, GError **error);
[[nodiscard]] bool engine_finish_restore(struct engine *engine, struct usage reservation, GError **error);
void engine_free(struct engine *engine);

/* Driving. */
enum poll_result : uint8_t {
    POLL_SEND,  /* the driver sends *action's request, and calls engine_handle_response in time */
    POLL_AGAIN, /* some work was done that needed no request */
    POLL_IDLE,  /* there is nothing to do until a response, a commit, a command or engine_get_wake_time */
};
enum poll_result engine_poll(struct engine *engine, int64_t now, struct action **action);
int64_t engine_get_wake_time(const struct engine *engine); /* or UNLIMITED */
/* The source that parses the action's response; nullptr if the judge does. */
const struct source *engine_get_action_source(const struct engine *engine, const struct action *action);
/* A worker may do this instead for an action of a source. The judge's answer is kept for engine_handle_response, which
 * must be the next call. */
void engine_parse_response(const struct engine *engine, struct action *action, const struct response *response,
                           struct parse_result *out);
void engine_handle_response(struct engine *engine, struct action *action, const struct response *response,
                            struct parse_result *result, int64_t now);

/* Storing. One commit is under way at a time. */
bool engine_has_changes(const struct engine *engine);
size_t engine_get_unsaved_bytes(const struct engine *engine);
/* Whether sending has stopped, or soon will, until the next commit. */
bool engine_needs_commit(const struct engine *engine);
/* Returns the changes, and the budget reservation to be stored with them. */
struct journal *engine_take_journal(struct engine *engine, bool with_strategy, struct usage *reservation);
void engine_confirm_commit(struct engine *engine);
/* Sends nothing more, and releases the reservation. */
void engine_begin_shutdown(struct engine *engine);

/* Commands. Their JSON arguments have passed the API's schema. A command that fails changes nothing. */
[[nodiscard]] bool engine_apply_patch(struct engine *engine, const json_t *patch, GError **error);
/* Resuming also retries the nodes, lists and searches that have failed. */
void engine_set_paused(struct engine *engine, bool is_paused);
/* A secret has changed: ends all waits, and resumes a session that failed on its credentials. */
void engine_retry_now(struct engine *engine);
/* Starts the next run of a finished session, with a new budget. Both times are milliseconds since 1970. */
[[nodiscard]] bool engine_refresh(struct engine *engine, int64_t created_at, int64_t now, GError **error);
[[nodiscard]] bool engine_add_seeds(struct engine *engine, const json_t *seeds, GError **error);
[[nodiscard]] bool engine_remove_seed(struct engine *engine, node_t node, GError **error);
[[nodiscard]] bool engine_add_import(struct engine *engine, const json_t *import, GError **error);
[[nodiscard]] bool engine_add_query(struct engine *engine, const json_t *query, GError **error);
/* Merges or splits two records. */
[[nodiscard]] bool engine_set_same(struct engine *engine, const char *id, const char *other_id, bool is_same,
                                   GError **error);
/* A reviewer's decision. LABEL_NONE withdraws their label or, with `is_skip`, postpones the node. A node that has not
 * been fetched is fetched next. A `note` of nullptr keeps the node's note. */
void engine_label_node(struct engine *engine, node_t node, enum label label, bool is_skip, const char *note);
/* The same for any reviewer. The vote of OWNER is also their decision, which overrules the others' votes. */
void engine_add_vote(struct engine *engine, node_t node, struct vote vote);
/* A named reviewer's own review queue, as engine_list_review_queue gives the whole. It assigns records to them. */
uint32_t engine_assign_reviews(struct engine *engine, uint32_t reviewer, int64_t now, uint32_t limit, node_t *nodes,
                               uint32_t *skipped_count);
struct spot_check engine_draw_spot_check(struct engine *engine, enum label label, uint32_t limit, node_t *nodes);
/* Starts to fetch a frontier node, or the best one if `id` is nullptr. It is over when engine_is_stepping is false. */
node_t engine_start_step(struct engine *engine, const char *id, GError **error);
bool engine_is_stepping(const struct engine *engine);
/* False while an external session is busy with its seeds or an earlier step. */
bool engine_is_ready_to_step(const struct engine *engine);

/* Queries. */
enum session_state engine_get_state(const struct engine *engine); /* as of the last poll */
const struct network *engine_get_network(const struct engine *engine);
const struct frontier *engine_get_frontier(const struct engine *engine);
const struct source *engine_get_source(const struct engine *engine); /* the first one, or nullptr */
const struct spec *engine_get_spec(const struct engine *engine);
struct usage engine_get_usage(const struct engine *engine);
uint32_t engine_get_target_count(const struct engine *engine);
uint32_t engine_get_in_flight_count(const struct engine *engine);
struct node_decisions engine_get_decisions(const struct engine *engine, node_t node);
enum vote_choice engine_get_vote(const struct engine *engine, node_t node, uint32_t reviewer);
/* The probability that an open node is a target; NAN if the strategy gives none. */
double engine_get_probability(const struct engine *engine, node_t node);
/* By a node id, or by an id as a user would write it. Follows merges. */
node_t engine_find_node(const struct engine *engine, const char *id, GError **error);
/* Each fills `nodes` in order, and returns their number. */
uint32_t engine_list_upcoming(const struct engine *engine, uint32_t limit, node_t *nodes);
uint32_t engine_list_review_queue(struct engine *engine, uint32_t limit, node_t *nodes, uint32_t *skipped_count);

/* New references, shaped as in docs/api.md. `clock_offset` converts the driver's time to Unix time. */
json_t *engine_get_status(const struct engine *engine, int64_t clock_offset);
/* The current run, and all of them. The first one's "started" is null until a second follows. */
json_t *engine_summarize_run(const struct engine *engine);
json_t *engine_list_runs(const struct engine *engine);
json_t *engine_get_forecast(const struct engine *engine);
json_t *engine_get_model_report(const struct engine *engine);
json_t *engine_get_reasons(const struct engine *engine, node_t node);
json_t *engine_get_recall_curve(const struct engine *engine);
/* The yield of each file, query and source. A file's or a query's entry has its "number" in place of "at". */
json_t *engine_get_yield(const struct engine *engine);
json_t *engine_get_node_origins(const struct engine *engine, node_t node);
/* A page of a list, from the position *cursor. That is set to where the next page starts, or to 0 at the end. Where the
 * API has a record's fields, these have its "node" number and "step". */
json_t *engine_list_seeds(const struct engine *engine, int64_t *cursor, uint32_t limit);
/* `state` is "merged", "possible", or nullptr for both. */
json_t *engine_list_duplicates(const struct engine *engine, const char *state, int64_t *cursor, uint32_t limit);
/* The unresolved conflicts; for a named reviewer, those on which they have voted. Returns the number of `nodes`. */
uint32_t engine_list_conflicts(const struct engine *engine, uint32_t reviewer, int64_t *cursor, uint32_t limit,
                               node_t *nodes);
/* The agreement of each pair of reviewers, with their ids in place of their names. */
json_t *engine_get_agreement(const struct engine *engine);
/* The counts of the PRISMA flow diagram, for the run `first_run` and the later ones. */
json_t *engine_get_flow(const struct engine *engine, uint32_t first_run);
