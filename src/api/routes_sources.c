/* Sources: their descriptions, posted definitions, and look-ups outside any session. */
#include "api/call.h"
#include "base/text.h"
#include "service/request_driver.h"
#include "source/diagnose.h"
#include "source/resolve.h"
#include "store/shared_state.h"

constexpr int MAX_CONCURRENT_LOOKUPS = 16;
constexpr int DEFAULT_RESULT_COUNT = 25;
constexpr size_t MAX_SEEDS_BODY_BYTES = 16 << 20;

static json_t *describe_sources(struct service *service)
{
    json_t *sources = catalog_describe(service->catalog), *source, *secret;
    size_t index, secret_index;
    json_array_foreach (sources, index, source) {
        json_array_foreach (json_object_get(source, "secrets"), secret_index, secret) {
            g_autofree char *value = settings_get_secret(service->settings, json_get_string(secret, "name"));
            json_object_set_new(secret, "set", json_boolean(value));
        }
    }
    return sources;
}

static json_t *describe_source(struct service *service, const char *name, GError **error)
{
    g_autoptr(json_t) sources = describe_sources(service);
    size_t index;
    json_t *source;
    json_array_foreach (sources, index, source) {
        if (g_str_equal(json_get_string(source, "name"), name)) {
            g_autofree char *text = catalog_find(service->catalog, name, &(bool){false});
            json_object_set_new(source, "definition", text ? json_string(text) : json_null());
            return json_incref(source);
        }
    }
    g_autofree char *quoted = text_to_single_line(name, 60);
    error_set(error, ERROR_NOT_FOUND, "there is no source \"%s\"", quoted);
    return nullptr;
}

static bool list_sources(struct call *call, GError **error)
{
    g_autofree char *contact = settings_get_contact(call->service->settings);
    return call_reply(
        call, 200, json_pack("{sosb}", "sources", describe_sources(call->service), "contact_set", contact && *contact));
}

static bool get_source(struct call *call, GError **error)
{
    json_t *source = describe_source(call->service, call->id, error);
    return source && call_reply(call, 200, source);
}

/* A session reopens its source after each restart, and its stored records depend on the definition. */
static bool check_unused(struct service *service, const char *name, GError **error)
{
    g_autoptr(GPtrArray) sessions = session_registry_list(service->sessions);
    for (unsigned i = 0; i < sessions->len; i++) {
        g_autoptr(json_t) status = session_get_status(sessions->pdata[i]);
        bool is_used = !g_strcmp0(json_get_string(status, "source"), name);
        for (size_t index = 0; index < json_array_size(json_object_get(status, "sources")); index++)
            is_used |=
                !g_strcmp0(json_get_string(json_array_get(json_object_get(status, "sources"), index), "type"), name);
        if (is_used)
            return error_set(error, ERROR_CONFLICT, "session %s uses the source \"%s\"; delete it, or use another name",
                             json_get_string(status, "id"), name);
    }
    return true;
}

static bool post_source(struct call *call, GError **error)
{
    struct service *service = call->service;
    g_autofree char *text = call->body ? g_strdup(json_get_string(call->body, "definition"))
                                       : text_decode(call->raw_body->str, call->raw_body->len, nullptr, error);
    g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&call->service->definitions_mutex);
    g_autofree char *name = text ? catalog_check(service->catalog, text, error) : nullptr;
    if (!name)
        return false;
    g_autofree char *previous_text = catalog_find(service->catalog, name, &(bool){false});
    if (g_strcmp0(previous_text, text) != 0 && !((!previous_text || check_unused(service, name, error)) &&
                                                 store_save_definition(service->store, name, text, error) &&
                                                 catalog_post(service->catalog, text, nullptr, error)))
        return false;
    json_t *source = describe_source(service, name, error);
    return source && call_reply(call, 201, source);
}

static bool delete_source(struct call *call, GError **error)
{
    g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&call->service->definitions_mutex);
    g_autoptr(json_t) source = describe_source(call->service, call->id, error);
    if (!source)
        return false;
    if (!g_str_equal(json_get_string(source, "origin"), "posted"))
        return error_set(error, ERROR_CONFLICT,
                         "only a posted definition can be deleted, and the origin of \"%s\" is %s", call->id,
                         json_get_string(source, "origin"));
    if (!check_unused(call->service, call->id, error) ||
        !store_save_definition(call->service->store, call->id, nullptr, error))
        return false;
    catalog_remove(call->service->catalog, call->id);
    return true;
}

