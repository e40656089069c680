#include "dedupe/rules.h"

#include "dedupe/similarity.h"

/* A title with this many specific words rarely belongs to two papers. */
constexpr int DISTINCTIVE_TITLE_WORDS = 4;
/* The same for two records that have nothing but their titles. */
constexpr int SELF_SUFFICIENT_TITLE_WORDS = 7;
/* Letters and their replies can share a title and a first page, but are shorter than this. */
constexpr uint32_t ARTICLE_MIN_PAGES = 5;

struct pair {
    const struct fingerprint *a, *b;
    struct similarity fields;
    int specific_word_count; /* of the less specific title */
    bool is_title_similar;
    bool is_kind_different;
};

/* Several abstracts by one group can share a page, and all of a supplement's abstracts can share its DOI. */
static bool may_be_abstract(const struct fingerprint *record)
{
    if (record->first_page && record->last_page - record->first_page >= 2)
        return false;
    return record->kind == PUBLICATION_ABSTRACT || record->is_in_supplement || record->first_page;
}

static bool has_same_page_range(const struct pair *pair)
{
    return pair->fields.pages == FIELD_SAME && pair->a->last_page == pair->b->last_page &&
           pair->a->last_page - pair->a->first_page >= 2;
}

static bool matches_by_identifier(const struct pair *pair)
{
    const struct similarity *fields = &pair->fields;
    if (fields->pmid == FIELD_SAME)
        return fields->title != TITLE_DIFFERENT || fields->authors == FIELD_SAME || fields->doi == FIELD_SAME;
    if (fields->doi != FIELD_SAME || fields->pmid == FIELD_DIFFERENT)
        return false;
    if (fields->title == TITLE_UNKNOWN)
        return fields->authors != FIELD_DIFFERENT;
    if (pair->is_title_similar && fields->authors != FIELD_DIFFERENT)
        return fields->pages != FIELD_DIFFERENT || pair->specific_word_count >= 2;
    if (fields->pages == FIELD_DIFFERENT)
        return false;
    if (fields->title == TITLE_EQUAL)
        return pair->specific_word_count >= 2;
    if (may_be_abstract(pair->a) || may_be_abstract(pair->b))
        return false;
    /* A translated title, or one that was revised after the article appeared online. */
    return has_same_page_range(pair) ? fields->authors != FIELD_DIFFERENT
                                     : fields->title >= TITLE_RELATED && !fields->is_title_numbered_differently &&
                                           fields->authors != FIELD_DIFFERENT;
}

static bool matches_by_pages(const struct pair *pair)
{
    const struct similarity *fields = &pair->fields;
    bool is_same_volume = fields->volume == FIELD_SAME;
    bool is_same_venue = fields->venue == FIELD_SAME;
    if (fields->pages != FIELD_SAME || fields->volume == FIELD_DIFFERENT)
        return false;
    /* Without a volume, an equal page number means little if it is 1 or if the year or venue differs. */
    if (!is_same_volume &&
        (pair->a->first_page == 1 || fields->year == FIELD_DIFFERENT || fields->venue == FIELD_DIFFERENT))
        return false;
    /* Aggregators such as JSTOR register a second DOI. */
    if (fields->doi == FIELD_DIFFERENT)
        return fields->title == TITLE_EQUAL && pair->specific_word_count >= DISTINCTIVE_TITLE_WORDS &&
               fields->authors == FIELD_SAME && fields->year == FIELD_SAME && is_same_volume && is_same_venue &&
               fields->issue != FIELD_DIFFERENT;
    if (pair->specific_word_count < 2 && fields->title != TITLE_UNKNOWN)
        return pair->is_title_similar && is_same_volume && fields->venue != FIELD_DIFFERENT &&
               fields->issue != FIELD_DIFFERENT && fields->authors != FIELD_DIFFERENT &&
               (fields->authors == FIELD_SAME ? fields->issue == FIELD_SAME || pair->a->first_page >= 10
                                              : fields->issue == FIELD_SAME && is_same_venue);
    if (pair->is_title_similar && fields->authors != FIELD_DIFFERENT && pair->a->is_notice == pair->b->is_notice)
        return fields->title != TITLE_CONTAINED || pair->a->first_page > 1 || fields->authors == FIELD_SAME;
    /* A misspelled author. */
    if (fields->title == TITLE_EQUAL && pair->specific_word_count >= DISTINCTIVE_TITLE_WORDS && is_same_volume &&
        is_same_venue && fields->issue != FIELD_DIFFERENT &&
        MAX(pair->a->last_page, pair->b->last_page) - pair->a->first_page + 1 >= ARTICLE_MIN_PAGES)
        return true;
    if (!has_same_page_range(pair) || fields->issue == FIELD_DIFFERENT || fields->year == FIELD_DIFFERENT)
        return false;
    /* One database lists a study group as the author, another its members. */
    if (fields->authors != FIELD_SAME)
        return pair->is_title_similar && is_same_volume && fields->venue != FIELD_DIFFERENT;
    if (pair->a->first_page == 1 && fields->issue != FIELD_SAME)
        return false;
    return fields->title >= TITLE_RELATED ||
           (is_same_volume && fields->venue != FIELD_DIFFERENT && pair->a->first_page > 1);
}

