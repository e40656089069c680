#include "source/definition/preview_planner.h"

#include <xxhash.h>

#include "source/definition/node_planner.h"

constexpr size_t RESULT_MAX_PREVIEWS = 5000;
constexpr int64_t NODE_MAX_BATCHES = 10;

struct preview_planner {
    const struct request_builder *builder;
    const struct source *source;
    int64_t max_previews_per_node; /* 0 if the source has none */
    GHashTable *covered_ids;       /* hashes of the ids whose record has arrived or has been requested */
};

struct preview_planner *preview_planner_new(const struct request_builder *builder, const struct source *source)
{
    const struct definition *definition = request_builder_get_definition(builder);
    int64_t max_pages = json_integer_value(json_object_get(request_builder_get_options(builder), "max_pages"));
    int64_t batch_size = 0;
    for (unsigned i = 0; !source->blind && i < definition->operation_count; i++)
        if (definition->operations[i].provides_previews)
            batch_size = MAX(batch_size, definition->operations[i].batch_size);
    struct preview_planner *planner = g_new(struct preview_planner, 1);
    *planner = (struct preview_planner){builder, source, batch_size * (max_pages ? max_pages : NODE_MAX_BATCHES),
                                        g_hash_table_new(nullptr, nullptr)};
    return planner;
}

void preview_planner_free(struct preview_planner *planner)
{
    if (!planner)
        return;
    g_hash_table_unref(planner->covered_ids);
    g_free(planner);
}

static void *hash_id(const char *id)
{
    return GSIZE_TO_POINTER(XXH3_64bits(id, strlen(id))); // NOLINT(performance-no-int-to-ptr): only a key
}

static bool lacks_preview(const struct preview_planner *planner, const char *id)
{
    if (g_hash_table_contains(planner->covered_ids, hash_id(id)))
        return false;
    node_t node = source_find_node(planner->source, id);
    const struct node *node_data = node == NO_NODE ? nullptr : &planner->source->network->nodes[node];
    return !node_data || (node_is_open(node_data) && node_data->state != NODE_IN_FLIGHT && !node_get_terms(node_data));
}

/* Returns the distinct neighbors in `result` that lack a preview. */
static json_t *find_neighbors(const struct preview_planner *planner, const struct parse_result *result)
{
    g_autoptr(GHashTable) listed_ids = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *ids = json_array();
    const struct parsed_link *links = (struct parsed_link *)result->links->data;
    int64_t node_preview_count = 0;
    for (unsigned i = 0; i < result->links->len && json_array_size(ids) < RESULT_MAX_PREVIEWS; i++) {
        if (i && !g_str_equal(links[i].from, links[i - 1].from))
            node_preview_count = 0;
        if (!links[i].preview && node_preview_count < planner->max_previews_per_node &&
            lacks_preview(planner, links[i].to) && g_hash_table_add(listed_ids, (char *)links[i].to)) {
            node_preview_count++;
            json_array_append_new(ids, json_string(links[i].to));
        }
    }
    return ids;
}

void preview_planner_defer(const struct preview_planner *planner, struct parse_result *plan)
{
    g_autoptr(json_t) ids = find_neighbors(planner, plan);
    if (!json_array_size(ids))
        return;
    struct request *request = request_new(nullptr, nullptr);
    request->context = json_pack("{sO}", "deferred_previews", ids);
    request->is_optional = true;
    parse_result_add_request(plan, request);
}

void preview_planner_plan(struct preview_planner *planner, const struct request *request, struct parse_result *result)
{
    if (!planner->max_previews_per_node)
        return;
    ARRAY_FOREACH (struct record, record, result->records)
        g_hash_table_add(planner->covered_ids, hash_id(record->id));
    g_autoptr(json_t) ids = find_neighbors(planner, result), purpose = json_pack("{sb}", "is_preview", true);
    size_t index;
    json_t *id;
    json_array_foreach (json_object_get(request->context, "deferred_previews"), index, id)
        if (lacks_preview(planner, json_string_value(id)))
            json_array_append_new(ids, json_deep_copy(id));
    json_array_foreach (ids, index, id)
        g_hash_table_add(planner->covered_ids, hash_id(json_string_value(id)));
    node_planner_request_records(planner->builder, ids, purpose, result);
}
