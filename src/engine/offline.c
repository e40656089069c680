#include "engine/offline.h"

#include "base/api_schema.h"

/* Waits take no time here, but a source that stays down must not be probed forever. */
constexpr int CONSECUTIVE_WAITS_MAX = 100;

static struct dataset *find_graph(void *dataset, const char *id, GError **error)
{
    return dataset_ref(dataset);
}

struct engine *offline_open(const json_t *request, const struct dataset *dataset, GError **error)
{
    struct source_context context = {.owner = (void *)dataset, .find_graph = dataset ? find_graph : nullptr};
    return offline_open_with(request, &context, error);
}

struct engine *offline_open_with(const json_t *request, const struct source_context *context, GError **error)
{
    if (!api_schema_validate("SessionRequest", request, "", error))
        return nullptr;
    struct engine *engine = engine_open(request, &(struct engine_context){*context}, error);
    if (engine && !engine_start(engine, error))
        g_clear_pointer(&engine, engine_free);
    return engine;
}

static void answer_action(struct engine *engine, struct action *action, const struct offline_hooks *hooks,
                          struct parse_result *result, int64_t now)
{
    struct response *response = response_new_empty();
    if (action->request->url)
        response->status = 404;
    if (action->request->url && hooks->respond)
        hooks->respond(hooks->data, action->request, response);
    parse_result_clear(result);
    engine_parse_response(engine, action, response, result);
    engine_handle_response(engine, action, response, result, now);
    response_free(response);
}

void offline_run(struct engine *engine, const struct offline_hooks *hooks)
{
    static const struct offline_hooks no_hooks;
    hooks = hooks ? hooks : &no_hooks;
    struct parse_result *result = parse_result_new();
    GQueue in_flight = G_QUEUE_INIT;
    uint32_t step_count = engine_get_network(engine)->step_count;
    int64_t now = 0;

    for (int wait_count = 0; wait_count < CONSECUTIVE_WAITS_MAX;) {
        struct action *action;
        enum poll_result poll_result = engine_poll(engine, now, &action);
        if (poll_result == POLL_SEND) {
            g_queue_push_tail(&in_flight, action);
        } else if (poll_result == POLL_IDLE && in_flight.length) {
            answer_action(engine, g_queue_pop_head(&in_flight), hooks, result, now);
        } else if (poll_result == POLL_IDLE) {
            if (engine_get_wake_time(engine) == UNLIMITED)
                break;
            now = engine_get_wake_time(engine);
            wait_count += engine_get_state(engine) == SESSION_WAITING;
        }
        if (step_count != engine_get_network(engine)->step_count) {
            step_count = engine_get_network(engine)->step_count;
            wait_count = 0;
            if (hooks->stepped && !hooks->stepped(hooks->data, engine))
                break;
        }
    }
    while (in_flight.length)
        answer_action(engine, g_queue_pop_head(&in_flight), hooks, result, now);
    parse_result_free(result);
}
