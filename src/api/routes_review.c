/* A reviewer's queue, decisions, conflicts and spot checks. */
#include "api/session_replies.h"
#include "base/clock.h"
#include "base/statistics.h"

constexpr size_t MAX_BULK_BODY_BYTES = 64 << 20;

static bool get_review(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    node_t nodes[MAX_PAGE_SIZE];
    uint32_t skipped, reviewer = call->viewer.reviewer, limit = get_page_size(call);
    uint32_t count = reviewer
                         ? engine_assign_reviews(engine, reviewer, clock_get_monotonic_ms(), limit, nodes, &skipped)
                         : engine_list_review_queue(engine, limit, nodes, &skipped);
    json_t *list =
        release_and_describe_nodes(call, node_views_capture(engine, nodes, count, false), DETAIL_FULL, error);
    return list && call_reply(call, 200, json_pack("{sosi}", "nodes", list, "skipped", skipped));
}

/* In the order of enum vote_choice. */
static const char *const choice_names[] = {"undecided", "target", "other", "maybe", "skip", nullptr};

static enum vote_choice read_choice(const json_t *decision, const char *key)
{
    return json_get_choice(decision, key, choice_names, VOTE_NONE);
}

/* Two clients may show the same record. The second must not overwrite a decision that it has not seen. */
static bool check_expected_label(const struct engine *engine, node_t node, uint32_t reviewer, const json_t *decision,
                                 GError **error)
{
    enum vote_choice choice = engine_get_vote(engine, node, reviewer);
    return !json_object_get(decision, "expected_label") || read_choice(decision, "expected_label") == choice ||
           error_set(error, ERROR_CONFLICT, "the decision on \"%.200s\" has changed meanwhile: it is now %s",
                     engine_get_network(engine)->nodes[node].id, choice_names[choice]);
}

static bool check_reason(const struct engine *engine, const json_t *decision, GError **error)
{
    const char *reason = json_get_string(decision, "reason");
    if (!reason)
        return true;
    if (read_choice(decision, "label") != VOTE_OTHER)
        return error_set(error, ERROR_INVALID, "a reason needs the label \"other\"");
    g_auto(GStrv) reasons = json_to_strings(json_object_get(engine_get_spec(engine)->json, "exclusion_reasons"));
    if (!*reasons)
        return error_set(error, ERROR_INVALID, "a reason needs the session's exclusion_reasons, which are empty");
    return g_strv_contains((const char **)reasons, reason) ||
           error_set_unknown(error, "exclusion reason", reason, (const char **)reasons);
}

static node_t find_decided_node(const struct call *call, const struct engine *engine, const json_t *decision,
                                GError **error)
{
    g_autofree char *id = json_scalar_to_text(json_object_get(decision, "node"));
    node_t node = engine_find_node(engine, id, error);
    bool is_valid = node != NO_NODE && check_reason(engine, decision, error) &&
                    check_expected_label(engine, node, call->viewer.reviewer, decision, error);
    return is_valid ? node : NO_NODE;
}

static void apply_decision(const struct call *call, struct engine *engine, node_t node, const json_t *decision)
{
    engine_add_vote(engine, node,
                    (struct vote){call->viewer.reviewer, read_choice(decision, "label"),
                                  json_get_string(decision, "reason"), json_get_string(decision, "note")});
}

static bool post_label(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    node_t node = find_decided_node(call, engine, call->body, error);
    if (node != NO_NODE)
        apply_decision(call, engine, node, call->body);
    return release_and_reply(call, node != NO_NODE, ENGINE_CHANGED, error);
}

/* All decisions are checked before any is applied. */
static bool post_labels(struct call *call, GError **error)
{
    const json_t *decisions = json_object_get(call->body, "labels");
    size_t count = json_array_size(decisions);
    g_autofree node_t *nodes = g_new(node_t, count);
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    for (size_t i = 0; i < count; i++) {
        if ((nodes[i] = find_decided_node(call, engine, json_array_get(decisions, i), error)) == NO_NODE) {
            g_prefix_error(error, "labels[%zu]: ", i);
            return release_and_reply(call, false, ENGINE_UNCHANGED, error);
        }
    }
    for (size_t i = 0; i < count; i++)
        apply_decision(call, engine, network_resolve_merges(engine_get_network(engine), nodes[i]),
                       json_array_get(decisions, i));
    return release_and_reply(call, true, ENGINE_CHANGED, error);
}

static bool get_labels(struct call *call, GError **error)
{
    struct page page = get_page(call, "before");
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    return db && reply_with_page(call, db, "labels",
                                 results_list_decisions(db, session_get_id(call->session), call->viewer.reviewer,
                                                        json_get_boolean(call->query, "latest", false), &page),
                                 &page, error);
}

