#include "source/definition/list_planner.h"

/* A node whose list has more pages is requested alone, so that it does not delay the lists of its batch. */
constexpr int64_t HUB_PAGE_COUNT = 10;
constexpr json_int_t PAGE_MIN_SIZE = 50;

static const struct list_kind {
    enum direction direction;
    enum operation_role role;
    const char *ids_key, *previews_key, *count_key; /* in a payload */
} list_kinds[] = {{DIRECTION_OUT, ROLE_OUT, "out", "out_previews", "out_count"},
                  {DIRECTION_IN, ROLE_IN, "in", "in_previews", "in_count"}};

static bool is_followed(const struct request_builder *builder, const struct list_kind *kind)
{
    const char *direction = json_get_string(request_builder_get_options(builder), "direction");
    return g_str_equal(direction, "both") || g_str_equal(direction, kind->ids_key);
}

/* Returns 0 if the session sets no limit. */
static int64_t get_max_pages(const struct request_builder *builder)
{
    return json_integer_value(json_object_get(request_builder_get_options(builder), "max_pages"));
}

uint32_t list_planner_get_batch_size(const struct request_builder *builder)
{
    const struct definition *definition = request_builder_get_definition(builder);
    int64_t batch_size = 0;
    for (unsigned i = 0; i < definition->operation_count; i++) {
        const struct operation *operation = &definition->operations[i];
        if (operation->provides_previews ||
            (operation_is_list(operation) && is_followed(builder, &list_kinds[operation->role == ROLE_IN])))
            batch_size = MAX(batch_size, operation->batch_size);
    }
    return (uint32_t)batch_size;
}

static void add_cached_links(const struct list_kind *kind, const char *id, const json_t *payload,
                             struct parse_result *out)
{
    size_t index;
    json_t *neighbor;
    json_array_foreach (json_object_get(payload, kind->ids_key), index, neighbor) {
        const char *preview = json_string_value(json_array_get(json_object_get(payload, kind->previews_key), index));
        parse_result_add_link(out, (struct parsed_link){id, json_string_value(neighbor), preview, kind->direction});
    }
}

/* Counts the links that are certain to be in the service's list. */
static json_int_t count_known_links(const struct source *source, const char *id, enum direction direction)
{
    node_t node = source->shares_network ? NO_NODE : source_find_node(source, id);
    json_int_t count = 0;
    for (uint32_t i = 0; node != NO_NODE && i < source->network->nodes[node].degree; i++)
        count += (network_get_direction(source->network, node, source->network->nodes[node].links[i]) & direction) != 0;
    return count;
}

/* Adds what `payload` says about one list of a node. Returns whether the list must be requested. */
static bool read_cached_list(const struct request_builder *builder, const struct source *source,
                             const struct list_kind *kind, const struct fetch_item *node, const json_t *payload,
                             struct parse_result *out)
{
    const char *id = node->id;
    /* A paper never loses a citer, but an account's list can change while its count stays the same. */
    bool can_lose_links = node->update_date && g_strcmp0(request_builder_get_definition(builder)->kind, "papers") != 0;
    const json_t *count = json_object_get(payload, kind->count_key);
    if (json_get_string(payload, "hidden"))
        parse_result_add_issue(out, id, ISSUE_WITHHELD, "%s", json_get_string(payload, "hidden"));
    else if (json_object_get(payload, kind->ids_key))
        add_cached_links(kind, id, payload, out);
    else if (definition_find_role(request_builder_get_definition(builder), kind->role))
        return !count ||
               json_integer_value(count) > (can_lose_links ? 0 : count_known_links(source, id, kind->direction));
    else if (json_integer_value(count) > 0)
        parse_result_add_issue(out, id, ISSUE_WITHHELD,
                               "the service counts %" JSON_INTEGER_FORMAT " links, but lists none",
                               json_integer_value(count));
    return false;
}

/* A batch may use the pages that its link counts require, plus max_pages. */
static int64_t get_page_limit(const struct operation *operation, const json_t *counts, int64_t max_pages)
{
    int64_t link_count = 0, node_count = (int64_t)json_object_size(counts);
    const char *id;
    json_t *count;
    json_object_foreach (node_count > 1 ? (json_t *)counts : nullptr, id, count)
        link_count += json_is_integer(count) ? json_integer_value(count) : operation->page_size;
    return max_pages + (operation->page_size ? link_count / operation->page_size : node_count - 1);
}

static json_t *make_list_context(const struct request_builder *builder, const struct operation *operation,
                                 const json_t *ids, const json_t *all_counts, const char *from_date)
{
    json_t *context = request_context_new(ids, nullptr), *counts = json_object(), *id;
    size_t index;
    json_array_foreach (ids, index, id)
        json_object_set_new(counts, json_string_value(id),
                            json_deep_copy(json_object_get(all_counts, json_string_value(id))));
    json_object_set_new(context, "counts", counts);
    json_object_set_new(context, "published_from", json_string(from_date));
    if (json_array_size(ids) == 1)
        json_object_set(context, "count", json_object_get(counts, json_get_string(context, "id")));
    if (operation->page_size)
        json_object_set_new(context, "limit", json_integer(operation->page_size));
    if (get_max_pages(builder))
        json_object_set_new(context, "max_pages",
                            json_integer(get_page_limit(operation, counts, get_max_pages(builder))));
    return context;
}

