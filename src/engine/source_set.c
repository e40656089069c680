#include "engine/source_set.h"

struct source_set {
    struct source *sources[SOURCES_MAX];
    char *prefixes[SOURCES_MAX];
    uint8_t count;
    struct parse_result *result;
};

static bool open_source(struct source_set *set, const json_t *spec, struct source_context context, GError **error)
{
    const char *name = json_is_string(spec) ? json_string_value(spec) : json_get_string(spec, "type");
    if (source_set_find(set, name) != NO_SOURCE)
        return error_set(error, ERROR_INVALID, "sources lists \"%.60s\" twice", name);
    context.id_prefix = set->prefixes[set->count] = set->count ? g_strconcat(name, ":", nullptr) : nullptr;
    struct source *source = source_open(spec, &context, error);
    if (!source)
        return false;
    set->sources[set->count++] = source;
    return !context.shares_network || !source->ops->get_host_key ||
           error_set(error, ERROR_INVALID, "the source \"%s\" cannot be combined with other sources or imports", name);
}

struct source_set *source_set_open(const json_t *specs, struct source_context context, GError **error)
{
    struct source_set *set = g_new0(struct source_set, 1);
    set->result = parse_result_new();
    context.shares_network |= json_array_size(specs) > 1;
    for (size_t i = 0; i < json_array_size(specs); i++) {
        if (!open_source(set, json_array_get(specs, i), context, error)) {
            source_set_free(set);
            return nullptr;
        }
    }
    return set;
}

void source_set_free(struct source_set *set)
{
    for (size_t i = 0; i < SOURCES_MAX; i++) {
        source_close(set->sources[i]);
        g_free(set->prefixes[i]);
    }
    parse_result_free(set->result);
    g_free(set);
}

uint8_t source_set_get_count(const struct source_set *set)
{
    return set->count;
}

struct source *source_set_get(const struct source_set *set, uint8_t index)
{
    return index < set->count ? set->sources[index] : nullptr;
}

const char *source_set_get_name(const struct source_set *set, uint8_t index)
{
    return index < set->count ? json_get_string(set->sources[index]->spec, "type") : nullptr;
}

uint8_t source_set_find(const struct source_set *set, const char *name)
{
    for (uint8_t index = 0; index < set->count; index++)
        if (g_str_equal(source_set_get_name(set, index), name))
            return index;
    return NO_SOURCE;
}

const char *source_set_strip_prefix(const struct source_set *set, uint8_t index, const char *id)
{
    const char *prefix = set->prefixes[index];
    return prefix && g_str_has_prefix(id, prefix) ? id + strlen(prefix) : id;
}

char *source_set_normalize(const struct source_set *set, const char *raw_id, uint8_t *index, GError **error)
{
    uint8_t first = 0;
    for (uint8_t i = 1; i < set->count; i++)
        first = g_str_has_prefix(raw_id, set->prefixes[i]) ? i : first;
    for (*index = first; *index < set->count; ++*index) {
        const char *local_id = source_set_strip_prefix(set, *index, raw_id);
        g_autofree char *id = source_normalize(set->sources[*index], local_id, nullptr);
        if (id)
            return *index ? g_strconcat(set->prefixes[*index], id, nullptr) : g_steal_pointer(&id);
    }
    *index = NO_SOURCE;
    if (!set->count)
        error_set(error, ERROR_INVALID, "\"%.200s\" is not an imported record, and the session has no source", raw_id);
    else if (error)
        g_free(source_normalize(set->sources[first], source_set_strip_prefix(set, first, raw_id), error));
    return nullptr;
}

static void add_prefix(struct parse_result *result, const char *prefix, const char **id)
{
    g_autofree char *node_id = g_strconcat(prefix, *id, nullptr);
    *id = parse_result_copy_string(result, node_id);
}

