#include "format/export_columns.h"

#include <math.h>

#include "format/author.h"

/* The values of `enum column_source` before SOURCE_ATTRIBUTE are Spoor's own columns. */
enum column_source : uint8_t {
    SOURCE_ID,
    SOURCE_LABEL,
    SOURCE_LABELLED_BY,
    SOURCE_STEP,
    SOURCE_SEED,
    SOURCE_DEPTH,
    SOURCE_SCORE,
    SOURCE_NOTE,
    SOURCE_MATCH_SCORE, /* from here on, a column exists only if some node needs it */
    SOURCE_REASON,
    SOURCE_DUPLICATES,
    SOURCE_ORIGINS,
    SOURCE_DECISIONS,
    SOURCE_CHANGE,
    SOURCE_OVERFLOW,
    SOURCE_TEXT,
    SOURCE_ATTRIBUTE,
    SOURCE_AUTHORS,
    SOURCE_ABSTRACT,
};

static const char *const OWN_NAMES[SOURCE_ATTRIBUTE] = {
    "id",          "label",  "labelled_by", "step",    "seed",  "depth",  "score",      "note",
    "match_score", "reason", "duplicates",  "origins", "notes", "change", "more_attrs", "text"};

struct column {
    char *name;
    char *key; /* in attrs */
    enum column_source source;
    enum column_type type;
};

struct export_columns {
    GPtrArray *columns;
    GPtrArray *attributes; /* their columns, in order of first occurrence; owns nothing */
    GHashTable *by_key;
    bool is_needed[SOURCE_ATTRIBUTE];
    bool is_ascii;
    const char *separator;
    const char **cells;
    GStringChunk *strings;
    GString *buffer;
};

static void append_item(GString *text, const json_t *value)
{
    if (json_is_string(value)) {
        g_string_append(text, json_string_value(value));
    } else if (value && !json_is_null(value)) {
        g_autofree char *json = json_to_text(value);
        g_string_append(text, json);
    }
}

void export_append_value(GString *text, const json_t *value, const char *separator)
{
    if (!json_is_array(value))
        append_item(text, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        append_item(i ? g_string_append(text, separator) : text, json_array_get(value, i));
}

const char *export_get_abstract(const struct export_node *node, const char *title)
{
    const char *abstract = json_get_string(node->attrs, "abstract"), *text = node->text ? node->text : "";
    if (abstract && *abstract)
        return abstract;
    size_t length = title ? strlen(title) : 0;
    if (length && strncmp(text, title, length) == 0 && strchr(" \t\r\n", text[length]))
        text += length;
    return text + strspn(text, " \t\r\n");
}

json_t *export_format_authors(const json_t *authors)
{
    json_t *formatted = json_array();
    g_auto(GStrv) names = json_is_string(authors) ? author_split_list(json_string_value(authors)) : nullptr;
    for (size_t i = 0; names ? names[i] != nullptr : i < json_array_size(authors); i++) {
        const char *name = names ? g_strstrip(names[i]) : json_string_value(json_array_get(authors, i));
        g_autofree char *inverted = name ? author_format(name) : nullptr;
        if (!name || *name)
            json_array_append_new(formatted, name ? json_string(inverted) : json_incref(json_array_get(authors, i)));
    }
    return formatted;
}

static void append_pair(GString *pairs, const json_t *decision, const json_t *value)
{
    g_autofree char *name = json_to_text(json_object_get(decision, "reviewer")), *text = json_to_text(value);
    g_string_append_printf(pairs, "%s%s=>%s", pairs->len ? ", " : "", name, text);
}

char *export_format_decisions(const struct export_node *node)
{
    if (!node->decisions)
        return nullptr;
    g_autoptr(GString) labels = g_string_new(nullptr), reasons = g_string_new(nullptr), notes = g_string_new(nullptr);
    size_t index;
    const json_t *decision;
    json_array_foreach (node->decisions, index, decision) {
        int choice = json_get_choice(decision, "label", STRING_LIST("target", "other"), 2);
        g_autoptr(json_t) label = json_string(STRING_LIST("Included", "Excluded", "Maybe")[choice]);
        append_pair(labels, decision, label);
        if (json_get_string(decision, "reason"))
            g_string_append_printf(reasons, "%s%s", reasons->len ? "," : "", json_get_string(decision, "reason"));
        g_autoptr(json_t) note_list = json_pack("[s]", json_get_string(decision, "note"));
        if (note_list)
            append_pair(notes, decision, note_list);
    }
    /* Otherwise a reader would take the first of two required decisions for a unanimous result. */
    if (!node->label)
        g_string_append(labels, ", \"Spoor\"=>\"Maybe\"");
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "RAYYAN-INCLUSION: {%s}", labels->str);
    if (reasons->len)
        g_string_append_printf(text, " | RAYYAN-EXCLUSION-REASONS: %s", reasons->str);
    if (notes->len)
        g_string_append_printf(text, " | USER-NOTES: {%s}", notes->str);
    return g_string_free(text, FALSE);
}

