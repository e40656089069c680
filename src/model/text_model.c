#include "model/text_model.h"

#include <math.h>

#include "base/json.h"
#include "model/keyword_set.h"
#include "model/top_words.h"

constexpr uint32_t LOG_TABLE_SIZE = TERM_MAX_COUNT + 1;
constexpr uint32_t EXPLAINED_WORDS = 4;
constexpr uint32_t REPORTED_NEGATIVE_WORDS = 10;

const struct text_options TEXT_DEFAULT_OPTIONS = {
    .svm = {.bias_input = {0.5F, 0.5F, 0.5F, 0.5F}, .target_share = {0.5F, 0.5F, 0.5F, 0.5F}, .epoch_count = 3},
    .min_idf = 1,
    .fields = {[FIELD_WORDS] = {1}},
};

struct term_state {
    view_vector weight;  /* multiplied by the term's IDF at the time of the fit */
    float log_frequency; /* log(1 + document_count) */
    uint32_t document_count;
    uint32_t column;            /* in the next fit, if that column is this term's */
    uint32_t description_count; /* its occurrences in the description */
};

struct field {
    struct term_state *states; /* by word */
    size_t capacity;
    struct field_scale fitted_scale;
};

struct column_key {
    uint32_t word : 24, field : 8;
};

struct column_list {
    struct column_key *keys;
    uint32_t count;
    size_t capacity;
};

struct text_model {
    struct vocabulary *vocabulary;
    struct keyword_set *keywords;
    struct terms *description;
    struct text_options options;
    struct linear_svm *svm;
    struct field fields[TEXT_MAX_FIELDS];
    struct column_list next_columns, fitted_columns;
    view_vector bias, max_example_weights;
    uint32_t document_count;
    float max_idf;                       /* a term's IDF is this minus its log_frequency */
    float sublinear_tfs[LOG_TABLE_SIZE]; /* 1 + log(i) */
};

static inline struct term_state *reserve_state(struct field *field, uint32_t word)
{
    ARRAY_RESERVE(field->states, field->capacity, word + 1);
    return &field->states[word];
}

static inline const struct term_state *get_state(const struct field *field, uint32_t word)
{
    static constexpr struct term_state UNSEEN = {};
    return word < field->capacity ? &field->states[word] : &UNSEEN;
}

/* Fills `fields`, with nullptr for those that the document lacks. Returns the number that may be set. */
static inline uint32_t split_fields(struct document document, const struct terms *fields[TEXT_MAX_FIELDS])
{
    uint32_t count = 0;
    for (const struct terms *terms = document.terms; terms;
         terms = terms->has_next_field ? terms_get_next_field(terms) : nullptr)
        fields[count++] = terms;
    if (!document.extra_terms && !document.embedding_terms)
        return count;
    while (count < FIELD_EMBEDDING)
        fields[count++] = nullptr;
    fields[count++] = document.embedding_terms;
    for (const struct terms *terms = document.extra_terms; terms; terms = terms_get_next_field(terms))
        fields[count++] = terms;
    return count;
}

struct text_model *text_model_new(struct vocabulary *vocabulary, const char *const *keywords, const char *description,
                                  uint64_t seed)
{
    struct text_model *model = g_new0(struct text_model, 1);
    model->vocabulary = vocabulary;
    model->keywords = keyword_set_new(vocabulary, keywords);
    model->description = description ? vocabulary_read(vocabulary, description, nullptr) : nullptr;
    model->svm = linear_svm_new(seed);
    text_model_set_options(model, &TEXT_DEFAULT_OPTIONS);
    for (uint32_t i = 1; i < LOG_TABLE_SIZE; i++)
        model->sublinear_tfs[i] = 1 + logf(i);
    TERMS_FOREACH (term, model->description)
        reserve_state(&model->fields[FIELD_WORDS], term.word)->description_count = term.count;
    return model;
}

void text_model_free(struct text_model *model)
{
    for (uint32_t i = 0; i < TEXT_MAX_FIELDS; i++)
        g_free(model->fields[i].states);
    keyword_set_free(model->keywords);
    linear_svm_free(model->svm);
    g_free(model->description);
    g_free(model->next_columns.keys);
    g_free(model->fitted_columns.keys);
    g_free(model);
}

static void update_max_idf(struct text_model *model)
{
    model->max_idf = model->options.min_idf + logf(1 + model->document_count);
}

void text_model_set_options(struct text_model *model, const struct text_options *options)
{
    model->options = *options;
    update_max_idf(model);
}

void text_model_count_document(struct text_model *model, struct document document, int change)
{
    model->document_count += document.terms ? change : 0;
    update_max_idf(model);
    const struct terms *fields[TEXT_MAX_FIELDS];
    for (uint32_t i = split_fields(document, fields); i-- > 0;) {
        TERMS_FOREACH (term, fields[i]) {
            struct term_state *state = reserve_state(&model->fields[i], term.word);
            uint32_t count = (state->document_count += change) + 1;
            /* Beyond the table, the logarithm changes so slowly that it is seldom recomputed. */
            if (count < LOG_TABLE_SIZE)
                state->log_frequency = model->sublinear_tfs[count] - 1;
            else if (count % 16 == 0)
                state->log_frequency = logf(count);
        }
    }
}

