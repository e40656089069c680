/* The format is a GVariant dictionary of byte arrays by name. Numbers are in the machine's byte order, and a list of
 * strings is their concatenation with terminators, in which an empty string stands for nullptr. */
#include "analysis/serialization.h"

#include "base/text.h"

/* More than a row's title shows. */
constexpr size_t STORED_TITLE_BYTES = 256;

static void add_array(GVariantDict *fields, const char *name, const void *items, size_t size)
{
    if (items)
        g_variant_dict_insert_value(fields, name, g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, items, size, 1));
}

/* A copy, or nullptr if there is no such field. `size` may be nullptr. */
static void *copy_array(GVariantDict *fields, const char *name, size_t *size)
{
    g_autoptr(GVariant) value = g_variant_dict_lookup_value(fields, name, nullptr);
    if (size)
        *size = value ? g_variant_get_size(value) : 0;
    return value ? g_memdup2(g_variant_get_data(value), g_variant_get_size(value)) : nullptr;
}

static void add_strings(GVariantDict *fields, const char *name, const GPtrArray *strings)
{
    if (!strings)
        return;
    g_autoptr(GString) joined = g_string_new(nullptr);
    for (unsigned i = 0; i < strings->len; i++)
        g_string_append_c(g_string_append(joined, strings->pdata[i] ? strings->pdata[i] : ""), '\0');
    add_array(fields, name, joined->str, joined->len);
}

static GPtrArray *copy_strings(GVariantDict *fields, const char *name)
{
    size_t size;
    g_autofree char *joined = copy_array(fields, name, &size);
    GPtrArray *strings = g_variant_dict_contains(fields, name) ? g_ptr_array_new_with_free_func(g_free) : nullptr;
    for (size_t offset = 0; offset < size; offset += strlen(joined + offset) + 1)
        g_ptr_array_add(strings, joined[offset] ? g_strdup(joined + offset) : nullptr);
    return strings;
}

static void append_cell(GString *cells, const char *text, size_t max_bytes)
{
    g_string_append_len(cells, text ? text : "", text ? (gssize)text_get_prefix_length(text, max_bytes) : 0);
    g_string_append_c(cells, '\0');
}

/* Four strings for each node: id, title, label, and the start of the text, which stands in for a missing title. */
static void add_nodes(GVariantDict *fields, const struct dataset *dataset, bool with_attributes)
{
    int title_column = with_attributes ? dataset_find_column(dataset, "title") : -1;
    int label_column = with_attributes ? dataset_find_column(dataset, LABEL_COLUMN) : -1;
    g_autoptr(GString) cells = g_string_new(nullptr);
    for (node_t node = 0; node < dataset->node_count; node++) {
        const char *title = title_column < 0 ? nullptr : dataset_get_cell(dataset, node, title_column);
        append_cell(cells, dataset_get_id(dataset, node), INT32_MAX);
        append_cell(cells, title, STORED_TITLE_BYTES);
        append_cell(cells, label_column < 0 ? nullptr : dataset_get_cell(dataset, node, label_column), INT32_MAX);
        append_cell(cells, with_attributes && !title ? dataset_get_text(dataset, node) : nullptr, STORED_TITLE_BYTES);
    }
    add_array(fields, "nodes", cells->str, cells->len);
}

static struct dataset *restore_nodes(GVariantDict *fields)
{
    size_t size;
    g_autofree char *cells = copy_array(fields, "nodes", &size);
    struct dataset *dataset = dataset_new();
    uint32_t columns[] = {dataset_add_column(dataset, "title"), dataset_add_column(dataset, LABEL_COLUMN)};
    for (const char *cell = cells; cell < cells + size; cell += strlen(cell) + 1) {
        node_t node = dataset_add_node(dataset, cell);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            if (*(cell += strlen(cell) + 1))
                dataset_set_cell(dataset, node, columns[i], cell);
        if (*(cell += strlen(cell) + 1))
            dataset_set_text(dataset, node, cell);
    }
    dataset_finish(dataset);
    return dataset;
}

static GBytes *encode_fields(GVariantDict *fields)
{
    g_autoptr(GVariant) dictionary = g_variant_ref_sink(g_variant_dict_end(fields));
    return g_variant_get_data_as_bytes(dictionary);
}

static GVariantDict *decode_fields(GBytes *bytes)
{
    g_autoptr(GVariant) dictionary = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, FALSE));
    return g_variant_dict_new(dictionary);
}