static void free_column(void *data)
{
    struct column *column = data;
    g_free(column->name);
    g_free(column->key);
    g_free(column);
}

static struct column *add_attribute(struct export_columns *columns, const char *key)
{
    struct column *column =
        g_memdup2(&(struct column){.key = g_strdup(key), .source = SOURCE_ATTRIBUTE}, sizeof *column);
    g_hash_table_insert(columns->by_key, column->key, column);
    g_ptr_array_add(columns->attributes, column);
    return column;
}

static void scan_value(struct export_columns *columns, const char *text, const json_t *value)
{
    if (!columns->is_ascii || (!text && !value))
        return;
    export_append_value(g_string_truncate(columns->buffer, 0), value, "");
    columns->is_ascii = (!text || g_str_is_ascii(text)) && g_str_is_ascii(columns->buffer->str);
}

static void scan_attribute(struct export_columns *columns, const char *key, const json_t *value)
{
    scan_value(columns, key, value);
    struct column *column = g_hash_table_lookup(columns->by_key, key);
    if (!column && columns->attributes->len == EXPORT_MAX_ATTRIBUTES) {
        columns->is_needed[SOURCE_OVERFLOW] = true;
        return;
    }
    column = column ? column : add_attribute(columns, key);
    enum column_type type = json_is_integer(value) ? COLUMN_INTEGER : json_is_real(value) ? COLUMN_REAL : COLUMN_STRING;
    column->type = MAX(column->type, type);
}

static bool scan_node(const struct export_node *node, void *data)
{
    struct export_columns *columns = data;
    scan_value(columns, node->id, node->duplicates);
    scan_value(columns, node->text, node->origins);
    scan_value(columns, node->note, node->decisions);
    columns->is_needed[SOURCE_DECISIONS] |= node->decisions != nullptr;
    scan_value(columns, node->seed, nullptr);
    scan_value(columns, node->reason, nullptr);
    columns->is_needed[SOURCE_REASON] |= node->reason != nullptr;
    columns->is_needed[SOURCE_MATCH_SCORE] |= node->has_match_score;
    columns->is_needed[SOURCE_DUPLICATES] |= json_array_size(node->duplicates) > 0;
    columns->is_needed[SOURCE_CHANGE] |= node->change != nullptr;
    columns->is_needed[SOURCE_ORIGINS] |= json_array_size(node->origins) > 0;
    const char *key;
    json_t *value;
    json_object_foreach (node->attrs, key, value)
        if (!json_is_null(value))
            scan_attribute(columns, key, value);
    return true;
}

static void append_own_column(struct export_columns *columns, enum column_source source)
{
    struct column column = {g_strdup(OWN_NAMES[source]), .source = source, .type = COLUMN_STRING};
    if (source == SOURCE_STEP || source == SOURCE_DEPTH)
        column.type = COLUMN_INTEGER;
    else if (source == SOURCE_SCORE || source == SOURCE_MATCH_SCORE)
        column.type = COLUMN_REAL;
    g_ptr_array_add(columns->columns, g_memdup2(&column, sizeof column));
}

static bool is_name_taken(const struct export_columns *columns, const char *name)
{
    for (const char *const *reserved = STRING_LIST("", "text", "included", "more_attrs"); *reserved; reserved++)
        if (g_ascii_strcasecmp(*reserved, name) == 0)
            return true;
    for (size_t i = 0; i < columns->columns->len; i++)
        if (g_ascii_strcasecmp(export_columns_get_name(columns, i), name) == 0)
            return true;
    return false;
}

static void append_attribute_column(struct export_columns *columns, struct column *column)
{
    if (!column || column->name)
        return;
    column->name = g_strdup(column->key);
    for (unsigned attempt = 0; is_name_taken(columns, column->name); attempt++) {
        g_free(column->name);
        column->name = attempt ? g_strdup_printf("source_%s_%u", column->key, columns->columns->len + attempt)
                               : g_strconcat("source_", column->key, nullptr);
    }
    g_ptr_array_add(columns->columns, column);
}

static void add_reference_columns(struct export_columns *columns)
{
    struct column *authors = g_hash_table_lookup(columns->by_key, "authors");
    struct column *abstract = g_hash_table_lookup(columns->by_key, "abstract");
    if (authors)
        authors->source = SOURCE_AUTHORS;
    if (g_hash_table_contains(columns->by_key, "title"))
        (abstract ? abstract : add_attribute(columns, "abstract"))->source = SOURCE_ABSTRACT;
}

static void order_columns(struct export_columns *columns)
{
    for (enum column_source source = SOURCE_ID; source < SOURCE_OVERFLOW; source++)
        if (source < SOURCE_MATCH_SCORE || columns->is_needed[source])
            append_own_column(columns, source);
    for (const char *const *key = STRING_LIST("title", "authors", "venue", "year", "doi", "pmid", "url"); *key; key++)
        append_attribute_column(columns, g_hash_table_lookup(columns->by_key, *key));
    for (size_t i = 0; i < columns->attributes->len; i++)
        append_attribute_column(columns, columns->attributes->pdata[i]);
    if (columns->is_needed[SOURCE_OVERFLOW])
        append_own_column(columns, SOURCE_OVERFLOW);
    append_own_column(columns, SOURCE_TEXT);
}

