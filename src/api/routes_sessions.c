/* Creating and controlling sessions. */
#include <inttypes.h>

#include "api/session_replies.h"
#include "store/sessions.h"

constexpr size_t MAX_SPEC_BYTES = 256 << 20;
constexpr size_t MAX_SEEDS_BYTES = 64 << 20;
constexpr size_t MAX_IDEMPOTENCY_KEY_BYTES = 255;
constexpr int64_t PAUSE_TIMEOUT_MS = 5000;
constexpr int64_t STEP_TIMEOUT_MS = 60'000;

static bool get_session(struct call *call, GError **error)
{
    return call_reply(call, 200, session_get_status(call->session));
}

static bool list_sessions(struct call *call, GError **error)
{
    return call_reply(call, 200,
                      json_pack("{so}", "sessions", session_registry_list_statuses(call->service->sessions)));
}

static bool create_session(struct call *call, GError **error)
{
    const char *key = call_get_header(call, "Idempotency-Key");
    if (key && (!*key || strlen(key) > MAX_IDEMPOTENCY_KEY_BYTES))
        return error_set(error, ERROR_INVALID, "Idempotency-Key must have 1 to %zu bytes", MAX_IDEMPOTENCY_KEY_BYTES);
    settings_complete_judge(call->service->settings, json_object_get(call->body, "judge"));
    settings_complete_embeddings(call->service->settings, call->body);
    bool is_replayed = false;
    g_autoptr(Session) session = session_registry_create(call->service->sessions, call->body, key, &is_replayed, error);
    if (!session)
        return false;
    g_autofree char *location = g_strdup_printf("sessions/%" PRId64, session_get_id(session));
    call_add_header(call, "Location", location);
    if (is_replayed)
        call_add_header(call, "Idempotent-Replayed", "true");
    return call_reply(call, 201, session_get_status(session));
}

static bool delete_session(struct call *call, GError **error)
{
    return job_queue_delete_for_session(call->service->jobs, session_get_id(call->session), error) &&
           session_registry_delete(call->service->sessions, call->session, error);
}

static bool get_spec(struct call *call, GError **error)
{
    json_t *spec = store_load_session_spec(call->service->store, session_get_id(call->session), error);
    for (const char *const *key = STRING_LIST("prior_labels", "known_targets"); spec && *key; key++)
        if (json_object_get(spec, *key))
            json_object_set_new(spec, *key, json_integer((json_int_t)json_array_size(json_object_get(spec, *key))));
    if (call->viewer.is_blind) /* a seed may carry a label and a note */
        json_object_del(spec, "seeds");
    return spec && call_reply(call, 200, spec);
}

static bool patch_session(struct call *call, GError **error)
{
    settings_complete_judge(call->service->settings, json_object_get(call->body, "judge"));
    struct engine *engine = session_acquire(call->session, error);
    return engine && release_and_reply(call, engine_apply_patch(engine, call->body, error), ENGINE_SPEC_CHANGED, error);
}

static bool add_seeds(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    const json_t *seeds = json_object_get(call->body, "seeds");
    return engine && release_and_reply(call, engine_add_seeds(engine, seeds, error), ENGINE_CHANGED, error);
}

static bool has_nothing_in_flight(const struct engine *engine)
{
    return !engine_get_in_flight_count(engine);
}

static bool set_paused(struct call *call, bool is_paused, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    engine_set_paused(engine, is_paused);
    if (is_paused)
        session_wait_until(call->session, has_nothing_in_flight, PAUSE_TIMEOUT_MS);
    return release_and_reply(call, true, ENGINE_CHANGED, error);
}

static bool pause_session(struct call *call, GError **error)
{
    return set_paused(call, true, error);
}

static bool resume_session(struct call *call, GError **error)
{
    return set_paused(call, false, error);
}

static bool is_not_running(const struct engine *engine)
{
    return engine_get_state(engine) != SESSION_RUNNING;
}

static bool refresh_session(struct call *call, GError **error)
{
    if (!session_acquire(call->session, error))
        return false;
    /* An engine that has just been loaded is finished only after its first poll. */
    session_wait_until(call->session, is_not_running, 0);
    return release_and_reply(call, session_start_run(call->session, error), ENGINE_CHANGED, error);
}

