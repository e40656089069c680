/* The components of one session. Each owns its state, and this struct only connects them: no field changes after
 * engine_open. */
#pragma once

#include "corpus/corpus.h"
#include "corpus/issue_log.h"
#include "corpus/merge_log.h"
#include "corpus/provenance.h"
#include "corpus/run_log.h"
#include "engine/spec.h"
#include "scheduler/scheduler.h"
#include "screening/screening.h"
#include "strategy/frontier.h"

struct engine {
    struct spec *spec;
    struct journal *journal;

    struct corpus *corpus;
    const struct network *network;
    struct issue_log *issue_log;
    struct merge_log *merge_log;
    struct provenance *provenance;
    struct run_log *run_log;
    struct screening *screening;
    struct ballots *ballots;
    struct budget *budget;
    struct scheduler *scheduler;
    struct frontier *frontier;

    /* The modules of this directory, each of which uses only those before it. */
    struct source_set *sources;
    struct ranker *ranker;
    struct recall *recall;
    struct plan_log *plan_log;
    struct revisit_queue *revisit_queue;
    struct admission *admission;
    struct labeler *labeler;
    struct embedder *embedder;
    struct node_fetches *node_fetches;
    struct lookups *lookups;
    struct lists *lists;
    struct searches *searches;
    struct run_state *run_state;
};

static inline const struct node *get_node(const struct engine *engine, node_t node)
{
    return &engine->network->nodes[node];
}

/* The node's label in the network, unless that is provisional. */
static inline enum label get_final_label(const struct engine *engine, node_t node)
{
    return decisions_get_label(screening_get_decisions(engine->screening, node)) ? get_node(engine, node)->label
                                                                                 : LABEL_NONE;
}
