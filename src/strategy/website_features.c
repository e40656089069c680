/* The feature set for websites: what a page's URL and the links to it say. */
#include "model/probability.h"
#include "model/url_model.h"
#include "model/word_statistics.h"
#include "strategy/reasons.h"
#include "strategy/website_gain.h"

/* A fit reads the latest pages of each label, up to both limits. */
constexpr uint32_t MAX_FITTED_PAGES = 400;
constexpr uint32_t MAX_FITTED_TERMS = 500'000;
constexpr uint32_t MAX_SAMPLED_PARENTS = 16;
constexpr uint32_t ADJACENT_LINKS = 2;
constexpr uint32_t MAX_COUNTED_KEYWORDS = 12;
constexpr int64_t STRUCTURE_WORK = 200;
constexpr int64_t WORD_WORK = 400;
constexpr int64_t URL_WORK = 1500;

/* One view learns from the pages' text, and one from the words of the links that led to them. */
enum text_view { VIEW_PAGE_TEXT, VIEW_ANCHOR_TEXT };
enum feature_group { GROUP_KEYWORDS = 1, GROUP_WORDS, GROUP_STRUCTURE, GROUP_LINKS };

enum feature_index {
    CONSTANT,
    /* From the words of its URL and of the links to it. These are costly, so each page caches them. */
    KEYWORD_IN_NAME,
    KEYWORD_IN_DIRECTORY,
    KEYWORD_IN_ANCHORS,
    KEYWORD_COUNT,
    ANCHOR_LENGTH,
    PAGE_TEXT_SCORE,
    ANCHOR_TEXT_SCORE,
    TOPIC_WORD,
    NAME_LIFT,
    MIN_LIFT,
    WORD_FEATURE_COUNT,
    /* From its position in the site. */
    BASE_RATE = WORD_FEATURE_COUNT,
    DIRECTORY_RATE,
    OWN_DIRECTORY_RATE,
    NAME_RATE,
    IS_LISTING,
    IS_INDEX,
    TARGET_PARENTS,
    NON_TARGET_PARENTS,
    ADJACENT_LABELS,
    NAVIGATION_LINKS,
    UBIQUITY,
    SIBLING_RATE,
    PATH_RATE,
    CONTENT_LINKS,
    FEATURE_COUNT,
};

/* The prior means are rounded from one logistic fit to crawls of six documentation sites, and the deviations from how
 * fits to single crawls differ. Navigation starts lower than in that fit: in manuals, menus list the main chapters. */
