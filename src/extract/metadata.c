#include "extract/metadata.h"

#include "base/array.h"
#include "base/json.h"
#include "base/text.h"

constexpr size_t AUTHOR_MAX_BYTES = 200;
constexpr size_t MAX_AUTHORS = 20;
constexpr size_t BYLINE_MAX_BYTES = 80;
constexpr size_t JSON_LD_MAX_BYTES = 256 << 10;
constexpr size_t LANGUAGE_MAX_BYTES = 35;
constexpr size_t DETECTION_MIN_BYTES = 40;
constexpr size_t CONFIRMATION_BYTES = 200;
constexpr size_t DETECTION_MAX_BYTES = 1000;

/* CLD2 has only a C++ interface, but these two functions take and return C types. */
int cld2_detect_language(const char *text, int length, bool is_plain_text,
                         bool *is_reliable) __asm__("_ZN4CLD214DetectLanguageEPKcibPb");
const char *cld2_get_language_code(int language) __asm__("_ZN4CLD212LanguageCodeENS_8LanguageE");

static char *copy_line(struct span text, size_t max_bytes)
{
    g_autofree char *copy = g_strndup(text.start, text.length);
    return copy && *g_strstrip(copy) ? text_to_single_line(copy, max_bytes) : nullptr;
}

/* Removes the last part of "Headline | Site", and of "Headline - Site" if `site_name` confirms it. */
static struct span remove_site_name(const char *title, const char *site_name)
{
    static const char *const separators[] = {" | ", " :: ", " · ", " - ", " – ", " — "};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        const char *separator = g_strrstr(title, separators[i]);
        const char *suffix = separator ? separator + strlen(separators[i]) : nullptr;
        if (suffix && (site_name && !g_ascii_strcasecmp(suffix, site_name)
                           ? true
                           : i < 3 && strlen(suffix) < (size_t)(separator - title)))
            return (struct span){title, separator - title};
    }
    return span_from_string(title);
}

/* Whether `title` has at least two, and at least half, of the longer words of `headline`. */
static bool shares_words(const char *title, struct span headline)
{
    g_autofree char *text = g_ascii_strdown(headline.start, (gssize)MIN(headline.length, 300));
    g_auto(GStrv) words = g_strsplit_set(text, " ,.:?!()", -1);
    int word_count = 0, shared_count = 0;
    for (char **word = words; *word; word++) {
        word_count += strlen(*word) > 3;
        shared_count += strlen(*word) > 3 && span_contains((struct span){title, strnlen(title, 400)}, *word);
    }
    return shared_count >= 2 && 2 * shared_count >= word_count;
}

char *metadata_find_title(const struct document *document, uint32_t headline)
{
    const char *titles[] = {document->title->str, document_find_meta(document, "og:title")};
    const char *site_name = document_find_meta(document, "og:site_name");
    const char *title = titles[1] && !*titles[0] ? titles[1] : titles[0];
    if (headline < document->block_count) {
        struct span text = document_get_block_text(document, &document->blocks[headline]);
        for (size_t i = 0; i < G_N_ELEMENTS(titles) && titles[i] && !span_equals(text, site_name ? site_name : "");
             i++) {
            const char *match = memmem(titles[i], strlen(titles[i]), text.start, text.length);
            if (!*title ||
                (match ? match == titles[i] || 2 * text.length > strlen(titles[i]) : shares_words(titles[i], text)))
                return copy_line(text, TITLE_MAX_BYTES);
        }
    }
    return copy_line(remove_site_name(title, site_name), TITLE_MAX_BYTES);
}

/* The first object, in a list or a graph, whose `key` is `value`; or that has `key` at all if `value` is nullptr. */
static const json_t *find_json_object(const json_t *json, const char *key, const char *value)
{
    if (!json)
        return nullptr;
    if (json_object_get(json, key) &&
        (value ? !g_strcmp0(json_get_string(json, key), value) && json_object_size(json) > 1 : true))
        return json;
    const json_t *found = nullptr;
    for (size_t i = 0; i < json_array_size(json) && !found; i++)
        found = find_json_object(json_array_get(json, i), key, value);
    if (!found)
        found = find_json_object(json_object_get(json, "@graph"), key, value);
    return found ? found : find_json_object(json_object_get(json, "mainEntity"), key, value);
}

static void append_author_name(GString *names, const json_t *root, const json_t *author)
{
    const char *name = json_is_string(author) ? json_string_value(author) : json_get_string(author, "name");
    if (!name && json_get_string(author, "@id"))
        name = json_get_string(find_json_object(root, "@id", json_get_string(author, "@id")), "name");
    if (name && *name && !strstr(name, "://"))
        html_decode_attribute(span_from_string(name), g_string_append(names, names->len ? ", " : ""));
}

static char *find_json_ld_author(const struct document *document)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    ARRAY_FOREACH (struct span, script, document->json_ld) {
        if (names->len || script->length > JSON_LD_MAX_BYTES || !memmem(script->start, script->length, "\"author\"", 8))
            continue;
        g_autoptr(json_t) root = json_loadb(script->start, script->length, JSON_DISABLE_EOF_CHECK, nullptr);
        const json_t *author = json_object_get(find_json_object(root, "author", nullptr), "author");
        append_author_name(names, root, author);
        for (size_t i = 0; i < MIN(json_array_size(author), MAX_AUTHORS); i++)
            append_author_name(names, root, json_array_get(author, i));
    }
    return copy_line((struct span){names->str, names->len}, AUTHOR_MAX_BYTES);
}