GBytes *analysis_serialize(const struct analysis *analysis)
{
    g_autoptr(GVariantDict) fields = g_variant_dict_new(nullptr);
    size_t item_count = analysis->terms ? analysis->terms->len : analysis->dataset->node_count;
    add_nodes(fields, analysis->dataset, !analysis->terms);
    add_array(fields, "rows", analysis->rows, analysis->row_count * sizeof *analysis->rows);
    add_array(fields, "scores", analysis->scores, item_count * sizeof *analysis->scores);
    add_array(fields, "groups", analysis->groups, item_count * sizeof *analysis->groups);
    add_array(fields, "given", analysis->is_given, item_count * sizeof *analysis->is_given);
    add_array(fields, "extra", analysis->extra_values, item_count * sizeof *analysis->extra_values);
    add_strings(fields, "classes", analysis->classes);
    add_strings(fields, "terms", analysis->terms);
    add_strings(fields, "sentences", analysis->sentences);
    g_variant_dict_insert(fields, "extra_name", "s", analysis->extra_column ? analysis->extra_column : "");
    return encode_fields(fields);
}

struct analysis *analysis_deserialize(GBytes *bytes)
{
    g_autoptr(GVariantDict) fields = decode_fields(bytes);
    g_autofree char *extra_name = nullptr;
    g_variant_dict_lookup(fields, "extra_name", "s", &extra_name);
    size_t row_bytes;
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){.dataset = restore_nodes(fields),
                                  .rows = copy_array(fields, "rows", &row_bytes),
                                  .scores = copy_array(fields, "scores", nullptr),
                                  .groups = copy_array(fields, "groups", nullptr),
                                  .is_given = copy_array(fields, "given", nullptr),
                                  .extra_values = copy_array(fields, "extra", nullptr),
                                  .extra_column = g_intern_string(extra_name),
                                  .classes = copy_strings(fields, "classes"),
                                  .terms = copy_strings(fields, "terms"),
                                  .sentences = copy_strings(fields, "sentences")};
    analysis->row_count = row_bytes / sizeof *analysis->rows;
    return analysis;
}

GBytes *comparison_serialize(const struct comparison *comparison)
{
    g_autoptr(GVariantDict) fields = g_variant_dict_new(nullptr);
    g_autofree char *strategies = json_to_text(comparison->strategies);
    g_variant_dict_insert(fields, "settings", "(sxxuuuu)", strategies, comparison->run_count, comparison->budget,
                          comparison->target_count, comparison->sample_count, comparison->sample_sizes[0],
                          comparison->sample_sizes[1]);
    g_variant_dict_insert(fields, "task", "(ssbx)", comparison->column_name, comparison->class_name,
                          comparison->is_blind, comparison->random_seed);
    add_nodes(fields, comparison->dataset, false);
    add_array(fields, "targets", comparison->targets, comparison->dataset->node_count * sizeof(bool));
    g_autoptr(GByteArray) trials = g_byte_array_new();
    for (size_t i = 0; i < json_array_size(comparison->strategies) * comparison->run_count; i++) {
        const struct trial *trial = &comparison->trials[i];
        g_byte_array_append(trials, (const void *)trial->measures, sizeof trial->measures);
        g_byte_array_append(trials, (const void *)&trial->step_count, sizeof trial->step_count);
        g_byte_array_append(trials, (const void *)trial->order, trial->step_count * sizeof(node_t));
    }
    add_array(fields, "trials", trials->data, trials->len);
    return encode_fields(fields);
}

struct comparison *comparison_deserialize(GBytes *bytes)
{
    g_autoptr(GVariantDict) fields = decode_fields(bytes);
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison =
        (struct comparison){.dataset = restore_nodes(fields), .targets = copy_array(fields, "targets", nullptr)};
    g_autofree char *strategies = nullptr, *trials = copy_array(fields, "trials", nullptr);
    g_variant_dict_lookup(fields, "settings", "(sxxuuuu)", &strategies, &comparison->run_count, &comparison->budget,
                          &comparison->target_count, &comparison->sample_count, &comparison->sample_sizes[0],
                          &comparison->sample_sizes[1]);
    gboolean is_blind = FALSE;
    g_variant_dict_lookup(fields, "task", "(ssbx)", &comparison->column_name, &comparison->class_name, &is_blind,
                          &comparison->random_seed);
    comparison->is_blind = is_blind;
    comparison->strategies = json_loads(strategies, 0, nullptr);
    size_t trial_count = json_array_size(comparison->strategies) * comparison->run_count;
    comparison->trials = g_new(struct trial, trial_count);
    const char *cursor = trials;
    for (struct trial *trial = comparison->trials; trial < comparison->trials + trial_count; trial++) {
        memcpy(trial->measures, cursor, sizeof trial->measures);
        memcpy(&trial->step_count, cursor += sizeof trial->measures, sizeof trial->step_count);
        trial->order = g_memdup2(cursor += sizeof trial->step_count, trial->step_count * sizeof(node_t));
        cursor += trial->step_count * sizeof(node_t);
    }
    return comparison;
}
