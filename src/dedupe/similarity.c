#include "dedupe/similarity.h"

#include "format/scan.h"

constexpr size_t TITLE_MAX_WORDS = FINGERPRINT_TITLE_BYTES / 2;
/* A range that starts below this page is often numbered within the article. */
constexpr uint32_t COMPARABLE_PAGE_MIN = 10;
/* From this number on, a page is often an article number. */
constexpr uint32_t ARTICLE_NUMBER_MIN = 30'000;

struct word {
    const char *start;
    size_t length;
};

static enum agreement compare_numbers(uint64_t a, uint64_t b)
{
    return !a || !b ? FIELD_UNKNOWN : a == b ? FIELD_SAME : FIELD_DIFFERENT;
}

static size_t split_words(const char *text, struct word *words)
{
    size_t count = 0;
    for (const char *end; *text; text = end + (*end == ' ')) {
        end = strchrnul(text, ' ');
        words[count++] = (struct word){text, end - text};
    }
    return count;
}

/* Equal, or one edit apart. The first two letters must agree: "atypical" is no misspelling of "typical", nor "macro"
 * of "micro". Neither is a word that has a digit or a sign. */
static bool is_same_word(struct word a, struct word b)
{
    size_t shorter = MIN(a.length, b.length), longer = MAX(a.length, b.length), prefix = 0, suffix = 0;
    if (*a.start != *b.start || longer - shorter > 1)
        return false;
    while (prefix < shorter && a.start[prefix] == b.start[prefix])
        prefix++;
    if (prefix == longer)
        return true;
    while (prefix + suffix < shorter && a.start[a.length - 1 - suffix] == b.start[b.length - 1 - suffix])
        suffix++;
    return longer >= 5 && prefix >= 2 && prefix + suffix + 1 == longer && strspn(a.start, G_CSET_a_2_z) == a.length &&
           strspn(b.start, G_CSET_a_2_z) == b.length;
}

/* The length of the longest common subsequence. */
static size_t count_common_words(const struct word *a, size_t a_count, const struct word *b, size_t b_count)
{
    uint8_t lengths[TITLE_MAX_WORDS + 1] = {};
    for (size_t i = 0; i < a_count; i++) {
        uint8_t diagonal = 0;
        for (size_t j = 0; j < b_count; j++) {
            uint8_t above = lengths[j + 1];
            lengths[j + 1] = is_same_word(a[i], b[j]) ? diagonal + 1 : MAX(above, lengths[j]);
            diagonal = above;
        }
    }
    return lengths[b_count];
}

/* A hash of the title's digits, plus signs, single letters, Roman numerals and negations. */
static uint32_t hash_distinguishing_marks(const struct word *words, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_mark = (words[i].length == 1 && *words[i].start != 'a') ||
                       word_list_contains(" ii iii iv vi vii viii ix non not ", words[i].start, words[i].length);
        for (size_t j = 0; j < words[i].length; j++)
            if (is_mark || g_ascii_isdigit(words[i].start[j]) || words[i].start[j] == '+')
                hash = hash * 31 + (unsigned char)words[i].start[j];
    }
    return hash;
}

static void compare_titles(const char *a, const char *b, struct similarity *similarity)
{
    if (!*a || !*b)
        return;
    /* Spaces are ignored, since databases disagree on hyphens and on the markup of subscripts. */
    const char *a_rest = a, *b_rest = b;
    while (*(a_rest += *a_rest == ' ') == *(b_rest += *b_rest == ' ') && *a_rest)
        a_rest++, b_rest++;
    if (!*a_rest && !*b_rest) {
        similarity->title = TITLE_EQUAL;
        return;
    }
    struct word a_words[TITLE_MAX_WORDS], b_words[TITLE_MAX_WORDS];
    size_t a_count = split_words(a, a_words), b_count = split_words(b, b_words);
    size_t common = count_common_words(a_words, a_count, b_words, b_count), shorter = MIN(a_count, b_count);
    bool is_prefix = !*a_rest || !*b_rest;
    similarity->title = common == MAX(a_count, b_count)  ? TITLE_MISSPELLED
                        : common == shorter || is_prefix ? TITLE_CONTAINED
                        : common * 3 >= shorter * 2      ? TITLE_RELATED
                                                         : TITLE_DIFFERENT;
    /* A subtitle may add a number; a number that ends the title is a part number. */
    bool adds_subtitle = is_prefix && strlen(*a_rest ? a_rest : b_rest) > strlen(" part iii");
    similarity->is_title_numbered_differently =
        !adds_subtitle && hash_distinguishing_marks(a_words, a_count) != hash_distinguishing_marks(b_words, b_count);
}