static const struct feature FEATURES[FEATURE_COUNT] = {
    [CONSTANT] = {"constant", nullptr, -2.3F, 0.6F},
    [KEYWORD_IN_NAME] = {"keyword_in_name", "keyword in the URL", 0.6F, 0.6F, GROUP_KEYWORDS},
    [KEYWORD_IN_DIRECTORY] = {"keyword_in_directory", "keyword in the URL", 0.2F, 0.25F, GROUP_KEYWORDS},
    [KEYWORD_IN_ANCHORS] = {"keyword_in_anchors", "keywords in links to it", 0.65F, 0.3F, GROUP_KEYWORDS},
    [KEYWORD_COUNT] = {"keyword_count", "keywords in links to it", 0.25F, 0.3F, GROUP_KEYWORDS},
    [ANCHOR_LENGTH] = {"anchor_length", "length of the links to it", 0.2F, 0.2F},
    [PAGE_TEXT_SCORE] = {"page_text_score", "words like the targets' text", 0.35F, 0.3F, GROUP_WORDS},
    [ANCHOR_TEXT_SCORE] = {"anchor_text_score", "words like earlier links to targets", 0.5F, 0.2F, GROUP_WORDS},
    [TOPIC_WORD] = {"topic_word", "words like the targets' text", 0.75F, 0.3F, GROUP_WORDS},
    [NAME_LIFT] = {"name_lift", "words like earlier links to targets", 0.2F, 0.2F, GROUP_WORDS},
    [MIN_LIFT] = {"min_lift", "words like earlier links to targets", 0.6F, 0.25F, GROUP_WORDS},
    [BASE_RATE] = {"base_rate", nullptr, 0.3F, 0.2F},
    [DIRECTORY_RATE] = {"directory_rate", "targets in its directory", 0.25F, 0.2F, GROUP_STRUCTURE},
    [OWN_DIRECTORY_RATE] = {"own_directory_rate", "targets in its directory", 0.2F, 0.3F, GROUP_STRUCTURE},
    [NAME_RATE] = {"name_rate", "targets of the same name", 0.55F, 0.3F, GROUP_STRUCTURE},
    [IS_LISTING] = {"is_listing", "named like an index", -0.6F, 0.25F},
    [IS_INDEX] = {"is_index", "named like an index", 1, 0.3F},
    [TARGET_PARENTS] = {"target_parents", "links from targets", 0.3F, 0.4F, GROUP_LINKS},
    [NON_TARGET_PARENTS] = {"non_target_parents", "links from other pages", -0.2F, 0.3F, GROUP_LINKS},
    [ADJACENT_LABELS] = {"adjacent_labels", "listed next to targets", 0.3F, 0.4F, GROUP_LINKS},
    [NAVIGATION_LINKS] = {"navigation_links", "repeated in navigation", 0.1F, 0.25F},
    [UBIQUITY] = {"ubiquity", "repeated in navigation", -0.5F, 0.5F},
    /* These three predict nothing in general, so each site has to show what they are worth. */
    [SIBLING_RATE] = {"sibling_rate", "listed next to targets", 0, 0.2F},
    [PATH_RATE] = {"path_rate", "position of the links to it", 0, 0.2F},
    [CONTENT_LINKS] = {"content_links", "position of the links to it", 0, 0.2F},
};

struct page {
    float word_features[WORD_FEATURE_COUNT];
    uint32_t word_version;             /* the value of `fit_count` for which they were computed; 0 is none */
    struct label_counts *block_labels; /* of its neighbors, by get_block; nullptr while there are none */
    enum link_region counted_region;   /* under which its label is counted */
    uint8_t counted_label;             /* the label that the statistics include */
};

struct website_features {
    const struct network *network;
    struct scorer *scorer;
    struct url_model *urls;
    struct website_gain *gain;
    struct text_model *text_model;
    struct word_statistics *page_words, *anchor_words;
    struct label_counts labels_by_region[REGION_COUNT * PATH_CLASS_COUNT];
    struct page *pages;       /* by node */
    uint32_t *link_positions; /* by edge: from 1, among the links of the page on which it was found */
    size_t page_capacity, edge_capacity;
    struct term_counter counter;

    uint32_t fit_count;
    struct sample_progress {
        uint32_t step_count, page_counts[LABEL_OTHER + 1], term_counts[LABEL_OTHER + 1];
    } sample;
};

static void grow_arrays(struct website_features *features)
{
    ARRAY_RESERVE(features->pages, features->page_capacity, features->network->node_count);
    ARRAY_RESERVE(features->link_positions, features->edge_capacity, features->network->edge_count);
}

/* The words of the links to a page, and the other words of its name. The caller frees them. */
static struct terms *get_link_terms(struct website_features *features, node_t node)
{
    TERMS_FOREACH (term, features->network->nodes[node].preview)
        term_counter_add(&features->counter, term.word, term.count);
    const struct terms *name = url_model_get_url(features->urls, node)->words;
    TERMS_FOREACH (term, name)
        if (!term_counter_contains(&features->counter, term.word))
            term_counter_add(&features->counter, term.word, term.count);
    return term_counter_finish(&features->counter);
}