static bool names_publication(const struct fingerprint *record)
{
    return record->venue_word_count || record->volume || record->doi_hash;
}

static bool has_only_title_and_year(const struct fingerprint *record)
{
    return !names_publication(record) && !record->author_count && !record->pmid;
}

static bool matches_by_title(const struct pair *pair)
{
    const struct similarity *fields = &pair->fields;
    bool is_same_volume = fields->volume == FIELD_SAME && fields->venue != FIELD_DIFFERENT;
    bool is_same_issue = is_same_volume && fields->issue == FIELD_SAME;
    bool has_same_authors = fields->authors == FIELD_SAME;
    if (!pair->is_title_similar || pair->a->is_notice != pair->b->is_notice || fields->doi == FIELD_DIFFERENT ||
        fields->volume == FIELD_DIFFERENT || fields->issue == FIELD_DIFFERENT || fields->year == FIELD_DIFFERENT ||
        fields->pages == FIELD_DIFFERENT || fields->authors == FIELD_DIFFERENT)
        return false;
    /* Journals have translated and former names. */
    if (fields->venue == FIELD_DIFFERENT && !(fields->volume == FIELD_SAME && fields->year == FIELD_SAME))
        return false;
    /* A conference abstract often precedes the article of the same title. */
    if ((pair->a->kind == PUBLICATION_ABSTRACT) != (pair->b->kind == PUBLICATION_ABSTRACT) && !is_same_volume &&
        fields->venue != FIELD_SAME)
        return false;
    if (pair->specific_word_count < 2)
        return fields->title == TITLE_EQUAL && has_same_authors && is_same_issue &&
               (fields->pages == FIELD_SAME || !pair->a->first_page || !pair->b->first_page);
    if (fields->title == TITLE_CONTAINED)
        return has_same_authors && is_same_volume && pair->specific_word_count >= DISTINCTIVE_TITLE_WORDS;
    /* A record that has only a title and a year, such as a prior label, can offer no further evidence. */
    if (fields->title == TITLE_EQUAL && pair->a->year && pair->b->year && pair->a->long_word_count >= 3 &&
        (has_only_title_and_year(pair->a) || has_only_title_and_year(pair->b)))
        return true;
    if (fields->is_year_consecutive && fields->volume != FIELD_SAME && fields->venue != FIELD_SAME &&
        names_publication(pair->a) && names_publication(pair->b))
        return false;
    if (fields->is_year_consecutive && has_same_authors)
        return fields->volume == FIELD_SAME || fields->venue == FIELD_SAME ||
               names_publication(pair->a) == names_publication(pair->b);
    if (pair->a->author_count && pair->b->author_count && !has_same_authors && !is_same_volume)
        return false;
    if (has_only_title_and_year(pair->a) && has_only_title_and_year(pair->b) && !pair->a->year && !pair->b->year)
        return fields->title == TITLE_EQUAL && pair->specific_word_count >= SELF_SUFFICIENT_TITLE_WORDS;
    int support = has_same_authors + (fields->year == FIELD_SAME) + is_same_volume;
    return pair->specific_word_count + support >= DISTINCTIVE_TITLE_WORDS &&
           (has_same_authors || fields->title == TITLE_EQUAL);
}

