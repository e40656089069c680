#include "source/website/boilerplate.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "extract/page.h"
#include "source/website/session.h"
#include "source/website/string_table.h"

constexpr char STATE_BOILERPLATE[] = "boilerplate ";
constexpr size_t COUNTER_COUNT = 1 << 16;
/* A paragraph is boilerplate once it is on this many pages, and on a third of the site's pages so far. */
constexpr uint32_t MIN_PAGE_COUNT = 4;
/* A page loses nothing if less than this share of its text would remain: it is then mostly a copy of other pages. */
constexpr double MIN_REMAINING_SHARE = 0.15;

struct paragraph_counter {
    uint64_t hash; /* of the site and the text */
    uint32_t page_count;
    uint32_t last_page; /* its number within the site */
    bool is_boilerplate;
};

struct boilerplate_filter {
    struct string_table *site_page_counts; /* uint32_t */
    struct paragraph_counter counters[COUNTER_COUNT];
};

struct boilerplate_filter *boilerplate_filter_new(void)
{
    struct boilerplate_filter *filter = g_new0(struct boilerplate_filter, 1);
    filter->site_page_counts = string_table_new(sizeof(uint32_t), nullptr);
    return filter;
}

void boilerplate_filter_free(struct boilerplate_filter *filter)
{
    string_table_free(filter->site_page_counts);
    g_free(filter);
}

void boilerplate_filter_restore_state(struct boilerplate_filter *filter, const char *key)
{
    if (!g_str_has_prefix(key, STATE_BOILERPLATE))
        return;
    uint64_t hash = g_ascii_strtoull(key + strlen(STATE_BOILERPLATE), nullptr, 16);
    filter->counters[hash % COUNTER_COUNT] = (struct paragraph_counter){hash, MIN_PAGE_COUNT, 0, true};
}

/* A paragraph that collides with a more frequent one only decrements that one's count. */
static void count_paragraph(struct boilerplate_filter *filter, uint64_t hash, uint32_t page,
                            struct parse_result *result)
{
    struct paragraph_counter *counter = &filter->counters[hash % COUNTER_COUNT];
    if (counter->hash != hash) {
        if (counter->is_boilerplate)
            return;
        if (counter->page_count > 1) {
            counter->page_count--;
            return;
        }
        *counter = (struct paragraph_counter){hash};
    }
    counter->page_count += counter->last_page != page;
    counter->last_page = page;
    if (!counter->is_boilerplate && counter->page_count >= MIN_PAGE_COUNT && 3 * counter->page_count >= page) {
        counter->is_boilerplate = true;
        g_autofree char *name = g_strdup_printf("%" PRIx64, hash);
        website_store_state(result, STATE_BOILERPLATE, name, "");
    }
}

/* The ranges may come from a worker, so they are checked: in order, and at line breaks. */
static bool is_valid_range(struct span text, uint32_t previous_end, uint32_t start, uint32_t end)
{
    return previous_end <= start && start < end && end <= text.length && (!start || text.start[start] == '\n') &&
           (end == text.length || text.start[end] == '\n');
}

static const char *remove_paragraphs(const char *text, const struct paragraph *paragraphs, size_t count,
                                     bool is_markdown, struct parse_result *result)
{
    g_autoptr(GString) remainder = g_string_new(nullptr);
    uint32_t offset = 0;
    for (const struct paragraph *paragraph = paragraphs; paragraph < paragraphs + count; paragraph++) {
        g_string_append_len(remainder, text + offset,
                            (is_markdown ? paragraph->markdown_start : paragraph->text_start) - offset);
        offset = is_markdown ? paragraph->markdown_end : paragraph->text_end;
    }
    g_string_append(remainder, text + offset);
    return parse_result_copy_string(result, remainder->str + strspn(remainder->str, "\n"));
}

void boilerplate_filter_apply(struct boilerplate_filter *filter, struct record *record, const char *encoded_paragraphs,
                              bool is_new_page, struct parse_result *result)
{
    if (!encoded_paragraphs || !record->text || !record->markdown)
        return;
    size_t site_length, size, removed_count = 0, removed_bytes = 0;
    const char *site = url_get_site(record->id, &site_length);
    uint32_t page = *(uint32_t *)string_table_ensure(filter->site_page_counts, site, site_length) += is_new_page;
    uint64_t site_hash = XXH3_64bits(site, site_length);
    struct span text = span_from_string(record->text), markdown = span_from_string(record->markdown);
    g_autofree struct paragraph *paragraphs = (struct paragraph *)g_base64_decode(encoded_paragraphs, &size);
    struct paragraph paragraph = {};
    for (size_t i = 0; i < size / sizeof paragraph; i++) {
        if (!is_valid_range(text, paragraph.text_end, paragraphs[i].text_start, paragraphs[i].text_end) ||
            !is_valid_range(markdown, paragraph.markdown_end, paragraphs[i].markdown_start, paragraphs[i].markdown_end))
            return;
        paragraph = paragraphs[i];
        uint32_t start = paragraph.text_start + (paragraph.text_start > 0);
        uint64_t hash = XXH3_64bits(text.start + start, paragraph.text_end - start) ^ site_hash;
        const struct paragraph_counter *counter = &filter->counters[hash % COUNTER_COUNT];
        if (is_new_page)
            count_paragraph(filter, hash, page, result);
        if (counter->hash == hash && counter->is_boilerplate) {
            paragraphs[removed_count++] = paragraph;
            removed_bytes += paragraph.text_end - paragraph.text_start;
        }
    }
    if (!removed_count || (double)removed_bytes > (1 - MIN_REMAINING_SHARE) * (double)text.length)
        return;
    record->text = remove_paragraphs(text.start, paragraphs, removed_count, false, result);
    record->markdown = remove_paragraphs(markdown.start, paragraphs, removed_count, true, result);
    record->word_counts = nullptr;
}
