#include "source/definition/keys.h"

#include "source/definition/ini.h"

constexpr size_t IDENTIFIER_MAX_BYTES = 40;

/* A key that ends in a dot is a prefix. */
static const struct {
    unsigned group;
    const char *const *keys;
} key_groups[] = {
    {KEYS_SOURCE, STRING_LIST("name", "title", "kind", "summary", "ids", "example", "pasted", "expand", "direction",
                              "out_title", "in_title", "max_pages", "needs_contact")},
    {KEYS_SERVICE, STRING_LIST("url", "own", "bucket", "secret", "secret_title", "secret_header", "secret_parameter",
                               "secret_prefix", "auth", "token_url", "token_parameters")},
    {KEYS_CLIENT, STRING_LIST("query", "header.", "limits", "concurrency", "delay_ms")},
    {KEYS_OPERATION, STRING_LIST("service", "credits", "own_bucket", "whole", "cursor", "format")},
    {KEYS_BATCH, STRING_LIST("batch")},
    {KEYS_NODE, STRING_LIST("least", "by_position", "previews")},
    {KEYS_ID_ONLY, STRING_LIST("id_only")},
    {KEYS_PAGED, STRING_LIST("page_size", "empty_pages")},
    {KEYS_OPTION, STRING_LIST("title", "type", "default", "choices", "min", "max", "pattern", "advanced")},
    {1 << STAGE_CONDITION, STRING_LIST("when")},
    {1 << STAGE_REQUEST, STRING_LIST("path", "body")},
    {1 << STAGE_RULES, STRING_LIST("if_denied", "if_quota", "if_retry", "if_withheld", "if_missing", "if_failed",
                                   "message", "remaining", "remaining_credits", "reset", "charged")},
    {1 << STAGE_CONTENT, STRING_LIST("item", "items", "renames")},
    {1 << STAGE_RECORD, STRING_LIST("id", "aliases", "text", "title", "abstract", "authors", "venue", "year", "doi",
                                    "pmid", "url", "urls", "language", "attr.", "out", "in", "out_previews",
                                    "in_previews", "out_count", "in_count", "hidden", "absent", "skip", "moved")},
    {1 << STAGE_PAGING, STRING_LIST("next", "cut", "withheld", "hit_count")},
};

static bool is_key_in_groups(const char *key, unsigned groups)
{
    for (size_t i = 0; i < G_N_ELEMENTS(key_groups); i++) {
        for (const char *const *name = key_groups[i].keys; key_groups[i].group & groups && *name; name++) {
            if (g_str_has_suffix(*name, ".") ? g_str_has_prefix(key, *name) && key[strlen(*name)]
                                             : g_str_equal(key, *name))
                return true;
        }
    }
    return false;
}

bool keys_check(const json_t *section, unsigned groups, GError **error)
{
    const char *key;
    json_t *entry;
    json_object_foreach ((json_t *)section, key, entry) {
        if (is_key_in_groups(key, groups))
            continue;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        for (size_t i = 0; i < G_N_ELEMENTS(key_groups); i++)
            if (key_groups[i].group & groups)
                g_strv_builder_addv(builder, (const char **)key_groups[i].keys);
        g_auto(GStrv) allowed = g_strv_builder_end(builder);
        error_set_unknown(error, "key", key, (const char *const *)allowed);
        g_prefix_error(error, "%s: ", ini_entry_get_location(entry));
        return false;
    }
    return true;
}

json_t *keys_select(const json_t *section, unsigned groups)
{
    json_t *selected = json_object(), *entry;
    const char *key;
    json_object_foreach ((json_t *)section, key, entry)
        if (is_key_in_groups(key, groups))
            json_object_set(selected, key, entry);
    return selected;
}

bool keys_is_identifier(const char *name, char separator)
{
    for (const char *character = name; *character; character++)
        if (!g_ascii_islower(*character) && !g_ascii_isdigit(*character) && *character != separator)
            return false;
    return g_ascii_islower(*name) && strlen(name) <= IDENTIFIER_MAX_BYTES;
}
