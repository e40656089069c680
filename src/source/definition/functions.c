#include "source/definition/functions.h"

#include <libxml/HTMLparser.h>

#include "base/text.h"
#include "format/doi.h"

constexpr size_t MESSAGE_MAX_BYTES = 300;
constexpr size_t REPLACEMENT_MAX_BYTES = 16;

/* `texts` are the arguments: valid UTF-8, ending in nullptr. Returns text that the caller frees, or nullptr. */
typedef char *text_function_fn(struct sandbox *sandbox, char **texts, GError **error);

/* The last group that participated in the first match, or the entire match if the pattern has no groups. */
static char *extract_match(struct sandbox *sandbox, const char *text, const char *pattern, GError **error)
{
    const GRegex *regex = sandbox_compile_regex(sandbox, pattern, error);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!regex || !g_regex_match_full(regex, text, -1, 0, 0, &match, error))
        return nullptr;
    return g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
}

static char *call_extract(struct sandbox *sandbox, char **texts, GError **error)
{
    return extract_match(sandbox, texts[0], texts[1], error);
}

static char *call_regexp(struct sandbox *sandbox, char **texts, GError **error)
{
    return extract_match(sandbox, texts[1], texts[0], error);
}

/* substitute(text, pattern, replacement) */
static char *call_substitute(struct sandbox *sandbox, char **texts, GError **error)
{
    const GRegex *regex = sandbox_compile_regex(sandbox, texts[1], error);
    if (regex && strlen(texts[2]) > REPLACEMENT_MAX_BYTES) {
        error_set(error, ERROR_INVALID, "the replacement may have at most %zu bytes", REPLACEMENT_MAX_BYTES);
        return nullptr;
    }
    return regex ? g_regex_replace_literal(regex, texts[0], -1, 0, texts[2], 0, error) : nullptr;
}

static char *call_header(struct sandbox *sandbox, char **texts, GError **error)
{
    const struct response *response = sandbox_get_response(sandbox);
    return response ? response_get_header(response, texts[0]) : nullptr;
}

static char *call_link(struct sandbox *sandbox, char **texts, GError **error)
{
    g_autofree char *links = call_header(sandbox, (char *[]){"Link"}, error);
    if (!links || !g_utf8_validate(links, -1, nullptr))
        return nullptr;
    g_autofree char *relation = g_regex_escape_string(texts[0], -1);
    g_autofree char *pattern =
        g_strdup_printf("<([^<>]*+)>[^<]*?\\brel\\s*=\\s*(?:\"(?:[^\"]*\\s)?)?%s(?![\\w-])", relation);
    return extract_match(sandbox, links, pattern, error);
}

static char *call_doi(struct sandbox *sandbox, char **texts, GError **error)
{
    return doi_normalize(texts[0]);
}

static char *call_find_doi(struct sandbox *sandbox, char **texts, GError **error)
{
    return doi_find(texts[0]);
}

static char *call_pmid(struct sandbox *sandbox, char **texts, GError **error)
{
    return extract_match(sandbox, texts[0],
                         "^(?:pmid:?\\s*|pubmed:\\s*|(?:https?://)?(?:pubmed\\.ncbi\\.nlm\\.nih\\.gov|"
                         "(?:www\\.)?ncbi\\.nlm\\.nih\\.gov/pubmed)/)?([0-9]{1,9})/?(?:[?#].*)?$",
                         error);
}

static char *call_pmcid(struct sandbox *sandbox, char **texts, GError **error)
{
    g_autofree char *digits = extract_match(sandbox, texts[0], "^(?:pmcid:?\\s*|\\S*/)?PMC([0-9]{1,9})\\b\\S*$", error);
    return digits ? g_strconcat("PMC", digits, nullptr) : nullptr;
}

static char *call_arxiv(struct sandbox *sandbox, char **texts, GError **error)
{
    return extract_match(sandbox, texts[0],
                         "^(?:arxiv:\\s*|(?:https?://)?(?:www\\.)?arxiv\\.org/(?:abs|pdf)/)?"
                         "([0-9]{4}\\.[0-9]{4,5}|[a-z.-]+/[0-9]{7})(?:v[0-9]+)?(?:\\.pdf)?$",
                         error);
}