static struct response *exchange_request(void *owner, const struct source *source, const struct request *request,
                                         struct parse_result *out)
{
    struct service *service = ((struct call *)owner)->service;
    struct exchange exchange = {.request = request, .client = source};
    send_request_and_wait(service->dispatcher, &exchange);
    source_parse_response(source, request, exchange.response, out);
    dispatcher_release(&exchange, &out->outcome);
    dispatcher_cancel_client(service->dispatcher, source);
    return exchange.response;
}

static void sleep_call(void *call, int64_t duration_ms)
{
    if (!call_is_cancelled(call))
        timers_sleep(((struct call *)call)->service->timers, duration_ms);
}

static bool is_call_cancelled(void *call)
{
    return call_is_cancelled(call);
}

static char *find_draft(void *owner, const char *name, bool *is_trusted)
{
    *is_trusted = false;
    return g_strdup(owner);
}

/* A draft is opened under a name that is not built in, whatever `source` calls it. */
static json_t *choose_source(const json_t *body, const char *draft, struct source_context *context, GError **error)
{
    const json_t *requested = json_object_get(body, "source");
    if (!draft && (!requested || json_is_null(requested))) {
        error_set(error, ERROR_INVALID, "source is required, unless there is a definition");
        return nullptr;
    }
    if (!draft)
        return json_deep_copy(requested);
    json_t *spec = json_is_object(requested) ? json_deep_copy(requested) : json_object();
    json_object_set_new(spec, "type", json_string("draft"));
    *context =
        (struct source_context){.contact = context->contact, .owner = (char *)draft, .find_definition = find_draft};
    return spec;
}

typedef json_t *lookup_fn(struct source_lookup *lookup, const json_t *body, GError **error);

static bool run_lookup(struct call *call, lookup_fn *run, GError **error)
{
    struct service *service = call->service;
    g_autofree char *contact = nullptr;
    struct source_context context = source_provider_get_context(&service->source_provider, &contact);
    g_autoptr(json_t) spec = choose_source(call->body, json_get_string(call->body, "definition"), &context, error);
    struct lookup_transport transport = {call, exchange_request, sleep_call, is_call_cancelled};
    g_autoptr(SourceLookup) lookup = spec ? source_lookup_open(spec, context, transport, error) : nullptr;
    if (!lookup)
        return false;

    json_t *reply = nullptr;
    if (++service->lookup_count <= MAX_CONCURRENT_LOOKUPS)
        reply = run(lookup, call->body, error);
    else
        error_set(error, ERROR_UNAVAILABLE, "%d look-ups are in progress, which is the limit", MAX_CONCURRENT_LOOKUPS);
    service->lookup_count--;
    return reply && call_reply(call, 200, reply);
}

static json_t *run_search(struct source_lookup *lookup, const json_t *body, GError **error)
{
    const char *query = json_get_string(body, "query");
    if (query[strspn(query, " \t\r\n")])
        return source_lookup_search(lookup, query, json_get_integer(body, "limit", DEFAULT_RESULT_COUNT), error);
    error_set(error, ERROR_INVALID, "query must have some words");
    return nullptr;
}

static json_t *run_resolve(struct source_lookup *lookup, const json_t *body, GError **error)
{
    return source_resolve_seeds(lookup, json_object_get(body, "seeds"), json_get_boolean(body, "dry_run", false),
                                error);
}

static json_t *run_test(struct source_lookup *lookup, const json_t *body, GError **error)
{
    g_autofree char *id = json_scalar_to_text(json_object_get(body, "id"));
    return source_diagnose(lookup, id, error);
}

static bool post_search(struct call *call, GError **error)
{
    return run_lookup(call, run_search, error);
}

static bool post_resolve(struct call *call, GError **error)
{
    return run_lookup(call, run_resolve, error);
}

static bool post_test(struct call *call, GError **error)
{
    return run_lookup(call, run_test, error);
}

const struct route source_routes[] = {
    {"GET", "sources", list_sources},
    {"POST", "sources", post_source, ROUTE_BACKGROUND},
    {"POST", "sources/search", post_search, ROUTE_BACKGROUND},
    {"POST", "sources/resolve", post_resolve, ROUTE_BACKGROUND, MAX_SEEDS_BODY_BYTES},
    {"POST", "sources/test", post_test, ROUTE_BACKGROUND},
    {"GET", "sources/{name}", get_source},
    {"DELETE", "sources/{name}", delete_source},
    {},
};
