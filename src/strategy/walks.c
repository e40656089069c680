/* The strategies that rank by a walk alone: the paper's two, active search and personalized PageRank. */
#include "model/walk.h"
#include "strategy/reasons.h"
#include "strategy/strategy.h"

struct walk_ranker {
    const struct strategy_context *context;
    struct walk *walk;
    bool is_pagerank;
};

static struct walk_ranker *open_ranker(const struct strategy_context *context, struct walk_options options,
                                       const char *const *keys, GError **error)
{
    const json_t *object = context->options;
    if (!fields_check_keys(object, "strategy", keys, error) ||
        !field_read_number(object, "strategy", "tolerance", 1e-6, 0.1, &options.tolerance, error) ||
        !field_read_number(object, "strategy", "pull", 0, 1000, &options.pull, error) ||
        !field_read_number(object, "strategy", "prior", 0, 1, &options.prior, error) ||
        !field_read_number(object, "strategy", "damping", 0.01, 0.99, &options.damping, error))
        return nullptr;
    struct walk_ranker *ranker = g_new(struct walk_ranker, 1);
    *ranker = (struct walk_ranker){context, walk_new(context->network, &options), options.damping > 0};
    return ranker;
}

#define WALK_KEYS "type", "tolerance", "pull", "prior"
constexpr double PRIOR = 0.1;

static void *open_ssnet(const struct strategy_context *context, GError **error)
{
    struct strength_options strengths = STRENGTH_DEFAULTS;
    strengths.random_seed = context->random_seed;
    if (!strength_options_read(context->options, &strengths, error))
        return nullptr;
    return open_ranker(context, (struct walk_options){.prior = PRIOR, .strengths = &strengths},
                       STRING_LIST(WALK_KEYS, STRENGTH_KEYS), error);
}

static void *open_usnet(const struct strategy_context *context, GError **error)
{
    return open_ranker(context, (struct walk_options){.prior = PRIOR}, STRING_LIST(WALK_KEYS), error);
}

static void *open_active_search(const struct strategy_context *context, GError **error)
{
    return open_ranker(context, (struct walk_options){.pull = 1, .prior = PRIOR}, STRING_LIST(WALK_KEYS), error);
}

static void *open_pagerank(const struct strategy_context *context, GError **error)
{
    /* Its values are divided by degrees, and so are smaller. */
    return open_ranker(context, (struct walk_options){.damping = 0.7, .tolerance = 1e-5},
                       STRING_LIST("type", "tolerance", "damping"), error);
}

static void close_ranker(void *self)
{
    struct walk_ranker *ranker = self;
    walk_free(ranker->walk);
    g_free(ranker);
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    walk_add_links(((struct walk_ranker *)self)->walk, node, first);
}

static void on_labelled(void *self, node_t node, enum label previous_label)
{
    walk_update_label(((struct walk_ranker *)self)->walk, node);
}

static void on_preview_changed(void *self, node_t node)
{
    walk_update_preview(((struct walk_ranker *)self)->walk, node);
}

static double get_score(void *self, node_t node)
{
    const struct walk_ranker *ranker = self;
    return walk_get_value(ranker->walk, node) * (ranker->is_pagerank ? walk_get_total_strength(ranker->walk, node) : 1);
}

static bool update_scores(void *self)
{
    const struct walk_ranker *ranker = self;
    struct walk_changes changes = walk_propagate(ranker->walk);
    for (uint32_t i = 0; i < changes.count; i++)
        if (node_is_open(&ranker->context->network->nodes[changes.nodes[i]]))
            frontier_set_score(ranker->context->frontier, changes.nodes[i], (float)get_score(self, changes.nodes[i]));
    return true;
}

static void save_state(const void *self, GByteArray *state)
{
    walk_save(((const struct walk_ranker *)self)->walk, state);
}

static void restore_state(void *self, node_t node, const uint8_t *bytes, size_t size)
{
    if (node == NO_NODE)
        walk_restore(((struct walk_ranker *)self)->walk, bytes, size);
}

static void explain_score(void *self, node_t node, json_t *reasons)
{
    const struct walk_ranker *ranker = self;
    double score = get_score(self, node);
    reasons_add_links(ranker->context->network, node, reasons);
    json_array_append_new(reasons, ranker->is_pagerank
                                       ? json_sprintf("PageRank %.2g, restarting at the targets", score)
                                       : json_sprintf("%.0f%% of walks from it end at a target", 100 * score));
}

static void write_report(void *self, json_t *report)
{
    const struct walk_ranker *ranker = self;
    json_t *evidence = json_array();
    strengths_write_report(walk_get_strengths(ranker->walk), ranker->context->features, evidence);
    json_object_set_new(report, "evidence", evidence);
}

#define COMMON_CALLBACKS                                                                                               \
    .close = close_ranker, .on_linked = on_linked, .on_labelled = on_labelled, .update_scores = update_scores,         \
    .explain = explain_score

const struct strategy_ops strategy_ssnet = {
    .name = "ssnet",
    .summary = "The paper's method: the chance that a walk ends at a target, along links of learned strength.",
    .reads_text = true,
    .open = open_ssnet,
    .on_preview_changed = on_preview_changed,
    .save = save_state,
    .restore = restore_state,
    .get_review_priority = get_score,
    .write_report = write_report,
    COMMON_CALLBACKS,
};

const struct strategy_ops strategy_usnet = {
    .name = "usnet",
    .summary = "The paper's walk with every link equally strong.",
    .open = open_usnet,
    .get_review_priority = get_score,
    COMMON_CALLBACKS,
};

const struct strategy_ops strategy_active_search = {
    .name = "active-search",
    .summary = "The unweighted walk with a pull towards a low prior, so that five target neighbors count for more "
               "than one.",
    .open = open_active_search,
    .get_review_priority = get_score,
    COMMON_CALLBACKS,
};

const struct strategy_ops strategy_pagerank = {
    .name = "pagerank",
    .summary = "Personalized PageRank that restarts at the targets found.",
    .open = open_pagerank,
    COMMON_CALLBACKS,
};