static bool is_byline(const struct element *element)
{
    return span_equals(element->role, "author") || span_contains(element->class_name, "author") ||
           span_contains(element->class_name, "byline") || span_contains(element->class_name, "username");
}

/* The name in "By Ann Lee | 3 May", without what precedes and follows it. */
static char *read_byline(struct span text, bool needs_prefix)
{
    static const char *const prefixes[] = {"by ",      "by\n", "by: ", "written by ", "posted by ",
                                           "author: ", "von ", "par ", "por "};
    static const char *const separators[] = {"\n", " | ", " on ", " · ", " • ", " - ", " – ", " — ", " / "};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (text.length > length && !g_ascii_strncasecmp(text.start, prefixes[i], length)) {
            text = (struct span){text.start + length, text.length - length};
            needs_prefix = !g_ascii_isupper(*text.start);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        const char *separator = memmem(text.start, text.length, separators[i], strlen(separators[i]));
        text.length = separator ? (size_t)(separator - text.start) : text.length;
    }
    bool is_label = text.length < 3 || span_contains(text, "author") || span_contains(text, " by") ||
                    *text.start == ',' || memchr(text.start, ':', text.length);
    return needs_prefix || is_label ? nullptr : copy_line(text, AUTHOR_MAX_BYTES);
}

static char *find_visible_author(const struct document *document, uint32_t headline)
{
    uint32_t first_block = headline < document->block_count ? headline - MIN(headline, 3) : 0;
    char *author = nullptr;
    for (uint32_t i = 0; i < document->element_count && !author; i++) {
        const struct element *element = &document->elements[i];
        struct span text = {document->text->str + element->start, element->end - element->start};
        if (element->first_block >= first_block && element->first_block < first_block + 40 &&
            text.length <= BYLINE_MAX_BYTES && element->end_block - element->first_block == 1 && is_byline(element))
            author = read_byline(text, false);
    }
    for (uint32_t i = 0; i < document->anchor_count && !author; i++) {
        const struct anchor *anchor = &document->anchors[i];
        if (anchor->block >= first_block && anchor->block < first_block + 20 &&
            anchor->context != ANCHOR_IN_NAVIGATION && anchor->end - anchor->start <= BYLINE_MAX_BYTES &&
            (strstr(anchor->href, "/author") || strstr(anchor->href, "/user")))
            author =
                read_byline((struct span){document->text->str + anchor->start, anchor->end - anchor->start}, false);
    }
    for (uint32_t i = first_block; i < MIN(first_block + 12, document->block_count) && !author; i++)
        if (document->blocks[i].end - document->blocks[i].start <= BYLINE_MAX_BYTES)
            author = read_byline(document_get_block_text(document, &document->blocks[i]), true);
    return author;
}

char *metadata_find_author(const struct document *document, uint32_t headline)
{
    static const char *const names[] = {"author", "article:author", "citation_author", "dc.creator", "parsely-author"};
    char *author = find_json_ld_author(document);
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !author; i++) {
        const char *value = document_find_meta(document, names[i]);
        author = value && !strstr(value, "://") ? read_byline(span_from_string(value), false) : nullptr;
    }
    return author ? author : find_visible_author(document, headline);
}

static const char *detect_language(const char *text, size_t length, size_t sample_bytes, bool *is_reliable)
{
    /* The middle of a text has fewer names and headings than its start. */
    const char *sample = text + (length - MIN(length, sample_bytes)) / 3;
    while ((*sample & 0xc0) == 0x80)
        sample++;
    /* CLD2 reads a few bytes past the end of its input. */
    char padded[DETECTION_MAX_BYTES + 8] = {};
    length = text_get_prefix_length(sample, sample_bytes);

    const char *code =
        cld2_get_language_code(cld2_detect_language(memcpy(padded, sample, length), (int)length, true, is_reliable));
    if (!strcmp(code, "un"))
        return nullptr;
    /* CLD2 uses two withdrawn codes. */
    return !strcmp(code, "iw") ? "he" : !strcmp(code, "jw") ? "jv" : code;
}

static bool is_same_language(const char *first, const char *second)
{
    return first && second && strcspn(first, "-_") == strcspn(second, "-_") &&
           !g_ascii_strncasecmp(first, second, strcspn(first, "-_"));
}

char *metadata_detect_language(const char *text, const char *declared_language)
{
    size_t length = strlen(text);
    /* A small sample is enough to confirm the declaration. */
    bool needs_detection =
        length >= DETECTION_MIN_BYTES &&
        !(declared_language &&
          is_same_language(declared_language, detect_language(text, length, CONFIRMATION_BYTES, &(bool){})));
    bool is_reliable = false;
    const char *code = needs_detection ? detect_language(text, length, DETECTION_MAX_BYTES, &is_reliable) : nullptr;
    return copy_line(
        span_from_string(!is_reliable || !code || is_same_language(code, declared_language) ? declared_language : code),
        LANGUAGE_MAX_BYTES);
}
