#include "engine/query_generator.h"

#include <math.h>

#include "engine/ranker.h"
#include "engine/source_set.h"

constexpr int64_t RESULTS_PER_QUERY = 100;
constexpr uint32_t QUERIES_MAX = 60;
/* The steps between two queries grow by this many for each query since the last one that led to a target. */
constexpr uint32_t STEPS_PER_FRUITLESS_QUERY = 2;
constexpr uint32_t STEPS_BETWEEN_QUERIES = 5;
constexpr uint32_t FRUITLESS_QUERIES_MAX = 25;
constexpr uint32_t SAMPLE_NODES_MAX = 20'000;
constexpr uint32_t RECENT_TARGETS_MAX = 200;
constexpr uint32_t CANDIDATE_WORDS = 8;
constexpr size_t WORD_MIN_BYTES = 4;

struct history {
    uint32_t query_count, fruitless_count, last_step;
    uint32_t read_count, target_count; /* of the records that generated queries were the first to bring */
    GHashTable *queries;               /* their texts */
};

static struct history read_history(const struct engine *engine, uint8_t source)
{
    struct history history = {.queries = g_hash_table_new(g_str_hash, g_str_equal)};
    node_t known_count = 0;
    for (uint32_t number = 1; number <= provenance_count_origins(engine->provenance); number++) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        if (origin->kind != ORIGIN_GENERATED_QUERY || origin->source != source)
            continue;
        uint32_t former_target_count = history.target_count;
        node_t first_new = known_count;
        ARRAY_FOREACH (node_t, node, provenance_get_members(engine->provenance, number)) {
            const struct node *node_data = get_node(engine, *node);
            known_count = MAX(known_count, *node + 1);
            if (*node >= first_new && node_data->step > origin->step) {
                history.read_count++;
                history.target_count += node_data->label == LABEL_TARGET;
            }
        }
        history.query_count++;
        history.fruitless_count = history.target_count > former_target_count ? 0 : history.fruitless_count + 1;
        history.last_step = origin->step;
        g_hash_table_add(history.queries, (char *)origin->name);
    }
    return history;
}

static bool is_search_promising(const struct engine *engine, const struct history *history)
{
    node_t best;
    if (history->query_count >= QUERIES_MAX || history->fruitless_count >= FRUITLESS_QUERIES_MAX)
        return false;
    if (!frontier_list_best(engine->frontier, 1, &best))
        return true;
    if (engine->network->step_count <
        history->last_step + STEPS_BETWEEN_QUERIES + STEPS_PER_FRUITLESS_QUERY * history->fruitless_count)
        return false;
    /* The best results of a new query should do as well as those that were read of the earlier ones. */
    double expected_rate = (history->target_count + 1.0) / (history->read_count + 2.0);
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    return !ops->get_probability || ops->get_probability(ranker_get_strategy(engine->ranker), best) < expected_rate;
}

struct word_counts {
    uint32_t in_targets, in_all;
    uint32_t use_count; /* in earlier queries */
};

struct candidate {
    uint32_t word;
    double score;
};

static bool is_query_word(const struct vocabulary *vocabulary, uint32_t word)
{
    const char *spelling = vocabulary_get_spelling(vocabulary, word);
    return strlen(spelling) >= WORD_MIN_BYTES && !g_ascii_isdigit(*spelling);
}

static GArray *list_recent_targets(const struct engine *engine)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (uint32_t step = engine->network->step_count; step-- > 0 && targets->len < RECENT_TARGETS_MAX;)
        if (get_node(engine, engine->network->steps[step])->label == LABEL_TARGET)
            g_array_append_val(targets, engine->network->steps[step]);
    return targets;
}

