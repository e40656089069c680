/* GML: nested lists of keys and values. */
#include "format/graph_builder.h"
#include "format/graph_readers.h"
#include "format/scan.h"

constexpr size_t ENTITY_MAX_BYTES = 10;

enum token : uint8_t { TOKEN_END, TOKEN_OPEN, TOKEN_CLOSE, TOKEN_TEXT };

struct gml_parser {
    struct dataset *dataset;
    const char *cursor;
    GString *key, *value;
    json_t *item; /* the values of the current node or edge */
    bool is_edge, is_in_graph;
    size_t depth, graph_count;
};

/* Appends the character of an entity such as "&#233;", or else the ampersand. Returns the position after it. */
static const char *decode_entity(GString *text, const char *entity)
{
    static const char *const NAMES[] = {"&amp;", "&quot;", "&lt;", "&gt;", "&apos;"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if (strncmp(entity, NAMES[i], strlen(NAMES[i])) == 0) {
            g_string_append_c(text, "&\"<>'"[i]);
            return entity + strlen(NAMES[i]);
        }
    }
    char *end = nullptr;
    bool is_hex = entity[1] == '#' && entity[2] == 'x';
    gunichar character = entity[1] == '#' ? strtoul(entity + 2 + is_hex, &end, is_hex ? 16 : 10) : 0;
    bool is_valid =
        character && *end == ';' && (size_t)(end - entity) < ENTITY_MAX_BYTES && g_unichar_validate(character);
    g_string_append_unichar(text, is_valid ? character : '&');
    return is_valid ? end + 1 : entity + 1;
}

static enum token read_token(struct gml_parser *parser, GString *text)
{
    const char *cursor = parser->cursor;
    while (*(cursor += strspn(cursor, " \t\r\n")) == '#')
        cursor = strchrnul(cursor, '\n');
    g_string_truncate(text, 0);
    parser->cursor = cursor + (*cursor != '\0');
    if (!*cursor || *cursor == '[' || *cursor == ']')
        return !*cursor ? TOKEN_END : *cursor == '[' ? TOKEN_OPEN : TOKEN_CLOSE;
    if (*cursor != '"') {
        parser->cursor = cursor + strcspn(cursor, " \t\r\n[]\"");
        g_string_append_len(text, cursor, parser->cursor - cursor);
        return TOKEN_TEXT;
    }
    for (cursor++; *cursor && *cursor != '"';) {
        if (*cursor == '&')
            cursor = decode_entity(text, cursor);
        else
            g_string_append_c(text, *cursor++);
    }
    parser->cursor = cursor + (*cursor != '\0');
    return *cursor ? TOKEN_TEXT : TOKEN_END;
}

/* networkx writes a list as a repeated key. */
static void add_value(struct gml_parser *parser)
{
    if (g_str_equal(parser->value->str, "_networkx_list_start"))
        return;
    if (!json_object_get(parser->item, parser->key->str))
        json_object_set_new(parser->item, parser->key->str, json_array());
    json_array_append_new(json_object_get(parser->item, parser->key->str), json_string(parser->value->str));
}

static const char *get_first_value(const json_t *item, const char *key)
{
    return json_string_value(json_array_get(json_object_get(item, key), 0));
}

static bool end_item(struct gml_parser *parser, GError **error)
{
    g_autoptr(json_t) item = g_steal_pointer(&parser->item);
    if (parser->is_edge)
        return graph_add_edge(parser->dataset, get_first_value(item, "source"), get_first_value(item, "target"), error);
    node_t node = graph_add_node(parser->dataset, get_first_value(item, "id"), "node's id", error);
    json_object_del(item, "id");
    const char *key;
    json_t *values;
    json_object_foreach (item, key, values) {
        g_auto(GStrv) list = json_to_strings(values);
        g_autofree char *cell = g_strjoinv("|", list);
        if (node == NO_NODE || !graph_set_attribute(parser->dataset, node, key, cell, error))
            return false;
    }
    return node != NO_NODE;
}

static bool open_list(struct gml_parser *parser, GError **error)
{
    const char *key = parser->key->str;
    if (++parser->depth == 1) {
        parser->is_in_graph = g_str_equal(key, "graph");
        if (parser->is_in_graph && parser->graph_count++)
            return error_set(error, ERROR_INVALID, "the file has more than one graph; keep one");
    } else if (parser->depth == 2 && parser->is_in_graph && (g_str_equal(key, "node") || g_str_equal(key, "edge"))) {
        parser->is_edge = g_str_equal(key, "edge");
        parser->item = json_object();
    }
    return true;
}

static bool read_pairs(struct gml_parser *parser, GError **error)
{
    for (enum token token; (token = read_token(parser, parser->key)) != TOKEN_END;) {
        if (token == TOKEN_CLOSE && parser->depth) {
            if (parser->depth-- == 2 && parser->item && !end_item(parser, error))
                return false;
            continue;
        }
        enum token value = token == TOKEN_TEXT ? read_token(parser, parser->value) : TOKEN_END;
        if (value != TOKEN_TEXT && value != TOKEN_OPEN)
            return error_set(error, ERROR_INVALID, "expected a key and a value, such as id 1");
        if (value == TOKEN_OPEN && !open_list(parser, error))
            return false;
        if (value == TOKEN_TEXT && parser->depth == 2 && parser->item)
            add_value(parser);
    }
    return !parser->depth || error_set(error, ERROR_INVALID, "a [ is not closed, so the file may be truncated");
}

bool graph_read_gml(struct graph_input *input, GError **error)
{
    g_autoptr(GString) key = g_string_new(nullptr), value = g_string_new(nullptr);
    struct gml_parser parser = {input->dataset, input->text, key, value};
    bool is_valid = read_pairs(&parser, error);
    json_decref(parser.item);
    input->line = is_valid ? 0 : 1 + count_newlines(&(const char *){input->text}, parser.cursor);
    return is_valid;
}