struct export_columns *export_columns_new(const struct export_input *input, bool is_reference_table, GError **error)
{
    g_autoptr(ExportColumns) columns = g_new0(struct export_columns, 1);
    columns->columns = g_ptr_array_new_with_free_func(free_column);
    columns->attributes = g_ptr_array_new();
    columns->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    columns->is_ascii = true;
    columns->separator = is_reference_table ? "; " : "|";
    columns->strings = g_string_chunk_new(1 << 12);
    columns->buffer = g_string_new(nullptr);
    bool is_scanned = input->for_each_node(input->self, scan_node, columns, error);
    if (is_reference_table)
        add_reference_columns(columns);
    order_columns(columns);
    columns->cells = g_new0(const char *, columns->columns->len);
    return is_scanned ? g_steal_pointer(&columns) : nullptr;
}

void export_columns_free(struct export_columns *columns)
{
    g_hash_table_unref(columns->by_key);
    g_ptr_array_unref(columns->columns);
    g_ptr_array_unref(columns->attributes);
    g_free(columns->cells);
    g_string_chunk_free(columns->strings);
    g_string_free(columns->buffer, TRUE);
    g_free(columns);
}

size_t export_columns_get_count(const struct export_columns *columns)
{
    return columns->columns->len;
}

const char *export_columns_get_name(const struct export_columns *columns, size_t index)
{
    return ((const struct column *)columns->columns->pdata[index])->name;
}

enum column_type export_columns_get_type(const struct export_columns *columns, size_t index)
{
    return ((const struct column *)columns->columns->pdata[index])->type;
}

bool export_columns_is_ascii(const struct export_columns *columns)
{
    return columns->is_ascii;
}

static const char *format_value(struct export_columns *columns, const json_t *value)
{
    if (!value || json_is_string(value))
        return json_string_value(value);
    export_append_value(g_string_truncate(columns->buffer, 0), value, columns->separator);
    return g_string_chunk_insert(columns->strings, columns->buffer->str);
}

static const char *format_number(struct export_columns *columns, const char *format, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return isfinite(number)
               ? g_string_chunk_insert(columns->strings, g_ascii_formatd(digits, sizeof digits, format, number))
               : nullptr;
}

static json_t *select_overflow(const struct export_columns *columns, json_t *attrs)
{
    g_autoptr(json_t) overflow = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (attrs, key, value)
        if (!g_hash_table_contains(columns->by_key, key))
            json_object_set(overflow, key, value);
    return json_object_size(overflow) ? g_steal_pointer(&overflow) : nullptr;
}

static const char *make_cell(struct export_columns *columns, const struct column *column,
                             const struct export_node *node)
{
    g_autoptr(json_t) derived = nullptr;
    switch (column->source) {
    case SOURCE_ID:
        return node->id;
    case SOURCE_LABEL:
        return node->label;
    case SOURCE_LABELLED_BY:
        return node->labelled_by;
    case SOURCE_STEP:
        return node->step ? format_number(columns, "%.0f", node->step) : nullptr;
    case SOURCE_SEED:
        return node->seed;
    case SOURCE_DEPTH:
        return format_number(columns, "%.0f", node->depth);
    case SOURCE_SCORE:
        return format_number(columns, "%g", node->score);
    case SOURCE_CHANGE:
        return node->change;
    case SOURCE_NOTE:
        return node->note;
    case SOURCE_MATCH_SCORE:
        return node->has_match_score ? format_number(columns, "%g", node->match_score) : nullptr;
    case SOURCE_REASON:
        return node->reason;
    case SOURCE_DUPLICATES:
        return format_value(columns, node->duplicates);
    case SOURCE_ORIGINS:
        return format_value(columns, node->origins);
    case SOURCE_DECISIONS: {
        g_autofree char *text = export_format_decisions(node);
        return text ? g_string_chunk_insert(columns->strings, text) : nullptr;
    }
    case SOURCE_OVERFLOW:
        return format_value(columns, derived = select_overflow(columns, node->attrs));
    case SOURCE_TEXT:
        return node->text;
    case SOURCE_AUTHORS:
        return format_value(columns, derived = export_format_authors(json_object_get(node->attrs, column->key)));
    case SOURCE_ABSTRACT:
        return export_get_abstract(node, json_get_string(node->attrs, "title"));
    default:
        return format_value(columns, json_object_get(node->attrs, column->key));
    }
}

const char **export_columns_make_row(struct export_columns *columns, const struct export_node *node)
{
    g_string_chunk_clear(columns->strings);
    for (size_t i = 0; i < columns->columns->len; i++)
        columns->cells[i] = make_cell(columns, columns->columns->pdata[i], node);
    return columns->cells;
}