static void add_request(const struct request_builder *builder, const struct operation *operation, json_t *context,
                        struct parse_result *out)
{
    g_autoptr(GError) error = nullptr;
    struct request *request = request_builder_build(builder, operation, context, &error);
    if (request)
        parse_result_add_request(out, request);
    const json_t *ids = json_object_get(context, "ids");
    for (size_t i = 0; error && i < json_array_size(ids); i++)
        parse_result_add_issue(out, json_string_value(json_array_get(ids, i)), ISSUE_CUT_SHORT, "%s", error->message);
}

/* `counts` maps each id to its number of links, or to null. */
static void request_lists(const struct request_builder *builder, const struct operation *operation, const json_t *ids,
                          const json_t *counts, const char *from_date, struct parse_result *out)
{
    for (size_t start = 0; start < json_array_size(ids);) {
        g_autoptr(json_t) batch = slice_ids(ids, start, request_builder_fit_batch(builder, operation, ids, start));
        g_autoptr(json_t) context = make_list_context(builder, operation, batch, counts, from_date);
        add_request(builder, operation, context, out);
        start += json_array_size(batch);
    }
}

static void plan_operation(const struct request_builder *builder, const struct operation *operation,
                           const json_t *counts, const char *from_date, struct parse_result *out)
{
    int64_t max_pages = get_max_pages(builder);
    int64_t hub_size = operation->page_size * (max_pages ? MIN(max_pages, HUB_PAGE_COUNT) : HUB_PAGE_COUNT);
    g_autoptr(json_t) batched_ids = json_array();
    const char *id;
    json_t *count;
    json_object_foreach ((json_t *)counts, id, count) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(json_t) single_id = json_pack("[s]", id);
        if (!request_builder_accepts_id(builder, operation, id, nullptr, &error)) {
            if (error)
                parse_result_add_issue(out, id, ISSUE_CUT_SHORT, "%s", error->message);
        } else if (hub_size && json_integer_value(count) > hub_size) {
            request_lists(builder, operation, single_id, counts, from_date, out);
        } else {
            json_array_extend(batched_ids, single_id);
        }
    }
    request_lists(builder, operation, batched_ids, counts, from_date, out);
}

/* For lists that an earlier run has read. They are limited to recent papers if that can save a page, and their lengths
 * are then unknown. */
static void plan_update(const struct request_builder *builder, const struct operation *operation, const json_t *counts,
                        const char *update_date, struct parse_result *out)
{
    g_autoptr(json_t) unknown_counts = json_object();
    int64_t link_count = 0;
    const char *id;
    json_t *count;
    json_object_foreach ((json_t *)counts, id, count) {
        json_object_set_new(unknown_counts, id, json_null());
        link_count += json_is_integer(count) ? json_integer_value(count) : operation->page_size + 1;
    }
    bool is_limited = link_count > operation->page_size &&
                      expression_set_uses_variable(operation->stages[STAGE_REQUEST], "published_from");
    plan_operation(builder, operation, is_limited ? unknown_counts : counts, is_limited ? update_date : nullptr, out);
}

void list_planner_plan(const struct request_builder *builder, const struct source *source,
                       const struct fetch_item *nodes, size_t count, struct parse_result *out)
{
    const struct definition *definition = request_builder_get_definition(builder);
    g_autoptr(json_t) payloads = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *payload = nodes[i].known.payload ? json_loads(nodes[i].known.payload, 0, nullptr) : nullptr;
        json_array_append_new(payloads, payload ? payload : json_object());
    }
    for (const struct list_kind *kind = list_kinds; kind < list_kinds + G_N_ELEMENTS(list_kinds); kind++) {
        if (!is_followed(builder, kind))
            continue;
        g_autoptr(json_t) counts = json_object(), update_counts = json_object();
        const char *update_date = nullptr;
        for (size_t i = 0; i < count; i++) {
            json_t *payload = json_array_get(payloads, i), *link_count = json_object_get(payload, kind->count_key);
            if (read_cached_list(builder, source, kind, &nodes[i], payload, out))
                json_object_set(nodes[i].update_date ? update_counts : counts, nodes[i].id,
                                link_count ? link_count : json_null());
            update_date = update_date ? update_date : nodes[i].update_date;
        }
        for (unsigned i = 0; i < definition->operation_count; i++) {
            if (definition->operations[i].role != kind->role)
                continue;
            plan_operation(builder, &definition->operations[i], counts, nullptr, out);
            plan_update(builder, &definition->operations[i], update_counts, update_date, out);
        }
    }
}

bool list_planner_split(const struct request_builder *builder, const struct operation *operation,
                        const struct request *request, struct parse_result *out)
{
    const json_t *ids = json_object_get(request->context, "ids"), *counts = json_object_get(request->context, "counts");
    size_t count = json_array_size(ids);
    if (count > 1) {
        g_autoptr(json_t) first = slice_ids(ids, 0, count / 2), second = slice_ids(ids, count / 2, count - count / 2);
        request_lists(builder, operation, first, counts, json_get_string(request->context, "published_from"), out);
        request_lists(builder, operation, second, counts, json_get_string(request->context, "published_from"), out);
        return true;
    }
    json_int_t limit = json_integer_value(json_object_get(request->context, "limit")) / 2;
    if (limit < PAGE_MIN_SIZE || !expression_set_uses_variable(operation->stages[STAGE_REQUEST], "limit") ||
        !expression_set_has_key(operation->stages[STAGE_PAGING], "next"))
        return false;
    g_autoptr(json_t) context = json_deep_copy(request->context);
    json_object_set_new(context, "limit", json_integer(limit));
    add_request(builder, operation, context, out);
    return true;
}