static void compute_word_features(struct website_features *features, node_t node, float *values)
{
    const struct parsed_url *url = url_model_get_url(features->urls, node);
    struct word_totals anchors = url_model_count_words(features->urls, features->network->nodes[node].preview);
    values[CONSTANT] = 1;
    values[KEYWORD_IN_NAME] = url_model_count_words(features->urls, url->words).keywords > 0;
    values[KEYWORD_IN_DIRECTORY] = url->has_keyword_in_directory;
    values[KEYWORD_IN_ANCHORS] = anchors.keywords > 0;
    values[KEYWORD_COUNT] = logf(CLAMP(anchors.keywords, 1, MAX_COUNTED_KEYWORDS));
    values[ANCHOR_LENGTH] = logf(anchors.words + 2) - 3;

    g_autofree struct terms *terms = get_link_terms(features, node);
    view_vector scores = 4 * (text_model_get_scores(features->text_model, (struct document){terms}) -
                              text_model_get_scores(features->text_model, (struct document){}));
    values[PAGE_TEXT_SCORE] = scores[VIEW_PAGE_TEXT];
    values[ANCHOR_TEXT_SCORE] = scores[VIEW_ANCHOR_TEXT];
    values[TOPIC_WORD] = word_statistics_get_topic_score(features->page_words, terms);
    values[MIN_LIFT] = 4 * word_statistics_get_lifts(features->anchor_words, terms).min;
    values[NAME_LIFT] =
        4 * word_statistics_get_lifts(features->anchor_words, url->words).sum / sqrtf(terms_get_count(url->words) + 1);
}

/* The labels of the links around `position` in a page, minus the base rate. The nearer ones weigh more. */
static float sum_adjacent_labels(const struct website_features *features, const struct node *parent, uint32_t position,
                                 float base_rate)
{
    float sum = 0;
    for (uint32_t i = position - MIN(position, ADJACENT_LINKS); i < MIN(position + ADJACENT_LINKS + 1, parent->degree);
         i++) {
        enum label label = features->pages[parent->links[i].node].counted_label;
        if (label && i != position)
            sum += ((label == LABEL_TARGET) - base_rate) * (i + 1 == position || i == position + 1 ? 1 : 0.6F);
    }
    return sum;
}

/* Links of one page with the same region and DOM path are in the same block. */
static unsigned get_block(enum link_region region)
{
    return (region / REGION_COUNT + 3 * (region % REGION_COUNT)) % PATH_CLASS_COUNT;
}

/* Adds the label of `node` to the counts of the page at the other end of `link`. */
static void count_block_label(struct website_features *features, node_t node, struct link link, int change)
{
    enum link_region region = network_get_region(features->network, link);
    enum label label = features->pages[node].counted_label;
    struct page *neighbor = &features->pages[link.node];
    if (label == LABEL_NONE || region % REGION_COUNT == REGION_NAVIGATION || !features->network->nodes[link.node].step)
        return;
    if (!neighbor->block_labels)
        neighbor->block_labels = g_new0(struct label_counts, PATH_CLASS_COUNT);
    struct label_counts *counts = &neighbor->block_labels[get_block(region)];
    /* The link may have moved to another block since the label was counted. */
    if (change > 0 || (label == LABEL_TARGET ? counts->targets : counts->others))
        label_counts_add(counts, label == LABEL_TARGET, change);
}

/* The target rate of a block's links, shrunk towards that of its page and then `base_rate`. */
static float get_block_rate(const struct page *parent, enum link_region region, float base_rate)
{
    if (!parent->block_labels)
        return base_rate;
    struct label_counts page_labels = {};
    for (unsigned block = 0; block < PATH_CLASS_COUNT; block++) {
        page_labels.others += parent->block_labels[block].others;
        page_labels.targets += parent->block_labels[block].targets;
    }
    return label_counts_get_rate(parent->block_labels[get_block(region)],
                                 label_counts_get_rate(page_labels, base_rate, 4), 4);
}