void source_set_add_prefixes(const struct source_set *set, uint8_t index, struct parse_result *result)
{
    const char *prefix = set->prefixes[index];
    if (!prefix)
        return;
    ARRAY_FOREACH (struct record, record, result->records)
        add_prefix(result, prefix, &record->id);
    ARRAY_FOREACH (struct parsed_link, link, result->links) {
        add_prefix(result, prefix, &link->from);
        add_prefix(result, prefix, &link->to);
    }
    ARRAY_FOREACH (struct alias, alias, result->aliases) {
        add_prefix(result, prefix, &alias->alias);
        add_prefix(result, prefix, &alias->canonical);
    }
    ARRAY_FOREACH (struct fetch_issue, issue, result->issues)
        add_prefix(result, prefix, &issue->id);
    for (unsigned i = 0; i < result->seeds->len; i++)
        add_prefix(result, prefix, (const char **)&result->seeds->pdata[i]);
}

struct parse_result *source_set_reset_result(const struct source_set *set)
{
    parse_result_clear(set->result);
    return set->result;
}

struct parse_result *source_set_plan(const struct engine *engine, uint8_t index, enum action_kind kind,
                                     const node_t *nodes, uint32_t count)
{
    struct source *source = engine->sources->sources[index];
    g_autofree struct fetch_item *items = g_new0(struct fetch_item, count);
    g_autofree struct loaded_record *records =
        source->caches_payloads || kind == ACTION_REFRESH ? g_new0(struct loaded_record, count) : nullptr;
    g_autofree char *update_date = nullptr;
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = get_node(engine, nodes[i]);
        const char *id = source_set_strip_prefix(engine->sources, index, node->id);
        if (records && (node->step || corpus_get_info(engine->corpus, nodes[i]).has_payload))
            records[i] = corpus_load_record(engine->corpus, nodes[i]);
        items[i] = (struct fetch_item){id, records ? loaded_record_borrow(&records[i], id) : (struct record){}};
        if (kind == ACTION_EXPAND && run_log_get_visit(engine->run_log, nodes[i]).has_read_lists)
            items[i].update_date = update_date = update_date ? update_date : run_log_make_update_date(engine->run_log);
    }
    struct parse_result *result = source_set_reset_result(engine->sources);
    source->ops->plan(source, kind, items, count, result);
    for (uint32_t i = 0; records && i < count; i++)
        loaded_record_clear(&records[i]);
    source_set_add_prefixes(engine->sources, index, result);
    return result;
}

const char *const *request_get_subjects(const struct request *request, const char **buffer)
{
    buffer[0] = request->subject;
    buffer[1] = nullptr;
    return request->subjects ? (const char *const *)request->subjects : buffer;
}

void source_set_find_subjects(const struct engine *engine, uint8_t index, struct action *action)
{
    const char *buffer[2], *const *subjects = request_get_subjects(action->request, buffer);
    action->nodes = g_new(node_t, g_strv_length((char **)subjects));
    for (action->node_count = 0; *subjects; subjects++) {
        node_t node = source_find_node(engine->sources->sources[index], *subjects);
        if (node != NO_NODE)
            action->nodes[action->node_count++] = node;
    }
}

uint32_t source_set_get_fetch_channel(const struct engine *engine, node_t node)
{
    struct node_info info = corpus_get_info(engine->corpus, node);
    if (get_node(engine, node)->is_imported)
        return CHANNEL_IMPORTS;
    const struct source_ops *ops = engine->sources->sources[info.source]->ops;
    size_t length = 0;
    const char *host = ops->get_host_key ? ops->get_host_key(get_node(engine, node)->id, &length) : nullptr;
    return host ? scheduler_get_channel(engine->scheduler, info.source, host, length) : info.source;
}

struct action *source_set_add_action(const struct engine *engine, uint8_t index, struct action action,
                                     const struct action *parent, uint32_t stored_number)
{
    const struct source *source = engine->sources->sources[index];
    const char *endpoint = action.request->endpoint ? action.request->endpoint : "";
    action.source = index;
    action.is_free = !action.request->url && !source->dataset; /* a graph's requests stand for real ones */
    action.is_forced |= parent && parent->is_forced;
    action.chain_length = parent ? parent->chain_length + 1 : 0;
    if (action.kind != ACTION_FETCH && action.kind != ACTION_REFRESH)
        action.channel = scheduler_get_channel(engine->scheduler, index, endpoint, strlen(endpoint));
    else
        action.channel = parent ? parent->channel : action.channel;
    return scheduler_add(engine->scheduler, action, parent, stored_number);
}
