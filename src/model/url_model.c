#include "model/url_model.h"

#include "graph/idmap.h"

constexpr uint32_t MAX_DEPTH = 12;
constexpr int MAX_NAME_PARTS = 16;
constexpr int MAX_KEYWORDS = 200;
constexpr size_t PREFIX_MIN_BYTES = 3;
constexpr size_t INFIX_MIN_BYTES = 5;
constexpr uint32_t NO_GROUP = UINT32_MAX;
constexpr float DIRECTORY_PRIOR_WEIGHT = 4;

static const char *const INDEX_NAMES[] = {"contents", "toc", nullptr};
static const char *const LISTING_NAMES[] = {"archive",  "archives", "category", "list",
                                            "overview", "summary",  "topics",   nullptr};
static const char *const FILE_EXTENSIONS[] = {
    "7z",  "avi",  "bz2", "css", "csv",  "deb", "dmg",  "doc",  "docx", "epub", "exe", "gif",  "gz",   "ico", "iso",
    "jar", "jpeg", "jpg", "js",  "json", "mov", "mp3",  "mp4",  "ogg",  "png",  "ppt", "pptx", "ps",   "rpm", "rss",
    "svg", "tar",  "tgz", "tif", "txt",  "wav", "webm", "webp", "xls",  "xlsx", "xz",  "zip",  nullptr};

struct group {
    struct group_statistics statistics;
    uint32_t parent;                    /* of a directory, or NO_GROUP */
    struct label_counts subtree_labels; /* of a directory and those below it */
};

struct url_model {
    const struct network *network;
    struct parsed_url *urls; /* by node */
    struct group *groups;
    struct label_counts labels;
    struct idmap *group_keys;
    char **keywords;
    bool *is_keyword; /* by word */
    uint32_t checked_word_count;
    size_t url_capacity, group_capacity, word_capacity;
};

struct url_model *url_model_new(const struct network *network, const char *const *keywords)
{
    struct url_model *model = g_new0(struct url_model, 1);
    model->network = network;
    model->group_keys = idmap_new();
    g_autoptr(GStrvBuilder) spellings = g_strv_builder_new();
    for (int count = 0; *keywords; keywords++) {
        g_autofree struct terms *terms = vocabulary_read(network->vocabulary, *keywords, nullptr);
        ARRAY_RESERVE(model->is_keyword, model->word_capacity, vocabulary_get_size(network->vocabulary));
        TERMS_FOREACH (term, terms)
            model->is_keyword[term.word] = true;
        g_auto(GStrv) words = g_str_tokenize_and_fold(*keywords, nullptr, nullptr);
        for (char **word = words; *word; word++)
            if (strlen(*word) >= PREFIX_MIN_BYTES && count++ < MAX_KEYWORDS)
                g_strv_builder_add(spellings, *word);
    }
    model->keywords = g_strv_builder_end(spellings);
    return model;
}

void url_model_free(struct url_model *model)
{
    for (size_t node = 0; node < model->url_capacity; node++)
        g_free(model->urls[node].words);
    g_free(model->urls);
    g_free(model->groups);
    idmap_free(model->group_keys);
    g_strfreev(model->keywords);
    g_free(model->is_keyword);
    g_free(model);
}

static bool contains_keyword(const struct url_model *model, const char *text, size_t infix_min_bytes)
{
    for (char **keyword = model->keywords; *keyword; keyword++) {
        const char *match = strstr(text, *keyword);
        if (match && (match == text || strlen(*keyword) >= infix_min_bytes))
            return true;
    }
    return false;
}

struct word_totals url_model_count_words(struct url_model *model, const struct terms *terms)
{
    const struct vocabulary *vocabulary = model->network->vocabulary;
    uint32_t word_count = vocabulary_get_size(vocabulary);
    ARRAY_RESERVE(model->is_keyword, model->word_capacity, word_count);
    for (; model->checked_word_count < word_count; model->checked_word_count++)
        model->is_keyword[model->checked_word_count] |=
            contains_keyword(model, vocabulary_get_spelling(vocabulary, model->checked_word_count), INFIX_MIN_BYTES);

    struct word_totals totals = {};
    TERMS_FOREACH (term, terms) {
        totals.keywords += model->is_keyword[term.word] ? term.count : 0;
        totals.words += term.count;
    }
    return totals;
}

static uint32_t intern_group(struct url_model *model, enum url_grouping grouping, const char *name, size_t length,
                             uint32_t parent)
{
    char key[ID_MAX_BYTES + 1];
    length = MIN(length, ID_MAX_BYTES);
    key[0] = (char)('0' + grouping);
    memcpy(key + 1, name, length);
    uint32_t group_count = idmap_get_count(model->group_keys), group = idmap_add(model->group_keys, key, length + 1);
    ARRAY_RESERVE(model->groups, model->group_capacity, group + 1);
    if (group == group_count)
        model->groups[group].parent = parent;
    return group;
}

/* "ReadLock" gives "ReadLock Read Lock". */
static struct terms *read_name_words(const struct url_model *model, const char *name)
{
    g_autofree char *unescaped = g_uri_unescape_string(name, nullptr);
    g_autofree char *valid = g_utf8_make_valid(unescaped ? unescaped : name, -1);
    g_autoptr(GString) text = g_string_new(valid);
    for (const char *cursor = valid; *cursor; cursor++) {
        if (cursor == valid ||
            (g_ascii_isupper(*cursor) && (g_ascii_islower(cursor[-1]) || g_ascii_islower(cursor[1]))))
            g_string_append_c(text, ' ');
        g_string_append_c(text, *cursor);
    }
    return vocabulary_read(model->network->vocabulary, text->str, nullptr);
}