/* The fraction of fetched pages that link to it: near 1 for a menu entry, however it is marked up. */
static float get_ubiquity(const struct network *network, node_t node)
{
    return MIN(1, network->nodes[node].degree / (network->step_count + 4.0F));
}

static void compute_parent_features(struct website_features *features, node_t node, float base_rate, float *values)
{
    const struct network *network = features->network;
    const struct node *node_data = &network->nodes[node];
    uint32_t stride = 1 + node_data->degree / MAX_SAMPLED_PARENTS, navigation_count = 0, parent_count = 0;
    float shares[LABEL_OTHER + 1] = {}, adjacent_sum = 0, specificity = 1 - get_ubiquity(network, node);
    float base_log_odds = probability_to_log_odds(base_rate), sibling_sum = 0, content_count = 0;
    enum link_region best_region = REGION_COUNT - 1;
    for (uint32_t i = 0; i < node_data->degree; i += stride) {
        struct link link = node_data->links[i];
        const struct node *parent = &network->nodes[link.node];
        enum link_region region = network_get_region(network, link);
        best_region = region % REGION_COUNT < best_region % REGION_COUNT ? region : best_region;
        if (region % REGION_COUNT == REGION_NAVIGATION) {
            navigation_count += stride;
            continue;
        }
        shares[features->pages[link.node].counted_label] += stride / (parent->degree + 5.0F);
        uint32_t position = features->link_positions[link.edge] - 1;
        if (position < parent->degree && parent->links[position].node == node)
            adjacent_sum += sum_adjacent_labels(features, parent, position, base_rate);
        sibling_sum +=
            probability_to_log_odds(get_block_rate(&features->pages[link.node], region, base_rate)) - base_log_odds;
        content_count += region % REGION_COUNT == REGION_CONTENT ? stride : 0;
        parent_count++;
    }
    values[TARGET_PARENTS] = specificity * logf(1 + 30 * shares[LABEL_TARGET]);
    values[NON_TARGET_PARENTS] = specificity * logf(1 + 30 * shares[LABEL_OTHER]);
    values[ADJACENT_LABELS] = specificity * adjacent_sum / sqrtf(MAX(parent_count, 1));
    values[NAVIGATION_LINKS] = logf(1 + navigation_count);
    values[UBIQUITY] = 1 - specificity;
    values[SIBLING_RATE] = sibling_sum / (parent_count + 0.5F);
    values[PATH_RATE] =
        probability_to_log_odds(label_counts_get_rate(features->labels_by_region[best_region], base_rate, 6)) -
        base_log_odds;
    values[CONTENT_LINKS] = specificity * logf(1 + content_count);
}

static float get_group_log_odds(struct website_features *features, node_t node, enum url_grouping grouping,
                                float base_rate)
{
    return probability_to_log_odds(
        label_counts_get_rate(url_model_get_group(features->urls, node, grouping)->labels, base_rate, 3));
}

static void compute_structure_features(struct website_features *features, node_t node, float *values)
{
    float base_rate = url_model_get_base_rate(features->urls), base_log_odds = probability_to_log_odds(base_rate);
    enum page_kind kind = url_model_get_url(features->urls, node)->kind;
    values[BASE_RATE] = base_log_odds;
    values[DIRECTORY_RATE] =
        probability_to_log_odds(url_model_get_directory_rate(features->urls, node, base_rate)) - base_log_odds;
    values[OWN_DIRECTORY_RATE] = get_group_log_odds(features, node, BY_DIRECTORY, base_rate) - base_log_odds;
    values[NAME_RATE] = get_group_log_odds(features, node, BY_NAME, base_rate) - base_log_odds;
    values[IS_LISTING] = kind == PAGE_LISTING;
    values[IS_INDEX] = kind == PAGE_INDEX;
    compute_parent_features(features, node, base_rate, values);
}

