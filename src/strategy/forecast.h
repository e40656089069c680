/* The expected number of targets ahead, from the frontier's probabilities and the latest labels. */
#pragma once

#include "strategy/strategy.h"

/* `get_probability` receives `strategy`. Returns false until ten fetched nodes have a label. */
bool forecast_compute(const struct strategy_context *context, double (*get_probability)(void *strategy, node_t node),
                      void *strategy, struct forecast *forecast);