/* Letter case distinguishes "list.html" from "List.html", and "genindex" from "TreeIndex". */
static enum page_kind classify_stem(const char *stem)
{
    if (!*stem || g_str_equal(stem, "index") || g_str_has_suffix(stem, "/"))
        return PAGE_LISTING;
    enum page_kind kind = PAGE_ORDINARY;
    g_auto(GStrv) parts = g_strsplit_set(stem, "-_.", MAX_NAME_PARTS);
    for (char **part = parts; *part; part++) {
        if (g_strv_contains(INDEX_NAMES, *part) || g_str_has_suffix(*part, "index"))
            return PAGE_INDEX;
        if (g_strv_contains(LISTING_NAMES, *part))
            kind = PAGE_LISTING;
    }
    return kind;
}

static void parse_name(struct url_model *model, struct parsed_url *url, const char *name)
{
    url->words = read_name_words(model, name);
    g_autoptr(GString) pattern = g_string_new(nullptr);
    for (const char *cursor = name; *cursor && *cursor != '='; cursor++)
        if (!g_ascii_isdigit(*cursor) || !g_ascii_isdigit(cursor[1]))
            g_string_append_c(pattern, g_ascii_isdigit(*cursor) ? '#' : *cursor);
    url->groups[BY_NAME] = intern_group(model, BY_NAME, pattern->str, pattern->len, NO_GROUP);

    char *stem = g_string_truncate(pattern, strcspn(pattern->str, "?"))->str, *stem_end = strrchr(stem, '.');
    const char *last_dot = memrchr(name, '.', strcspn(name, "?"));
    g_autofree char *extension =
        last_dot ? g_ascii_strdown(last_dot + 1, (gssize)strcspn(last_dot + 1, "?")) : g_strdup("");
    url->groups[BY_EXTENSION] = intern_group(model, BY_EXTENSION, extension, strlen(extension), NO_GROUP);
    if (stem_end)
        *stem_end = '\0';
    if (strstr(stem, "sitemap"))
        url->kind = PAGE_INDEX;
    else if (g_strv_contains(FILE_EXTENSIONS, extension))
        url->kind = PAGE_FILE;
    else if (!strchr(name, '?'))
        url->kind = classify_stem(stem);
}

static void parse_url(struct url_model *model, struct parsed_url *url, const char *id)
{
    const char *scheme_end = strstr(id, "://");
    const char *host = scheme_end ? scheme_end + 3 : id, *path_end = host + strcspn(host, "?");
    const char *name = host, *path = nullptr;
    uint32_t directory = intern_group(model, BY_DIRECTORY, "", 0, NO_GROUP);
    /* The name of "/guide/locks/" is "locks/". */
    for (const char *slash; (slash = memchr(name, '/', path_end - name)) && (slash + 1 < path_end || !path);) {
        name = slash + 1;
        path = path ? path : name;
        if (url->depth < MAX_DEPTH) {
            directory = intern_group(model, BY_DIRECTORY, host, name - host, directory);
            url->depth++;
        }
    }
    url->groups[BY_DIRECTORY] = directory;
    g_autofree char *directories = path ? g_ascii_strdown(path, name - path) : nullptr;
    url->has_keyword_in_directory = directories && contains_keyword(model, directories, 0);
    parse_name(model, url, name);
    url->is_parsed = true;
}

const struct parsed_url *url_model_get_url(struct url_model *model, node_t node)
{
    ARRAY_RESERVE(model->urls, model->url_capacity, model->network->node_count);
    if (!model->urls[node].is_parsed)
        parse_url(model, &model->urls[node], model->network->nodes[node].id);
    return &model->urls[node];
}

struct group_statistics *url_model_get_group(struct url_model *model, node_t node, enum url_grouping grouping)
{
    uint32_t group = url_model_get_url(model, node)->groups[grouping];
    return &model->groups[group].statistics;
}

void url_model_count_label(struct url_model *model, node_t node, bool is_target, int change)
{
    label_counts_add(&model->labels, is_target, change);
    for (int grouping = 0; grouping < GROUPING_COUNT; grouping++)
        label_counts_add(&url_model_get_group(model, node, grouping)->labels, is_target, change);
    for (uint32_t group = model->urls[node].groups[BY_DIRECTORY]; group != NO_GROUP;
         group = model->groups[group].parent)
        label_counts_add(&model->groups[group].subtree_labels, is_target, change);
}

float url_model_get_base_rate(const struct url_model *model)
{
    return label_counts_get_rate(model->labels, 0.3F, 10);
}

static float get_subtree_rate(const struct url_model *model, uint32_t directory, float base_rate)
{
    const struct group *group = &model->groups[directory];
    if (group->parent == NO_GROUP)
        return base_rate;
    return label_counts_get_rate(group->subtree_labels, get_subtree_rate(model, group->parent, base_rate),
                                 DIRECTORY_PRIOR_WEIGHT);
}

float url_model_get_directory_rate(struct url_model *model, node_t node, float base_rate)
{
    return get_subtree_rate(model, url_model_get_url(model, node)->groups[BY_DIRECTORY], base_rate);
}