static bool get_conflicts(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    node_t nodes[MAX_PAGE_SIZE];
    int64_t cursor = json_get_integer(call->query, "after", 0);
    uint32_t count = engine_list_conflicts(engine, call->viewer.reviewer, &cursor, get_page_size(call), nodes);
    g_autoptr(json_t) agreement = describe_agreement(call, engine);
    g_autoptr(json_t) list =
        release_and_describe_nodes(call, node_views_capture(engine, nodes, count, false), DETAIL_FULL, error);
    if (!list)
        return false;
    size_t index;
    json_t *node, *conflicts = json_array();
    json_array_foreach (list, index, node) {
        /* The votes are absent if they were withdrawn after the session was released. */
        json_t *decisions = json_object_get(node, "decisions");
        if (decisions)
            json_array_append_new(conflicts,
                                  json_pack("{sO sO sO sO sO}", "node", json_object_get(node, "id"), "title",
                                            json_object_get(node, "title"), "text", json_object_get(node, "text"),
                                            "attrs", json_object_get(node, "attrs"), "decisions", decisions));
    }
    return call_reply(call, 200,
                      json_pack("{so so? sO}", "conflicts", conflicts, "next", cursor ? json_integer(cursor) : nullptr,
                                "agreement", agreement));
}

/* The judge's recall, if these shares of its targets and of its rejected nodes are really targets. */
static json_t *compute_recall(struct spot_check targets, struct spot_check others, double precision, double miss_rate)
{
    double found = precision * targets.population_count, missed = miss_rate * others.population_count;
    return json_new_rounded(found / (found + missed));
}

static double get_bound(const json_t *interval, size_t index)
{
    return json_number_value(json_array_get(interval, index));
}

static json_t *describe_recall(struct spot_check targets, struct spot_check others)
{
    uint32_t missed_count = others.checked_count - others.correct_count;
    bool is_known = targets.correct_count && (others.checked_count || !others.population_count);
    g_autoptr(json_t) precision = get_wilson_interval(targets.correct_count, targets.checked_count);
    g_autoptr(json_t) miss_rate = get_wilson_interval(missed_count, others.checked_count);
    json_t *recall = !is_known ? nullptr
                               : compute_recall(targets, others, (double)targets.correct_count / targets.checked_count,
                                                (double)missed_count / MAX(others.checked_count, 1));
    json_t *interval =
        !is_known ? nullptr
                  : json_pack("[oo]", compute_recall(targets, others, get_bound(precision, 0), get_bound(miss_rate, 1)),
                              compute_recall(targets, others, get_bound(precision, 1), get_bound(miss_rate, 0)));
    return json_pack("{si si so? so?}", "checked_rejected", others.checked_count, "missed", missed_count, "recall",
                     recall, "recall_interval", interval);
}

static bool get_spot_check(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    bool is_llm = g_str_equal(json_get_string(engine_get_spec(engine)->judge, "type"), "llm");
    bool includes_rejected = json_get_boolean(call->query, "include_rejected", is_llm);
    uint32_t limit = get_page_size(call);
    node_t nodes[MAX_PAGE_SIZE];
    /* The two samples share the list. An odd slot goes to the one with fewer answers. */
    struct spot_check targets = engine_draw_spot_check(engine, LABEL_TARGET, 0, nodes);
    struct spot_check others = engine_draw_spot_check(engine, LABEL_OTHER, 0, nodes);
    bool prefers_others = others.checked_count < targets.checked_count;
    uint32_t target_limit = MIN(limit - (limit + prefers_others) / 2, targets.population_count - targets.checked_count);
    others = engine_draw_spot_check(engine, LABEL_OTHER, includes_rejected ? limit - target_limit : 0, nodes);
    targets = engine_draw_spot_check(engine, LABEL_TARGET, limit - others.drawn_count, nodes + others.drawn_count);
    uint32_t checked = targets.checked_count, correct = targets.correct_count,
             count = targets.drawn_count + others.drawn_count;
    json_t *list =
        release_and_describe_nodes(call, node_views_capture(engine, nodes, count, false), DETAIL_FULL, error);
    if (!list)
        return false;
    json_t *body = json_pack("{sosisisoso}", "nodes", list, "checked", checked, "correct", correct, "precision",
                             checked ? json_new_rounded((double)correct / checked) : json_null(), "interval",
                             get_wilson_interval(correct, checked));
    if (includes_rejected)
        json_object_update_new(body, describe_recall(targets, others));
    return call_reply(call, 200, body);
}

const struct route review_routes[] = {
    {"GET", "sessions/{session}/review", get_review},
    {"POST", "sessions/{session}/labels", post_label},
    {"POST", "sessions/{session}/labels/bulk", post_labels, ROUTE_BACKGROUND, MAX_BULK_BODY_BYTES},
    {"GET", "sessions/{session}/labels", get_labels},
    {"GET", "sessions/{session}/conflicts", get_conflicts, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/spot-check", get_spot_check},
    {},
};