static char *call_decode(struct sandbox *sandbox, char **texts, GError **error)
{
    char *plain = g_uri_unescape_string(texts[0], nullptr);
    return plain ? plain : g_strdup(texts[0]);
}

static char *call_refuse(struct sandbox *sandbox, char **texts, GError **error)
{
    g_autofree char *message = text_to_single_line(texts[0], MESSAGE_MAX_BYTES);
    error_set(error, ERROR_INVALID, "%s", message);
    return nullptr;
}

static gunichar decode_entity(const char *name)
{
    if (*name != '#') {
        const htmlEntityDesc *entity = htmlEntityLookup((const xmlChar *)name);
        return entity ? entity->value : 0;
    }
    bool is_hexadecimal = g_ascii_tolower(name[1]) == 'x';
    gunichar character = (gunichar)g_ascii_strtoull(name + 1 + is_hexadecimal, nullptr, is_hexadecimal ? 16 : 10);
    return g_unichar_validate(character) ? character : 0;
}

static gboolean replace_markup(const GMatchInfo *match, GString *out, gpointer data)
{
    g_autofree char *markup = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, *markup == '&' ? 2 : 1);
    gunichar character = *markup == '&' ? decode_entity(name) : 0;
    if (character)
        g_string_append_unichar(out, character);
    else if (*markup == '&')
        g_string_append(out, markup);
    else if (g_strv_contains(STRING_LIST("p", "br", "div", "li", "td", "title", "sec", "h1", "h2", "h3", "h4"), name) &&
             out->len && !g_ascii_isspace(out->str[out->len - 1]))
        g_string_append_c(out, ' ');
    return FALSE;
}

/* Titles, abstracts and bios mix tags with unescaped text such as "p<0.05", which an HTML parser would drop. */
static char *call_plain(struct sandbox *sandbox, char **texts, GError **error)
{
    if (!strpbrk(texts[0], "<&"))
        return g_strdup(texts[0]);
    const GRegex *markup = sandbox_compile_regex(sandbox,
                                                 "</?(?:[a-z]++:)?([a-z][a-z0-9-]*+)"
                                                 "(?:\\s++[\\w:-]++=(?:\"[^\"<]*+\"|'[^'<]*+'|[^\\s<>]++))*+\\s*+/?>"
                                                 "|&(#?[a-z0-9]{1,8});",
                                                 error);
    char *plain = g_regex_replace_eval(markup, texts[0], -1, 0, 0, replace_markup, nullptr, error);
    return plain ? g_strstrip(plain) : nullptr;
}

static void trim_url(char *url)
{
    for (size_t length = strlen(url); length; length--) {
        char last = url[length - 1];
        if (!strchr(".,;:!?'", last) && (last != ')' || strchr(url, '(')))
            break;
        url[length - 1] = '\0';
    }
}

static char *call_urls(struct sandbox *sandbox, char **texts, GError **error)
{
    const GRegex *url_pattern =
        sandbox_compile_regex(sandbox,
                              "(?<![\\w@./-])(?:(?:https?://|www\\.)[^\\s<>\"…]++|(?:[a-z0-9-]++\\.)+"
                              "(?:com|org|net|edu|gov|info|io|dev|blog)(?![\\w@-]|\\.\\w)(?:/[^\\s<>\"…]*+)?)",
                              error);
    g_autoptr(json_t) seen = json_object(), list = json_array();
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(url_pattern, texts[0], 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *match_text = g_match_info_fetch(match, 0);
        trim_url(match_text);
        g_autofree char *url = g_strconcat(strstr(match_text, "://") ? "" : "https://", match_text, nullptr);
        if (!json_object_get(seen, url))
            json_array_append_new(list, json_string(url));
        json_object_set_new(seen, url, json_true());
    }
    return json_to_text(list);
}

static char *call_join(struct sandbox *sandbox, char **texts, GError **error)
{
    g_autoptr(json_t) argument = json_string(texts[0]), list = sandbox_to_array(sandbox, argument);
    g_autoptr(GString) joined = g_string_new(nullptr);
    size_t index, max_length = sqlite3_limit(sandbox_get_connection(sandbox), SQLITE_LIMIT_LENGTH, -1);
    json_t *member;
    json_array_foreach (list, index, member) {
        g_autofree char *text = json_scalar_to_text(member);
        if (text && *text && joined->len <= max_length)
            g_string_append(g_string_append(joined, joined->len ? texts[1] : ""), text);
    }
    return g_string_free(g_steal_pointer(&joined), FALSE);
}

