#include "source/source.h"

extern const struct source_ops source_node_api, source_graph, source_website, source_definition;

static const struct source_ops *const built_in_ops[] = {&source_node_api, &source_graph, &source_website};

constexpr int DELAY_MAX_MS = 3600000;
constexpr int TIMEOUT_MAX_MS = 600000;
constexpr int HOST_CONCURRENCY_MAX = 1024;
constexpr int DEFAULT_RETRY_SECONDS = 30;
constexpr int DEFAULT_LIST_RETRY_SECONDS = 120;
constexpr int RETRY_MAX_SECONDS = 86400;

static const struct source_ops *find_ops(const char *type, const struct source_context *context, GError **error)
{
    const char *names[G_N_ELEMENTS(built_in_ops) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in_ops); i++) {
        if (g_str_equal(built_in_ops[i]->name, type))
            return built_in_ops[i];
        names[i] = built_in_ops[i]->name;
    }
    bool is_trusted;
    g_autofree char *definition =
        context->find_definition ? context->find_definition(context->owner, type, &is_trusted) : nullptr;
    if (definition)
        return &source_definition;

    g_autoptr(GError) unknown_type = nullptr;
    error_set_unknown(&unknown_type, "source type", type, names);
    error_set(error, ERROR_INVALID, "%s, or a definition that /sources lists", unknown_type->message);
    return nullptr;
}

static bool read_shared_keys(struct source *source, const json_t *spec, GError **error)
{
    const json_t *per_host = json_object_get(spec, "per_host");
    int64_t delay_ms = -1, concurrency = -1, timeout_ms = DEFAULT_TIMEOUT_MS, retry_seconds = 0;
    if (per_host && !json_is_null(per_host) &&
        !fields_check_keys(per_host, "source.per_host", STRING_LIST("delay_ms", "concurrency"), error))
        return false;
    if (!field_read_integer(per_host, "source.per_host", "delay_ms", 0, DELAY_MAX_MS, &delay_ms, error) ||
        !field_read_integer(per_host, "source.per_host", "concurrency", 1, HOST_CONCURRENCY_MAX, &concurrency, error) ||
        !field_read_integer(spec, "source", "timeout_ms", 1, TIMEOUT_MAX_MS, &timeout_ms, error) ||
        !field_read_integer(spec, "source", "retry_seconds", 1, RETRY_MAX_SECONDS, &retry_seconds, error))
        return false;
    source->delay_ms = (int)delay_ms;
    source->host_concurrency = (int)concurrency;
    source->timeout_ms = (int)timeout_ms;
    source->retry_seconds = (int)retry_seconds;
    return field_read_boolean(spec, "source", "blind", &source->blind, error);
}

static char *serialize_config(const struct source *source, const struct source_context *context)
{
    bool is_trusted = false;
    g_autofree char *definition =
        source->ops == &source_definition
            ? context->find_definition(context->owner, json_get_string(source->spec, "type"), &is_trusted)
            : nullptr;
    g_autoptr(json_t) serialized_config = json_pack("{sOss*ss*sb}", "spec", source->spec, "contact", context->contact,
                                                    "definition", definition, "trusted", is_trusted);
    return json_to_text(serialized_config);
}

struct source *source_open(const json_t *spec, const struct source_context *context, GError **error)
{
    json_t *object = plugin_read_spec(spec, "source", error);
    const struct source_ops *ops = object ? find_ops(json_get_string(object, "type"), context, error) : nullptr;
    if (!ops) {
        json_decref(object);
        return nullptr;
    }
    struct source *source = g_malloc0(ops->size);
    source->spec = object;
    source->network = context->network;
    source->id_prefix = context->id_prefix;
    source->shares_network = context->shares_network;
    if (read_shared_keys(source, object, error)) {
        source->ops = ops;
        source->serialized_config = serialize_config(source, context);
        if (ops->open(source, object, context, error)) {
            if (!source->retry_seconds)
                source->retry_seconds = source->has_list_requests ? DEFAULT_LIST_RETRY_SECONDS : DEFAULT_RETRY_SECONDS;
            return source;
        }
    }
    source_close(source);
    return nullptr;
}

static char *find_serialized_definition(void *serialized_config, const char *name, bool *is_trusted)
{
    *is_trusted = json_is_true(json_object_get(serialized_config, "trusted"));
    return g_strdup(json_get_string(serialized_config, "definition"));
}

struct source *source_open_serialized(const char *serialized_config, GError **error)
{
    g_autoptr(json_t) config = json_loads(serialized_config, 0, nullptr);
    struct source_context context = {
        .contact = json_get_string(config, "contact"), .owner = config, .find_definition = find_serialized_definition};
    return source_open(json_object_get(config, "spec"), &context, error);
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->ops && source->ops->close)
        source->ops->close(source);
    dataset_unref(source->dataset);
    json_decref(source->spec);
    g_free(source->serialized_config);
    g_free(source);
}

node_t source_find_node(const struct source *source, const char *id)
{
    g_autofree char *prefixed_id = source->id_prefix ? g_strconcat(source->id_prefix, id, nullptr) : nullptr;
    return source->network ? network_find(source->network, prefixed_id ? prefixed_id : id) : NO_NODE;
}

char *source_normalize(const struct source *source, const char *raw_id, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(raw_id));
    if (!*trimmed || strlen(trimmed) > ID_MAX_BYTES) {
        error_set(error, ERROR_INVALID, "an id must have 1 to %d bytes, not \"%.60s\"", ID_MAX_BYTES, trimmed);
        return nullptr;
    }
    return source->ops->normalize ? source->ops->normalize(source, trimmed, error) : g_steal_pointer(&trimmed);
}

struct request *source_new_request(const struct source *source, const char *url, const char *subject)
{
    struct request *request = request_new(url, subject);
    request->rate_limit.delay_ms = MAX(source->delay_ms, 0);
    request->rate_limit.concurrency = MAX(source->host_concurrency, 0);
    request->timeout_ms = source->timeout_ms;
    return request;
}

void source_parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *out)
{
    if (fetch_outcome_accept_transport(&out->outcome, response))
        source->ops->parse(source, request, response, out);
}