float text_model_get_tfidf(const struct text_model *model, uint32_t field, struct term term)
{
    return model->sublinear_tfs[term.count] *
           (model->max_idf - get_state(&model->fields[field], term.word)->log_frequency);
}

static float get_normalizer(struct field_scale scale, float squared_norm)
{
    return squared_norm > 0 ? sqrtf(scale.weight / (squared_norm + scale.damping)) : 0;
}

static void write_entries(struct text_model *model, uint32_t field, const struct terms *terms,
                          struct svm_entry *entries)
{
    struct column_list *columns = &model->next_columns;
    ARRAY_RESERVE(columns->keys, columns->capacity, columns->count + terms->count);
    float squared_norm = 0;
    for (uint32_t i = 0; i < terms->count; i++) {
        struct term term = terms_get(terms, i);
        struct term_state *state = reserve_state(&model->fields[field], term.word);
        struct column_key key = {term.word, field};
        if (state->column >= columns->count || memcmp(&columns->keys[state->column], &key, sizeof key) != 0)
            columns->keys[state->column = columns->count++] = key;
        float value = model->sublinear_tfs[term.count] * (model->max_idf - state->log_frequency);
        entries[i] = (struct svm_entry){state->column, value};
        squared_norm += value * value;
    }
    float normalizer = get_normalizer(model->options.fields[field], squared_norm);
    for (uint32_t i = 0; i < terms->count; i++)
        entries[i].value *= normalizer;
}

uint32_t text_model_add_example(struct text_model *model, struct document document, view_vector labels,
                                view_vector weights)
{
    const struct terms *fields[TEXT_MAX_FIELDS];
    uint32_t field_count = split_fields(document, fields), entry_count = 0;
    for (uint32_t i = 0; i < field_count; i++) {
        fields[i] = model->options.fields[i].weight > 0 ? fields[i] : nullptr;
        entry_count += terms_get_count(fields[i]);
    }
    struct svm_entry *entries = linear_svm_add_example(model->svm, entry_count, labels, weights);
    for (uint32_t i = 0; i < field_count; entries += terms_get_count(fields[i++]))
        if (fields[i])
            write_entries(model, i, fields[i], entries);
    for (int view = 0; view < VIEW_COUNT; view++)
        model->max_example_weights[view] = MAX(model->max_example_weights[view], weights[view]);
    return linear_svm_get_example_count(model->svm) - 1;
}

void text_model_add_label(struct text_model *model, const struct terms *terms, bool is_target, float weight)
{
    text_model_add_example(model, (struct document){terms}, (view_vector){is_target ? 1 : -1}, (view_vector){weight});
}

/* The description and the keywords each weigh as much as the heaviest example, and at least 1. */
static void add_query_examples(struct text_model *model)
{
    view_vector ones = {1, 1, 1, 1}, weights;
    for (int view = 0; view < VIEW_COUNT; view++)
        weights[view] = MAX(model->max_example_weights[view], 1);
    struct term_counter counter = {};
    /* A keyword that no document has would only dilute the others. */
    ARRAY_FOREACH (uint32_t, word, keyword_set_get_words(model->keywords))
        if (get_state(&model->fields[FIELD_WORDS], *word)->document_count || !model->document_count)
            term_counter_add(&counter, *word, 1);
    g_autofree struct terms *keywords = term_counter_finish(&counter);
    term_counter_clear(&counter);

    if (model->description)
        text_model_add_example(model, (struct document){model->description}, ones, weights);
    if (keywords)
        text_model_add_example(model, (struct document){keywords}, ones, weights);
    model->max_example_weights = (view_vector){};
}

static struct term_state *get_column_state(const struct text_model *model, struct column_key key)
{
    return &model->fields[key.field].states[key.word];
}

static void install_weights(struct text_model *model)
{
    struct column_list previous_columns = model->fitted_columns;
    model->fitted_columns = model->next_columns;
    model->next_columns = (struct column_list){previous_columns.keys, 0, previous_columns.capacity};
    for (uint32_t i = 0; i < previous_columns.count; i++)
        get_column_state(model, previous_columns.keys[i])->weight = (view_vector){};
    for (uint32_t i = 0; i < model->fitted_columns.count; i++) {
        struct term_state *state = get_column_state(model, model->fitted_columns.keys[i]);
        state->weight = linear_svm_get_weight(model->svm, i) * (model->max_idf - state->log_frequency);
    }
    for (uint32_t i = 0; i < TEXT_MAX_FIELDS; i++)
        model->fields[i].fitted_scale = model->options.fields[i];
    model->bias = linear_svm_get_bias(model->svm);
}