static char *call_split(struct sandbox *sandbox, char **texts, GError **error)
{
    g_auto(GStrv) parts = *texts[1] ? g_strsplit(texts[0], texts[1], -1) : nullptr;
    g_autoptr(json_t) list = json_array();
    for (char **part = parts; part && *part; part++)
        json_array_append_new(list, json_string(g_strstrip(*part)));
    return json_to_text(list);
}

/* encode_each(list, separator) */
static char *call_encode_each(struct sandbox *sandbox, char **texts, GError **error)
{
    g_autoptr(json_t) argument = json_string(texts[0]), list = sandbox_to_array(sandbox, argument),
                      escaped = json_array();
    size_t index;
    json_t *member;
    json_array_foreach (list, index, member) {
        g_autofree char *text = json_scalar_to_text(member);
        g_autofree char *encoded = text ? g_uri_escape_string(text, ":", FALSE) : nullptr;
        json_array_append_new(escaped, json_string(encoded));
    }
    g_autofree char *members = json_to_text(escaped);
    return call_join(sandbox, (char *[]){members, texts[1]}, error);
}

/* encode(text, characters to keep) */
static char *call_encode(struct sandbox *sandbox, char **texts, GError **error)
{
    return g_uri_escape_string(texts[0], texts[1], FALSE);
}

static char *call_lines(struct sandbox *sandbox, char **texts, GError **error)
{
    return *texts ? g_strjoinv("\n", texts) : nullptr;
}

static const struct function {
    const char *name;
    int argument_count; /* a NULL argument makes the result NULL; -1 takes any number, and omits the empty ones */
    text_function_fn *call;
} functions[] = {
    {"arxiv", 1, call_arxiv},
    {"doi", 1, call_doi},
    {"encode", 2, call_encode},
    {"encode_each", 2, call_encode_each},
    {"extract", 2, call_extract},
    {"find_doi", 1, call_find_doi},
    {"header", 1, call_header},
    {"joined", 2, call_join},
    {"lines", -1, call_lines},
    {"link", 1, call_link},
    {"plain", 1, call_plain},
    {"pmcid", 1, call_pmcid},
    {"pmid", 1, call_pmid},
    {"refuse", 1, call_refuse},
    {"regexp", 2, call_regexp},
    {"split", 2, call_split},
    {"decode", 1, call_decode},
    {"urls", 1, call_urls},
    {"substitute", 3, call_substitute},
};

struct bound_function {
    const struct function *function;
    struct sandbox *sandbox;
};

static void dispatch_call(sqlite3_context *context, int count, sqlite3_value **values)
{
    const struct bound_function *bound = sqlite3_user_data(context);
    bool is_variadic = bound->function->argument_count < 0;
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    for (int i = 0, text_count = 0; i < count; i++) {
        const char *text = (const char *)sqlite3_value_text(values[i]);
        if (text && (*text || !is_variadic))
            texts[text_count++] = g_utf8_make_valid(text, -1);
        else if (!is_variadic)
            return;
    }
    g_autoptr(GError) error = nullptr;
    char *result = bound->function->call(bound->sandbox, texts, &error);
    if (error) {
        sqlite3_result_error(context, error->message, -1);
    } else if (bound->function->call == call_regexp) {
        sqlite3_result_int(context, result != nullptr);
        g_free(result);
    } else if (result) {
        sqlite3_result_text(context, result, -1, g_free);
    }
}

/* Converts digits to an integer, or returns them as text if they do not fit in 64 bits. */
static void call_exact_integer(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *digits = (const char *)sqlite3_value_text(values[0]);
    gint64 number;
    if (digits && g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, &number, nullptr))
        sqlite3_result_int64(context, number);
    else
        sqlite3_result_text(context, digits, -1, SQLITE_TRANSIENT);
}

void functions_register(struct sandbox *sandbox)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        struct bound_function bound = {&functions[i], sandbox};
        sandbox_add_function(sandbox, functions[i].name, functions[i].argument_count, dispatch_call,
                             g_memdup2(&bound, sizeof bound));
    }
    sandbox_add_function(sandbox, "exact_integer", 1, call_exact_integer, nullptr);
}
