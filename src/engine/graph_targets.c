#include "engine/graph_targets.h"

#include "engine/labeler.h"
#include "engine/merger.h"
#include "engine/recall.h"
#include "engine/source_set.h"
#include "source/graph.h"

static bool check_columns(const struct dataset *dataset, const char *const *names, GError **error)
{
    for (; *names; names++) {
        if (dataset_find_column(dataset, *names) >= 0)
            continue;
        g_autofree const char **columns = g_new0(const char *, dataset->columns->len + 1);
        for (unsigned i = 0; i < dataset->columns->len; i++)
            columns[i] = dataset->columns->pdata[i];
        return error_set_unknown(error, "column of the graph", *names, columns);
    }
    return true;
}

/* Neither a prior label nor a second copy of a paper can be found. `index` holds the targets so far. */
static bool can_be_found(const struct engine *engine, const struct record *record, node_t number,
                         struct duplicate_index *index)
{
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    if (attrs_are_bibliographic(record->attrs))
        duplicate_index_add(index, number, record->attrs, copies);
    merge_log_find_matches(engine->merge_log, record->attrs, known);
    const struct duplicate_match *copy = (struct duplicate_match *)copies->data,
                                 *match = (struct duplicate_match *)known->data;
    node_t node = known->len && match->is_certain ? match->record : network_find(engine->network, record->id);
    return !(copies->len && copy->is_certain) && (node == NO_NODE || get_node(engine, node)->state != NODE_PRIOR);
}

bool graph_targets_count(const struct engine *engine, GError **error)
{
    const struct dataset *dataset =
        source_set_get_count(engine->sources) == 1 ? source_set_get(engine->sources, 0)->dataset : nullptr;
    const struct judge_ops *judge = labeler_get_ops(engine->labeler);
    if (!dataset)
        return true;
    if (!check_columns(dataset, STRING_LIST(json_get_string(engine->spec->judge, "field")), error) ||
        !check_columns(dataset, (const char *const *)engine->spec->features, error))
        return false;
    if (judge->is_manual || judge->sends_requests || judge->learn)
        return true;

    g_autoptr(DuplicateIndex) index = duplicate_index_new();
    int64_t target_count = 0;
    for (node_t node = 0; node < dataset->node_count; node++) {
        g_autoptr(json_t) attrs = graph_get_attrs(dataset, node, nullptr);
        struct record record = {dataset_get_id(dataset, node), dataset_get_text(dataset, node), attrs};
        struct judge_result result = {};
        if (!judge->decide(labeler_get_judge(engine->labeler), NO_NODE, &record, &result, error))
            return false;
        target_count += result.label == LABEL_TARGET && can_be_found(engine, &record, node, index);
    }
    recall_set_graph_targets(engine->recall, target_count);
    return true;
}