static bool list_runs(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    g_autoptr(json_t) runs = engine ? engine_list_runs(engine) : nullptr, status = session_get_status(call->session);
    json_object_set(json_array_get(runs, 0), "started", json_object_get(status, "created"));
    return engine && session_release(call->session, ENGINE_UNCHANGED, error) &&
           call_reply(call, 200, json_pack("{sO}", "runs", runs));
}

static bool is_step_finished(const struct engine *engine)
{
    return !engine_is_stepping(engine);
}

static bool check_step(const struct engine *engine, node_t node, GError **error)
{
    const struct node *node_data = &engine_get_network(engine)->nodes[node];
    if (node_data->state == NODE_DROPPED)
        return error_set(error, ERROR_UPSTREAM, "\"%.200s\" could not be fetched; /failures has the reason",
                         node_data->id);
    return node_data->step || node_data->state == NODE_PRIOR ||
           error_set(error, engine_is_stepping(engine) ? ERROR_UNAVAILABLE : ERROR_CONFLICT,
                     "\"%.200s\" has not been fetched: %s", node_data->id,
                     engine_is_stepping(engine) ? "the source is still being tried"
                                                : "the budget is spent, or the session failed");
}

static bool reply_with_step(struct call *call, const struct engine *engine, node_t node, GError **error)
{
    const struct network *network = engine_get_network(engine);
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    g_array_append_val(nodes, node);
    for (uint32_t i = 0; i < network->nodes[node].degree; i++)
        if (network->nodes[network->nodes[node].links[i].node].state != NODE_MERGED)
            g_array_append_val(nodes, network->nodes[node].links[i].node);
    bool is_blind = engine_get_source(engine) && engine_get_source(engine)->blind;
    g_autoptr(json_t) list = release_and_describe_nodes(
        call, node_views_capture(engine, (node_t *)nodes->data, nodes->len, false), DETAIL_FULL, error);
    if (!list)
        return false;

    json_t *neighbors = json_array(), *fetched = json_array_get(list, 0);
    for (size_t i = 1; i < json_array_size(list); i++) {
        const json_t *neighbor = json_array_get(list, i);
        bool is_hidden = is_blind && json_is_null(json_object_get(neighbor, "step"));
        json_array_append_new(neighbors, json_pack("{sO?sO?sO?}", "id", json_object_get(neighbor, "id"), "text",
                                                   is_hidden ? nullptr : json_object_get(neighbor, "text"), "state",
                                                   json_object_get(neighbor, "state")));
    }
    return call_reply(call, 200,
                      json_pack("{sO?sO?sO?sO?sO?so}", "step", json_object_get(fetched, "step"), "node",
                                json_object_get(fetched, "id"), "label", json_object_get(fetched, "label"), "text",
                                json_object_get(fetched, "text"), "attrs", json_object_get(fetched, "attrs"),
                                "neighbors", neighbors));
}

static bool step_session(struct call *call, GError **error)
{
    g_autofree char *id = json_scalar_to_text(json_object_get(call->body, "node"));
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    /* A script may step right after creating the session, while its seeds are still being fetched. */
    session_wait_until(call->session, engine_is_ready_to_step, STEP_TIMEOUT_MS);
    node_t node = engine_start_step(engine, id, error);
    if (node == NO_NODE)
        return release_and_reply(call, false, ENGINE_UNCHANGED, error);
    session_wait_until(call->session, is_step_finished, STEP_TIMEOUT_MS);
    node = network_resolve_merges(engine_get_network(engine), node);
    return check_step(engine, node, error) ? reply_with_step(call, engine, node, error)
                                           : release_and_reply(call, false, ENGINE_UNCHANGED, error);
}

const struct route session_routes[] = {
    {"GET", "sessions/{session}", get_session, ROUTE_INLINE},
    {"GET", "sessions", list_sessions},
    {"POST", "sessions", create_session, ROUTE_BACKGROUND, MAX_SPEC_BYTES},
    {"DELETE", "sessions/{session}", delete_session},
    {"PATCH", "sessions/{session}", patch_session, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/spec", get_spec, ROUTE_BACKGROUND},
    {"POST", "sessions/{session}/pause", pause_session},
    {"POST", "sessions/{session}/resume", resume_session},
    {"POST", "sessions/{session}/seeds", add_seeds, ROUTE_BACKGROUND, MAX_SEEDS_BYTES},
    {"POST", "sessions/{session}/refresh", refresh_session, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/runs", list_runs},
    {"POST", "sessions/{session}/step", step_session},
    {},
};