static int64_t extract_features(void *self, node_t node, struct feature_vector *vector)
{
    struct website_features *features = self;
    struct page *page = &features->pages[node];
    int64_t work = STRUCTURE_WORK + (page->word_version ? 0 : URL_WORK);
    if (page->word_version != features->fit_count) {
        compute_word_features(features, node, page->word_features);
        page->word_version = features->fit_count;
        work += WORD_WORK;
    }
    vector->schema = 0;
    memcpy(vector->values, page->word_features, sizeof page->word_features);
    compute_structure_features(features, node, vector->values);
    return work;
}

static float set_probability(void *self, node_t node, const struct feature_vector *vector, float probability)
{
    return website_gain_score_page(((struct website_features *)self)->gain, node, probability);
}

/* The most prominent region among the links from pages that were fetched before `node`. */
static enum link_region find_discovery_region(const struct network *network, node_t node)
{
    const struct node *node_data = &network->nodes[node];
    enum link_region best_region = REGION_COUNT - 1;
    for (uint32_t i = 0; i < node_data->degree; i++) {
        enum link_region region = network_get_region(network, node_data->links[i]);
        if (region % REGION_COUNT < best_region % REGION_COUNT &&
            network->nodes[node_data->links[i].node].step - 1 < node_data->step)
            best_region = region;
    }
    return best_region;
}

static void count_label(struct website_features *features, node_t node, int change)
{
    const struct node *node_data = &features->network->nodes[node];
    bool is_target = features->pages[node].counted_label == LABEL_TARGET;
    if (features->pages[node].counted_label == LABEL_NONE)
        return;
    word_statistics_count_text(features->page_words, node_data->text, is_target, change);
    if (!node_data->step)
        return;
    g_autofree struct terms *terms = get_link_terms(features, node);
    word_statistics_count_text(features->anchor_words, terms, is_target, change);
    url_model_count_label(features->urls, node, is_target, change);
    if (change > 0)
        features->pages[node].counted_region = find_discovery_region(features->network, node);
    label_counts_add(&features->labels_by_region[features->pages[node].counted_region], is_target, change);
    for (uint32_t i = 0; i < node_data->degree; i++)
        count_block_label(features, node, node_data->links[i], change);
}

static void invalidate_open_node(struct website_features *features, node_t node)
{
    if (node_is_open(&features->network->nodes[node]))
        scorer_invalidate(features->scorer, node);
}

static void on_labelled(void *self, node_t node, enum label previous_label)
{
    struct website_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    grow_arrays(features);
    count_label(features, node, -1);
    features->pages[node].counted_label = node_data->label;
    count_label(features, node, 1);
    for (uint32_t i = 0; i < node_data->degree; i++)
        invalidate_open_node(features, node_data->links[i].node);
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    struct website_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    grow_arrays(features);
    invalidate_open_node(features, node);
    for (uint32_t i = first; i < node_data->degree; i++) {
        uint32_t *position = &features->link_positions[node_data->links[i].edge];
        if (!*position) {
            *position = i + 1;
            count_block_label(features, node, node_data->links[i], 1);
            count_block_label(features, node_data->links[i].node, (struct link){node, node_data->links[i].edge}, 1);
        }
        invalidate_open_node(features, node_data->links[i].node);
    }
}

static void count_fetch(struct website_features *features, node_t node)
{
    text_model_count_document(features->text_model, (struct document){features->network->nodes[node].text}, 1);
    url_model_get_group(features->urls, node, BY_EXTENSION)->fetched_count++;
}

static void on_fetched(void *self, node_t node)
{
    struct website_features *features = self;
    count_fetch(features, node);
    website_gain_add_fetch(features->gain, node);
}

static void on_preview_changed(void *self, node_t node)
{
    struct website_features *features = self;
    grow_arrays(features);
    features->pages[node].word_version = MIN(features->pages[node].word_version, 1);
}

