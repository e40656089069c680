#include "source/definition/ini.h"

#include <inttypes.h>

#include "base/text.h"

constexpr int QUOTE_MAX_BYTES = 60;
constexpr int NAME_MAX_BYTES = 64;

struct ini_parser {
    json_t *document, *section, *entry;
    char *section_name;
    size_t indent; /* of the entry's first line: deeper lines continue it */
    int line_number;
};

static bool reject_line(const struct ini_parser *parser, const char *line, const char *cause, GError **error)
{
    g_autofree char *quoted = text_to_single_line(line, QUOTE_MAX_BYTES);
    return error_set(error, ERROR_INVALID, "line %d, \"%s\": %s", parser->line_number, quoted, cause);
}

static char *normalize_name(const char *start, size_t length)
{
    return g_strstrip(g_ascii_strdown(start, (gssize)length));
}

static bool start_section(struct ini_parser *parser, const char *line, GError **error)
{
    if (!g_str_has_suffix(line, "]") || (int)strlen(line) > NAME_MAX_BYTES)
        return reject_line(parser, line, "expected [NAME] alone on its line, with at most 64 characters", error);
    g_free(parser->section_name);
    parser->section_name = normalize_name(line + 1, strlen(line) - 2);
    if (json_object_get(parser->document, parser->section_name))
        return reject_line(parser, line, "there is a section of this name already", error);
    parser->section = json_object();
    parser->entry = nullptr;
    json_object_set_new(parser->document, parser->section_name, parser->section);
    return true;
}

static bool start_entry(struct ini_parser *parser, const char *line, GError **error)
{
    const char *equals = strchr(line, '=');
    if (!parser->section)
        return reject_line(parser, line, "a definition starts with the section [source]", error);
    if (!equals || equals == line || equals - line > NAME_MAX_BYTES)
        return reject_line(parser, line, "expected key = value; indent a line that continues a value", error);
    g_autofree char *key = normalize_name(line, equals - line);
    if (json_object_get(parser->section, key))
        return reject_line(parser, line, "this section has that key already", error);
    g_autofree char *location = g_strdup_printf("line %d, [%s] %s", parser->line_number, parser->section_name, key);
    parser->entry = json_pack("{ssss}", "text", equals + 1 + strspn(equals + 1, " \t"), "location", location);
    json_object_set_new(parser->section, key, parser->entry);
    return true;
}

static bool read_line(struct ini_parser *parser, char *line, GError **error)
{
    size_t indent = strspn(line, " \t");
    g_strstrip(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (parser->entry && indent > parser->indent) {
        const char *start = ini_entry_get_text(parser->entry);
        json_object_set_new(parser->entry, "text", json_sprintf("%s%s%s", start, *start ? " " : "", line));
        return true;
    }
    parser->indent = indent;
    return *line == '[' ? start_section(parser, line, error) : start_entry(parser, line, error);
}

json_t *ini_parse(const char *text, GError **error)
{
    if (!g_utf8_validate(text, -1, nullptr)) {
        error_set(error, ERROR_INVALID, "a definition must be UTF-8");
        return nullptr;
    }
    g_autoptr(json_t) document = json_object();
    struct ini_parser parser = {.document = document};
    g_auto(GStrv) lines = g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", -1);
    bool ok = true;
    while (ok && lines[parser.line_number])
        ok = read_line(&parser, lines[parser.line_number++], error);
    g_free(parser.section_name);
    return ok ? g_steal_pointer(&document) : nullptr;
}

const char *ini_entry_get_text(const json_t *entry)
{
    return json_get_string(entry, "text");
}

const char *ini_entry_get_location(const json_t *entry)
{
    return json_get_string(entry, "location");
}

json_t *ini_entry_replace_text(const json_t *entry, const char *text)
{
    return json_pack("{ssss}", "text", text, "location", ini_entry_get_location(entry));
}

bool ini_entry_set_error(GError **error, const json_t *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(cause, -1);
    return error_set(error, ERROR_INVALID, "%s: %s", ini_entry_get_location(entry), valid);
}

const char *ini_get_text(const json_t *section, const char *key)
{
    return ini_entry_get_text(json_object_get(section, key));
}

bool ini_read_integer(const json_t *section, const char *key, int64_t min, int64_t max, int64_t *out, GError **error)
{
    const char *text = ini_get_text(section, key);
    return !text || g_ascii_string_to_signed(text, 10, min, max, out, nullptr) ||
           ini_entry_set_error(error, json_object_get(section, key),
                               "must be an integer from %" PRId64 " to %" PRId64 ", not \"%.60s\"", min, max, text);
}

bool ini_read_choice(const json_t *section, const char *key, const char *const *choices, const char **out,
                     GError **error)
{
    const char *text = ini_get_text(section, key);
    if (!text)
        return true;
    for (const char *const *choice = choices; *choice; choice++) {
        if (!g_ascii_strcasecmp(*choice, text)) {
            *out = *choice;
            return true;
        }
    }
    error_set_unknown(error, "value", text, choices);
    g_prefix_error(error, "%s: ", ini_entry_get_location(json_object_get(section, key)));
    return false;
}

bool ini_read_boolean(const json_t *section, const char *key, bool *out, GError **error)
{
    const char *word = *out ? "true" : "false";
    bool ok = ini_read_choice(section, key, STRING_LIST("true", "false"), &word, error);
    *out = g_str_equal(word, "true");
    return ok;
}

bool ini_match_section(const char *name, const char *kind, const char **label)
{
    size_t length = strlen(kind);
    if (!g_str_has_prefix(name, kind) || (name[length] && name[length] != ' '))
        return false;
    if (label)
        *label = name + length + strspn(name + length, " ");
    return true;
}
