#include "analysis/graph_crawl.h"

struct engine *graph_crawl_open(const struct dataset *dataset, const json_t *settings, bool blind, uint32_t budget,
                                GError **error)
{
    g_autoptr(json_t) spec = json_pack("{s{ss ss sb} s{sI}}", "source", "type", "graph", "graph", "offline", "blind",
                                       blind, "budget", "nodes", (json_int_t)budget);
    json_object_update(spec, (json_t *)settings);
    return offline_open(spec, dataset, error);
}

struct step_limit {
    uint32_t steps;
    struct stage stage;
};

static bool should_continue(void *data, struct engine *crawl)
{
    const struct step_limit *step_limit = data;
    uint32_t steps = engine_get_network(crawl)->step_count;
    int64_t budget = engine_get_spec(crawl)->node_budget;
    return stage_report(step_limit->stage, steps / (double)budget, nullptr) &&
           (steps < step_limit->steps || steps == budget);
}

bool graph_crawl_run(struct engine *crawl, uint32_t steps, struct stage stage, GError **error)
{
    if (engine_get_network(crawl)->step_count < steps)
        offline_run(crawl, &(struct offline_hooks){&(struct step_limit){steps, stage}, .stepped = should_continue});
    return stage_report(stage, 0, error);
}

node_t graph_crawl_get_node(const struct engine *crawl, uint32_t step)
{
    const struct network *network = engine_get_network(crawl);
    return dataset_find(engine_get_source(crawl)->dataset, network->nodes[network->steps[step]].id);
}

double *graph_crawl_get_visits(const struct engine *crawl)
{
    g_autoptr(json_t) report = engine_get_model_report(crawl);
    const json_t *counts = json_object_get(json_object_get(report, "walk"), "visits");
    double *visits = counts ? g_new0(double, engine_get_source(crawl)->dataset->node_count) : nullptr;
    for (size_t step = 0; step < json_array_size(counts); step++)
        visits[graph_crawl_get_node(crawl, step)] += json_number_value(json_array_get(counts, step));
    return visits;
}