static bool is_possible_match(const struct pair *pair)
{
    const struct similarity *fields = &pair->fields;
    if (fields->pmid == FIELD_SAME)
        return true;
    if (fields->doi == FIELD_SAME)
        return fields->title != TITLE_DIFFERENT || fields->authors == FIELD_SAME;
    if (fields->authors == FIELD_DIFFERENT || pair->specific_word_count < 2 ||
        (fields->year == FIELD_DIFFERENT && abs(pair->a->year - pair->b->year) > 3))
        return false;
    if (fields->title >= TITLE_MISSPELLED)
        return true;
    /* With two identifiers, only another version of the study is worth a decision. */
    if ((fields->doi == FIELD_DIFFERENT || fields->pmid == FIELD_DIFFERENT) && !pair->is_kind_different &&
        pair->a->is_notice == pair->b->is_notice && (fields->venue != FIELD_DIFFERENT || !pair->is_title_similar))
        return false;
    if (fields->authors != FIELD_SAME || fields->title < TITLE_RELATED)
        return false;
    return pair->is_title_similar || pair->is_kind_different ||
           (fields->pages == FIELD_SAME && fields->volume != FIELD_DIFFERENT);
}

static bool has_conflicting_field(const struct pair *pair)
{
    const struct similarity *fields = &pair->fields;
    return pair->is_kind_different || fields->doi == FIELD_DIFFERENT || fields->pmid == FIELD_DIFFERENT ||
           fields->authors == FIELD_DIFFERENT || fields->volume == FIELD_DIFFERENT ||
           fields->issue == FIELD_DIFFERENT || fields->year == FIELD_DIFFERENT || fields->pages == FIELD_DIFFERENT ||
           fields->venue == FIELD_DIFFERENT ||
           (fields->title != TITLE_UNKNOWN && !pair->is_title_similar && fields->authors != FIELD_SAME) ||
           (fields->title != TITLE_UNKNOWN && !pair->is_title_similar && !has_same_page_range(pair) &&
            fields->doi == FIELD_SAME);
}

/* Most databases type a conference abstract as an article, so that difference does not count. */
static enum publication_kind get_comparable_kind(const struct fingerprint *record)
{
    return record->kind == PUBLICATION_ABSTRACT ? PUBLICATION_REGULAR : record->kind;
}

struct pair_result rules_evaluate_pair(const struct fingerprint *a, const struct fingerprint *b)
{
    struct pair pair = {a, b, similarity_compute(a, b), MIN(a->specific_word_count, b->specific_word_count)};
    pair.is_title_similar = pair.fields.title >= TITLE_CONTAINED && !pair.fields.is_title_numbered_differently;
    pair.is_kind_different = a->kind && b->kind && get_comparable_kind(a) != get_comparable_kind(b);
    if (matches_by_identifier(&pair))
        return (struct pair_result){MATCH_BY_IDENTIFIER};
    if (pair.fields.pmid != FIELD_DIFFERENT && matches_by_pages(&pair))
        return (struct pair_result){MATCH_BY_PAGES};
    if (pair.fields.pmid != FIELD_DIFFERENT && !pair.is_kind_different && matches_by_title(&pair))
        return (struct pair_result){MATCH_BY_TITLE};
    return (struct pair_result){is_possible_match(&pair) ? MATCH_POSSIBLE : MATCH_NONE, has_conflicting_field(&pair)};
}