static void on_selected(void *self, node_t node)
{
    struct website_features *features = self;
    grow_arrays(features);
    website_gain_add_selection(features->gain, node);
}

static void set_selection(void *self, node_t node, const struct feature_vector *vector, float probability)
{
    if (probability > 0)
        website_gain_add_selection_probability(((struct website_features *)self)->gain, probability);
}

static bool apply_changes(void *self)
{
    struct website_features *features = self;
    grow_arrays(features);
    return website_gain_update(features->gain);
}

static int64_t add_example(struct website_features *features, node_t node)
{
    const struct node *node_data = &features->network->nodes[node];
    uint32_t *page_count = &features->sample.page_counts[node_data->label];
    uint32_t *term_count = &features->sample.term_counts[node_data->label];
    if (!node_data->label || !node_data->text || *page_count >= MAX_FITTED_PAGES || *term_count >= MAX_FITTED_TERMS)
        return 1;
    ++*page_count;
    *term_count += node_data->text->count;
    view_vector labels = (view_vector){} + (node_data->label == LABEL_TARGET ? 1.0F : -1.0F);
    text_model_add_example(features->text_model, (struct document){node_data->text}, labels, (view_vector){1, 0});
    g_autofree struct terms *terms = node_data->step ? get_link_terms(features, node) : nullptr;
    if (terms)
        text_model_add_example(features->text_model, (struct document){terms}, labels, (view_vector){0, 1});
    return WORD_WORK + 3 * (int64_t)node_data->text->count;
}

static bool sample_steps(void *self, int64_t *budget)
{
    struct website_features *features = self;
    if (!features->sample.step_count)
        features->sample = (struct sample_progress){features->network->step_count};
    while (features->sample.step_count && *budget > 0)
        *budget -= add_example(features, features->network->steps[--features->sample.step_count]);
    return !features->sample.step_count;
}

static int64_t sample_prior(void *self, node_t node)
{
    struct website_features *features = self;
    return features->network->nodes[node].state == NODE_PRIOR ? add_example(features, node) : 1;
}

static bool train_text_model(void *self, int64_t *budget)
{
    struct website_features *features = self;
    bool is_complete = text_model_train(features->text_model, budget);
    features->fit_count += is_complete;
    return is_complete;
}

static void *open_features(const struct strategy_context *context, struct scorer *scorer,
                           struct refit_scheduler *scheduler)
{
    const struct network *network = context->network;
    struct website_features *features = g_new(struct website_features, 1);
    *features = (struct website_features){
        .network = network,
        .scorer = scorer,
        .urls = url_model_new(network, context->keywords),
        .text_model =
            text_model_new(network->vocabulary, context->keywords, context->description, context->random_seed),
        .page_words = word_statistics_new(3),
        .anchor_words = word_statistics_new(1),
        .fit_count = 2, /* version 1 marks word features as stale */
    };
    features->gain = website_gain_new(network, scorer, features->urls);
    refit_scheduler_add_stage(scheduler, (struct refit_stage){.run = sample_steps}, features);
    refit_scheduler_add_stage(scheduler, (struct refit_stage){.visit_node = sample_prior}, features);
    refit_scheduler_add_stage(scheduler, (struct refit_stage){.run = train_text_model}, features);

    for (uint32_t step = 0; step < network->step_count; step++) {
        count_fetch(features, network->steps[step]);
        on_linked(features, network->steps[step], 0);
    }
    for (node_t node = 0; node < network->node_count; node++) {
        const struct node *node_data = &network->nodes[node];
        if (node_data->state == NODE_PRIOR)
            text_model_count_document(features->text_model, (struct document){node_data->text}, 1);
        if (node_data->state == NODE_DROPPED)
            url_model_get_group(features->urls, node, BY_EXTENSION)->dropped_count++;
        if (node_data->label != LABEL_NONE)
            on_labelled(features, node, LABEL_NONE);
    }
    return features;
}