bool text_model_train(struct text_model *model, int64_t *budget)
{
    if (!linear_svm_is_training(model->svm))
        add_query_examples(model);
    if (!linear_svm_train(model->svm, model->next_columns.count, &model->options.svm, budget))
        return false;
    install_weights(model);
    *budget -= 4 * (int64_t)model->fitted_columns.count;
    return true;
}

const struct linear_svm *text_model_get_svm(const struct text_model *model)
{
    return model->svm;
}

/* The hottest loop of a session, so each of the two encodings of a term has its own. */
static view_vector score_field(const struct text_model *model, const struct field *field, const struct terms *terms)
{
    view_vector wide_sum = {}, compact_sum = {};
    float squared_norm = 0;
    for (uint32_t i = 0; i < terms->wide_count; i++) {
        const struct term_state *state = get_state(field, terms->wide[i].word);
        float tf = model->sublinear_tfs[terms->wide[i].count], value = tf * (model->max_idf - state->log_frequency);
        wide_sum += state->weight * tf;
        squared_norm += value * value;
    }
    const uint16_t *words = terms_get_compact(terms);
    for (uint32_t i = 0; i < terms->count - terms->wide_count; i++) {
        const struct term_state *state = get_state(field, words[i]);
        float value = model->max_idf - state->log_frequency;
        compact_sum += state->weight;
        squared_norm += value * value;
    }
    return (wide_sum + compact_sum) * get_normalizer(field->fitted_scale, squared_norm);
}

view_vector text_model_score_fields(const struct text_model *model, struct document document, uint32_t first_field)
{
    view_vector scores = {};
    const struct terms *fields[TEXT_MAX_FIELDS];
    for (uint32_t i = first_field, count = split_fields(document, fields); i < count; i++)
        if (fields[i] && model->fields[i].fitted_scale.weight > 0)
            scores += score_field(model, &model->fields[i], fields[i]);
    return scores;
}

view_vector text_model_get_scores(const struct text_model *model, struct document document)
{
    return model->bias + text_model_score_fields(model, document, 0);
}

float text_model_get_score(const struct text_model *model, const struct terms *terms)
{
    return text_model_get_scores(model, (struct document){terms})[0];
}

uint32_t text_model_count_keywords(struct text_model *model, const struct terms *terms)
{
    return keyword_set_count_matches(model->keywords, terms);
}

static float get_squared_norm(const struct text_model *model, const struct terms *terms)
{
    float sum = 0;
    TERMS_FOREACH (term, terms)
        sum += powf(text_model_get_tfidf(model, FIELD_WORDS, term), 2);
    return sum;
}

float text_model_get_description_cosine(const struct text_model *model, const struct terms *terms)
{
    float product = 0;
    TERMS_FOREACH (term, terms) {
        struct term description_term = {term.word,
                                        get_state(&model->fields[FIELD_WORDS], term.word)->description_count};
        if (description_term.count)
            product += text_model_get_tfidf(model, FIELD_WORDS, term) *
                       text_model_get_tfidf(model, FIELD_WORDS, description_term);
    }
    return product > 0 ? product / sqrtf(get_squared_norm(model, terms) * get_squared_norm(model, model->description))
                       : 0;
}

void text_model_explain(const struct text_model *model, const struct terms *terms, json_t *reasons)
{
    struct top_words top = {model->vocabulary, EXPLAINED_WORDS};
    TERMS_FOREACH (term, terms)
        top_words_add(&top, term.word,
                      get_state(&model->fields[FIELD_WORDS], term.word)->weight[0] * model->sublinear_tfs[term.count]);
    g_autoptr(GString) phrase = g_string_new("words:");
    for (uint32_t i = 0; i < top.count; i++)
        g_string_append_printf(phrase, "%s %s", i ? "," : "", top.items[i].spelling);
    if (top.count)
        json_array_append_new(reasons, json_string(phrase->str));
}

static void append_top_words(const struct text_model *model, float sign, uint32_t limit, json_t *report)
{
    struct top_words top = {model->vocabulary, limit};
    for (uint32_t i = 0; i < model->fitted_columns.count; i++) {
        struct column_key key = model->fitted_columns.keys[i];
        if (key.field == FIELD_WORDS)
            top_words_add(&top, key.word, sign * get_column_state(model, key)->weight[0]);
    }
    for (uint32_t i = 0; i < top.count; i++)
        json_array_append_new(report, json_pack("{ssso}", "word", top.items[i].spelling, "weight",
                                                json_new_rounded(sign * top.items[i].weight)));
}

json_t *text_model_get_report(const struct text_model *model)
{
    json_t *report = json_array();
    append_top_words(model, 1, TOP_WORDS_MAX, report);
    append_top_words(model, -1, REPORTED_NEGATIVE_WORDS, report);
    return report;
}