/* Databases disagree on which word is the family name, so either family name may match any word of the other name. */
static bool is_same_author(const uint16_t *a, const uint16_t *b)
{
    for (size_t i = 0; i < FINGERPRINT_NAME_WORDS; i++)
        if (a[0] == b[i] || b[0] == a[i])
            return true;
    return false;
}

static enum agreement compare_authors(const struct fingerprint *a, const struct fingerprint *b)
{
    size_t shorter = MIN(a->author_count, b->author_count), common = 0;
    if (!shorter)
        return FIELD_UNKNOWN;
    for (size_t i = 0; i < a->author_count; i++) {
        size_t j = 0;
        while (j < b->author_count && !is_same_author(a->authors[i], b->authors[j]))
            j++;
        common += j < b->author_count;
    }
    bool is_first_same = is_same_author(a->authors[0], b->authors[0]);
    if (is_first_same ? common * 3 >= shorter * 2 - 1 : common >= 2 && common * 3 >= shorter * 2)
        return FIELD_SAME;
    return common * 2 >= shorter ? FIELD_UNKNOWN : FIELD_DIFFERENT;
}

static bool is_same_venue_word(const char *a, const char *b)
{
    for (size_t i = 0; i < FINGERPRINT_VENUE_LETTERS && a[i] && b[i]; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

/* "BMJ" and "British Medical Journal". */
static bool is_acronym(const struct fingerprint *acronym, const struct fingerprint *name)
{
    for (size_t i = 0; i < FINGERPRINT_VENUE_LETTERS; i++)
        if (!acronym->venue[0][i] || acronym->venue[0][i] != name->venue[i][0])
            return false;
    return true;
}

/* Same if the shorter name abbreviates the start of the longer one; different if most of its words are missing. */
static enum agreement compare_venues(const struct fingerprint *a, const struct fingerprint *b)
{
    const struct fingerprint *shorter = a->venue_word_count <= b->venue_word_count ? a : b;
    const struct fingerprint *longer = shorter == a ? b : a;
    size_t word_count = shorter->venue_word_count, aligned = 0, common = 0;
    if (!word_count)
        return FIELD_UNKNOWN;
    for (size_t i = 0; i < word_count; i++) {
        aligned += is_same_venue_word(shorter->venue[i], longer->venue[i]);
        size_t j = 0;
        while (j < longer->venue_word_count && !is_same_venue_word(shorter->venue[i], longer->venue[j]))
            j++;
        common += j < longer->venue_word_count;
    }
    if (aligned == word_count || is_acronym(a, b) || is_acronym(b, a))
        return FIELD_SAME;
    return common * 4 >= word_count * 3 ? FIELD_UNKNOWN : FIELD_DIFFERENT;
}

static enum agreement compare_pages(const struct fingerprint *a, const struct fingerprint *b)
{
    if (!a->first_page || !b->first_page)
        return FIELD_UNKNOWN;
    if (a->first_page == b->first_page && (a->page_letter == b->page_letter || !a->page_letter || !b->page_letter))
        return FIELD_SAME;
    bool is_same_numbering = a->page_letter == b->page_letter;
    if (!is_same_numbering && (a->page_letter == 's' || b->page_letter == 's'))
        return FIELD_DIFFERENT;
    bool is_disjoint = a->last_page < b->first_page || b->last_page < a->first_page;
    bool is_comparable = is_same_numbering && MIN(a->first_page, b->first_page) >= COMPARABLE_PAGE_MIN &&
                         (a->first_page < ARTICLE_NUMBER_MIN) == (b->first_page < ARTICLE_NUMBER_MIN);
    return is_disjoint && is_comparable ? FIELD_DIFFERENT : FIELD_UNKNOWN;
}

struct similarity similarity_compute(const struct fingerprint *a, const struct fingerprint *b)
{
    bool is_year_consecutive = a->year && b->year && abs(a->year - b->year) == 1;
    struct similarity similarity = {
        .doi = compare_numbers(a->doi_hash, b->doi_hash),
        .pmid = compare_numbers(a->pmid, b->pmid),
        .authors = compare_authors(a, b),
        .venue = compare_venues(a, b),
        .volume = compare_numbers(a->volume, b->volume),
        .issue = compare_numbers(a->issue, b->issue),
        .year = is_year_consecutive ? FIELD_UNKNOWN : compare_numbers(a->year, b->year),
        .pages = compare_pages(a, b),
        .is_year_consecutive = is_year_consecutive,
    };
    compare_titles(a->title, b->title, &similarity);
    return similarity;
}