static void close_features(void *self)
{
    struct website_features *features = self;
    url_model_free(features->urls);
    text_model_free(features->text_model);
    word_statistics_free(features->page_words);
    word_statistics_free(features->anchor_words);
    term_counter_clear(&features->counter);
    for (size_t node = 0; node < features->page_capacity; node++)
        g_free(features->pages[node].block_labels);
    g_free(features->pages);
    g_free(features->link_positions);
    website_gain_free(features->gain);
    g_free(features);
}

static double get_probability(void *self, node_t node)
{
    return website_gain_get_probability(((struct website_features *)self)->gain, node);
}

/* Once a page is fetched, its own text says more than all that led to it. */
static double get_review_priority(void *self, node_t node)
{
    const struct website_features *features = self;
    float probability = get_probability(self, node);
    float text_score = text_model_get_score(features->text_model, features->network->nodes[node].text);
    return log_odds_to_probability((probability ? probability_to_log_odds(probability) / 2 : 0) + 3 * text_score);
}

static const struct text_model *get_text_model(void *self)
{
    return ((struct website_features *)self)->text_model;
}

static void explain_group(struct website_features *features, node_t node, enum url_grouping grouping, json_t *reasons)
{
    struct label_counts labels = url_model_get_group(features->urls, node, grouping)->labels;
    float base_rate = url_model_get_base_rate(features->urls);
    if (labels.targets > 1 && label_counts_get_rate(labels, base_rate, 1) > base_rate)
        json_array_append_new(reasons, json_sprintf("%d of %d pages %s were targets", labels.targets,
                                                    labels.others + labels.targets,
                                                    grouping == BY_NAME ? "of the same name" : "in its directory"));
}

static void explain_score(void *self, node_t node, json_t *reasons)
{
    struct website_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    /* Parsing the URL of a node that has no score yet would change the order of the vocabulary. */
    if (node < features->page_capacity && features->pages[node].word_version) {
        float values[WORD_FEATURE_COUNT];
        compute_word_features(features, node, values);
        if (website_gain_get_expected(features->gain, node) > 0.1F)
            json_array_append_new(reasons, json_string("looks like an index that leads to targets"));
        if (values[KEYWORD_IN_NAME] || values[KEYWORD_IN_DIRECTORY])
            json_array_append_new(reasons, json_string("a keyword in its URL"));
        if (values[KEYWORD_IN_ANCHORS])
            json_array_append_new(reasons, json_string("a keyword in or beside a link to it"));
        g_autofree struct terms *terms = get_link_terms(features, node);
        text_model_explain(features->text_model, terms, reasons);
        explain_group(features, node, BY_DIRECTORY, reasons);
        explain_group(features, node, BY_NAME, reasons);
    }
    if (get_ubiquity(features->network, node) > 0.5F)
        json_array_append_new(reasons, json_string("linked from most pages, like a menu"));
    else
        reasons_add_links(features->network, node, reasons);
    if (!json_array_size(reasons) && node_data->parent == NO_NODE)
        json_array_append_new(reasons, json_string(node_data->seed ? "a seed" : "listed in a sitemap"));
}

const struct feature_set_ops website_feature_set = {
    .schemas = &(const struct feature_schema){"website", FEATURES, FEATURE_COUNT},
    .schema_count = 1,
    .refit_policy = {.early_growth = 0.06F, .late_growth = 0.5F, .work_per_step = SLICE_WORK},
    .open = open_features,
    .close = close_features,
    .on_selected = on_selected,
    .on_fetched = on_fetched,
    .on_linked = on_linked,
    .on_labelled = on_labelled,
    .on_preview_changed = on_preview_changed,
    .set_selection = set_selection,
    .apply_changes = apply_changes,
    .extract_features = extract_features,
    .set_probability = set_probability,
    .get_probability = get_probability,
    .get_review_priority = get_review_priority,
    .explain = explain_score,
    .get_text_model = get_text_model,
};
