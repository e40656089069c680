/* What the strategy says about nodes and about the coming fetches. */
#include "engine/engine.h"

#include <math.h>

#include "engine/admission.h"
#include "engine/ranker.h"

double engine_get_probability(const struct engine *engine, node_t node)
{
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    return ops->get_probability ? ops->get_probability(ranker_get_strategy(engine->ranker), node) : NAN;
}

json_t *engine_get_reasons(const struct engine *engine, node_t node)
{
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    json_t *reasons = json_array();
    if (get_node(engine, node)->seed)
        json_array_append_new(reasons, json_string("a seed"));
    else if (ops->explain && node_is_open(get_node(engine, node)))
        ops->explain(ranker_get_strategy(engine->ranker), node, reasons);
    return reasons;
}

/* Whether the next fetches could include nodes that are not on the frontier now. */
static bool can_frontier_grow(const struct engine *engine)
{
    if (!engine_get_source(engine))
        return false;
    if (frontier_get_size(engine->frontier) >= FORECAST_FETCHES ||
        scheduler_get_state(engine->scheduler)->action_count || admission_count_expansions(engine->admission) ||
        engine->spec->generates_queries ||
        (admission_expands_only_targets(engine->admission) && screening_get_review_queue(engine->screening)->len &&
         engine->spec->max_depth))
        return true;
    node_t nodes[FORECAST_FETCHES];
    uint32_t count = frontier_list_best(engine->frontier, FORECAST_FETCHES, nodes);
    for (uint32_t i = 0; i < count; i++)
        if (get_node(engine, nodes[i])->depth < engine->spec->max_depth)
            return true;
    return false;
}

json_t *engine_get_forecast(const struct engine *engine)
{
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    struct forecast forecast;
    if (!ops->get_forecast || !ops->get_forecast(ranker_get_strategy(engine->ranker), &forecast))
        return json_null();
    double size = frontier_get_size(engine->frontier);
    if (size < FORECAST_FETCHES && !can_frontier_grow(engine)) {
        /* All that is left fits in the next fetches, so the interval is that of a binomial count. */
        constexpr double Z_80 = 1.28;
        double expected = fmin(forecast.frontier, size);
        double margin = size ? Z_80 * sqrt(expected * (1 - expected / size)) + 0.5 : 0;
        forecast = (struct forecast){expected, fmax(expected - margin, 0), fmin(expected + margin, size), expected};
    }
    return json_pack("{sos[oo]so}", "next_100", json_new_rounded(forecast.next), "interval",
                     json_new_rounded(forecast.low), json_new_rounded(forecast.high), "on_frontier",
                     json_new_rounded(forecast.frontier));
}

json_t *engine_get_model_report(const struct engine *engine)
{
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    json_t *report =
        json_pack("{sss[]s[]so}", "strategy", ops->name, "words", "evidence", "forecast", engine_get_forecast(engine));
    if (ops->write_report)
        ops->write_report(ranker_get_strategy(engine->ranker), report);
    return report;
}