static struct word_counts *count_words(const struct engine *engine, const GArray *targets,
                                       const struct history *history, uint32_t *text_count)
{
    const struct network *network = engine->network;
    struct word_counts *counts = g_new0(struct word_counts, vocabulary_get_size(network->vocabulary));
    for (node_t node = 0; node < network->node_count; node += 1 + network->node_count / SAMPLE_NODES_MAX) {
        const struct terms *terms = node_get_terms(&network->nodes[node]);
        *text_count += terms != nullptr;
        for (uint32_t i = 0; i < terms_get_count(terms); i++)
            counts[terms_get(terms, i).word].in_all++;
    }
    ARRAY_FOREACH (node_t, target, targets) {
        const struct terms *terms = node_get_terms(get_node(engine, *target));
        for (uint32_t i = 0; i < terms_get_count(terms); i++)
            counts[terms_get(terms, i).word].in_targets++;
    }
    GHashTableIter iterator;
    const char *query;
    for (g_hash_table_iter_init(&iterator, history->queries);
         g_hash_table_iter_next(&iterator, (void **)&query, nullptr);) {
        g_autofree struct terms *terms = vocabulary_read(network->vocabulary, query, nullptr);
        for (uint32_t i = 0; i < terms_get_count(terms); i++)
            counts[terms_get(terms, i).word].use_count++;
    }
    return counts;
}

static int compare_candidates(const void *left, const void *right)
{
    double difference = ((const struct candidate *)right)->score - ((const struct candidate *)left)->score;
    return (difference > 0) - (difference < 0);
}

/* The words of one target that best tell targets from the other known records, and have been used least. */
static GArray *rank_words(const struct engine *engine, node_t target, const struct word_counts *counts,
                          double target_count, double text_count)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    const struct terms *terms = node_get_terms(get_node(engine, target));
    for (uint32_t i = 0; i < terms_get_count(terms); i++) {
        struct term term = terms_get(terms, i);
        const struct word_counts *count = &counts[term.word];
        double in_targets = count->in_targets / target_count, in_all = (count->in_all + 1.0) / (text_count + 2);
        double weight = (count->in_targets - 0.7) * (1 + log(term.count)) / (1 + count->use_count);
        if (is_query_word(engine->network->vocabulary, term.word))
            g_array_append_vals(candidates, &(struct candidate){term.word, weight * log(in_targets / in_all)}, 1);
    }
    g_array_sort(candidates, compare_candidates);
    return g_array_set_size(candidates, MIN(candidates->len, CANDIDATE_WORDS));
}

/* Two words of one target, so the query is sure to match a relevant record. The targets take turns, which spreads the
 * queries over the subtopics. */
static char *write_query(const struct engine *engine, const struct history *history)
{
    g_autoptr(GArray) targets = list_recent_targets(engine);
    uint32_t text_count = 0;
    g_autofree struct word_counts *counts = count_words(engine, targets, history, &text_count);
    const struct vocabulary *vocabulary = engine->network->vocabulary;
    for (unsigned i = 0; i < targets->len; i++) {
        node_t target = g_array_index(targets, node_t, (history->fruitless_count + i) % targets->len);
        g_autoptr(GArray) candidates = rank_words(engine, target, counts, targets->len, text_count);
        for (unsigned second = 1; second < candidates->len; second++) {
            for (unsigned first = 0; first < second; first++) {
                const char *left =
                    vocabulary_get_spelling(vocabulary, g_array_index(candidates, struct candidate, first).word);
                const char *right =
                    vocabulary_get_spelling(vocabulary, g_array_index(candidates, struct candidate, second).word);
                g_autofree char *query = strcmp(left, right) < 0 ? g_strjoin(" ", left, right, nullptr)
                                                                 : g_strjoin(" ", right, left, nullptr);
                if (!g_hash_table_contains(history->queries, query))
                    return g_steal_pointer(&query);
            }
        }
    }
    return nullptr;
}

bool query_generator_try(const struct engine *engine, uint8_t source)
{
    if (!engine->spec->generates_queries || !source_set_get(engine->sources, source)->can_search ||
        !screening_get_label_count(engine->screening, LABEL_TARGET) ||
        provenance_count_in_state(engine->provenance, ORIGIN_QUEUED) ||
        scheduler_get_pool_state(engine->scheduler, source)->delayed_count)
        return false;
    struct history history = read_history(engine, source);
    g_autoptr(GHashTable) queries = history.queries;
    g_autofree char *query = is_search_promising(engine, &history) ? write_query(engine, &history) : nullptr;
    if (query)
        provenance_add_origin(engine->provenance, (struct origin){ORIGIN_GENERATED_QUERY, ORIGIN_QUEUED, source, query,
                                                                  engine->network->step_count, RESULTS_PER_QUERY});
    return query;
}
