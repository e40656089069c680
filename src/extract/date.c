#include "extract/date.h"

#include "base/array.h"
#include "base/json.h"

constexpr int MIN_YEAR = 1980;
constexpr int MAX_YEAR = 2099;
constexpr size_t DATE_LINE_MAX_BYTES = 200;
constexpr uint32_t LABEL_MAX_BYTES = 16;
/* In blocks from the headline. */
constexpr uint32_t DATE_LINE_MAX_DISTANCE = 20;

/* English, German, French, Spanish, Italian, Portuguese and Dutch. A word matches if it starts one of these. */
static const char *const month_names[12] = {
    " january januar janvier enero gennaio janeiro januari",
    " february februar février febrero febbraio fevereiro februari",
    " march märz mars marzo março maart mrt",
    " april avril abril aprile",
    " may mai mayo maggio maio mei",
    " june juni juin junio giugno junho",
    " july juli juillet julio luglio julho",
    " august août agosto augustus",
    " september septembre septiembre settembre setembro",
    " october oktober octobre octubre ottobre outubro",
    " november novembre noviembre novembro",
    " december dezember décembre diciembre dicembre dezembro",
};

static const char *const published_names[] = {
    "article:published_time",
    "datePublished",
    "og:published_time",
    "og:article:published_time",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "parsely-pub-date",
    "sailthru.date",
    "publish-date",
    "publish_date",
    "publishdate",
    "published_time",
    "published_at",
    "pubdate",
    "article:published",
    "article.published",
    "publication_date",
    "dateCreated",
    "dcterms.created",
    "dc.date",
    "dcterms.date",
    "date",
    "CreationDate",
};

struct date_token {
    int number, digit_count; /* a month's name has no digits */
    char separator;          /* the character after it */
};

static int find_month(struct span word)
{
    char key[16] = " ";
    if (word.length < 3 || word.length > sizeof key - 2)
        return 0;
    for (size_t i = 0; i < word.length; i++)
        key[i + 1] = g_ascii_tolower(word.start[i]);
    for (int month = 0; month < 12; month++)
        if (strstr(month_names[month], key))
            return month + 1;
    return 0;
}

static bool is_day(struct date_token token)
{
    return token.digit_count == 1 || token.digit_count == 2;
}

static char *format_date(const struct date_token tokens[3], bool is_day_first)
{
    int year = tokens[2].number, month = tokens[0].number, day = tokens[1].number;
    bool is_numeric = is_day(tokens[1]) && tokens[0].separator == tokens[1].separator && tokens[0].separator != ' ' &&
                      tokens[0].separator != ':' && tokens[0].separator != ',';
    if (tokens[0].digit_count == 4 && is_day(tokens[2]) &&
        (is_numeric || tokens[0].separator & 0x80 || !tokens[1].digit_count)) {
        year = tokens[0].number;
        month = tokens[1].number;
        day = tokens[2].number;
    } else if (is_day(tokens[0]) &&
               (!tokens[1].digit_count ||
                (is_numeric && day <= 12 && (month > 12 || is_day_first || tokens[0].separator == '.')))) {
        month = tokens[1].number;
        day = tokens[0].number;
    } else if (!(is_day(tokens[0]) && is_numeric) && (tokens[0].digit_count || !is_day(tokens[1]))) {
        return nullptr;
    }
    if (year < MIN_YEAR || year > MAX_YEAR || !g_date_valid_dmy(day, month, year))
        return nullptr;
    return g_strdup_printf("%04d-%02d-%02d", year, month, day);
}

/* Skips ASCII letters and those of Latin-1. */
static const char *skip_letters(const char *cursor, const char *end)
{
    while (cursor < end && (g_ascii_isalpha(*cursor) || (*cursor == '\xc3' && cursor + 1 < end)))
        cursor += *cursor == '\xc3' ? 2 : 1;
    return cursor;
}

static bool has_year(struct span text)
{
    size_t digit_count = 0;
    for (size_t i = 0; i < text.length && digit_count < 4; i++)
        digit_count = g_ascii_isdigit(text.start[i]) ? digit_count + 1 : 0;
    return digit_count == 4;
}

char *date_find_in_text(struct span text, bool is_day_first)
{
    if (!has_year(text))
        return nullptr;
    struct date_token tokens[3] = {};
    for (const char *cursor = text.start, *end = cursor + text.length; cursor < end;) {
        const char *start = cursor;
        struct date_token token = {};
        for (; cursor < end && g_ascii_isdigit(*cursor); cursor++)
            token.number = token.digit_count++ < 4 ? 10 * token.number + *cursor - '0' : 0;
        if (!token.digit_count)
            cursor = skip_letters(cursor, end);
        struct span word = {start, cursor - start};
        cursor += cursor == start;
        /* Skips punctuation, and "th", "de" and "of" within a date. */
        if (!token.digit_count && word.length <= 2)
            continue;
        token.number = token.digit_count ? token.number : find_month(word);
        token.separator = cursor < end ? *cursor : '\0';
        memmove(tokens, tokens + 1, 2 * sizeof *tokens);
        tokens[2] = token;
        char *date = token.digit_count ? format_date(tokens, is_day_first) : nullptr;
        if (date)
            return date;
    }
    return nullptr;
}

struct search {
    const struct document *document;
    uint32_t headline;
    bool is_day_first;
};

static char *read_value(const struct search *search, struct span value)
{
    return date_find_in_text((struct span){value.start, MIN(value.length, DATE_LINE_MAX_BYTES)}, search->is_day_first);
}

static char *find_in_json_ld(const struct search *search, const char *quoted_key)
{
    ARRAY_FOREACH (struct span, script, search->document->json_ld) {
        const char *key = memmem(script->start, script->length, quoted_key, strlen(quoted_key));
        const char *value = key ? key + strlen(quoted_key) : "";
        value += strspn(value, " :\t\r\n");
        char *date = *value == '"' ? read_value(search, (struct span){value + 1, strcspn(value + 1, "\"")}) : nullptr;
        if (date)
            return date;
    }
    return nullptr;
}

static char *find_in_properties(const struct search *search, const char *const *names, size_t name_count)
{
    char *date = nullptr;
    for (size_t i = 0; i < name_count; i++)
        ARRAY_FOREACH (struct property, property, search->document->properties)
            if (span_equals(property->name, names[i]) && (date = read_value(search, property->value)))
                return date;
    return nullptr;
}

/* Any meta element whose name suggests a date, such as "ms.date" or "last-updated". */
static char *find_in_other_properties(const struct search *search, const char *name_part)
{
    char *date = nullptr;
    ARRAY_FOREACH (struct property, property, search->document->properties)
        if (property->tag == TAG_META && span_contains(property->name, name_part) &&
            (date = read_value(search, property->value)))
            break;
    return date;
}

static bool mentions_any(struct span text, const char *const *words)
{
    while (*words && !span_contains(text, *words))
        words++;
    return *words;
}

/* The date in a short line, or in a time element in it. */
static char *read_date_line(const struct search *search, uint32_t index, bool accepts_update)
{
    const struct document *document = search->document;
    const struct block *block = &document->blocks[index];
    struct span text = document_get_block_text(document, block);
    if (text.length > DATE_LINE_MAX_BYTES || index == search->headline ||
        document->elements[block->element].flags & (IN_FIGURE | IN_ASIDE))
        return nullptr;
    g_autofree char *date = read_value(search, text);
    ARRAY_FOREACH (struct property, property, document->properties)
        if (!date && property->tag == TAG_TIME && property->offset >= block->start && property->offset <= block->end)
            date = read_value(search, property->value);
    if (!date)
        return nullptr;
    /* A label may be a block of its own. */
    uint32_t start = index && block[-1].end - block[-1].start < LABEL_MAX_BYTES ? block[-1].start : block->start;
    struct span labelled_text = {document->text->str + start, block->end - start};
    if (mentions_any(labelled_text, STRING_LIST("joined", "registered", "member since")) ||
        (!accepts_update && !span_contains(text, "publi") &&
         mentions_any(labelled_text, STRING_LIST("updat", "modif", "edited", "review"))))
        return nullptr;
    return g_steal_pointer(&date);
}

/* After the headline, before it, or just before the first paragraph of the main content. */
static char *find_date_line(const struct search *search, bool accepts_update)
{
    const struct block *blocks = search->document->blocks;
    uint32_t first = 0;
    while (first < search->document->block_count &&
           !(blocks[first].is_main && blocks[first].end - blocks[first].start > 100))
        first++;
    uint32_t headline = search->headline, block_count = search->document->block_count;
    char *date = nullptr;
    for (uint32_t i = headline; i < MIN(headline + DATE_LINE_MAX_DISTANCE, block_count) && !date; i++)
        date = read_date_line(search, i, accepts_update);
    for (uint32_t i = 1; i <= MIN(headline, DATE_LINE_MAX_DISTANCE / 3) && headline < block_count && !date; i++)
        date = read_date_line(search, headline - i, accepts_update);
    for (uint32_t i = 1; i <= MIN(first, DATE_LINE_MAX_DISTANCE / 2) && !date; i++)
        date = read_date_line(search, first - i, accepts_update);
    return date;
}

/* The first time element, or the first short element whose class names a date, from the headline on. */
static char *find_in_markup(const struct search *search)
{
    const struct document *document = search->document;
    uint32_t offset = search->headline < document->block_count ? document->blocks[search->headline].start : 0;
    char *date = nullptr;
    ARRAY_FOREACH (struct property, property, document->properties)
        if (property->tag == TAG_TIME && property->offset >= offset && (date = read_value(search, property->value)))
            return date;
    for (uint32_t i = 0; i < document->element_count && !date; i++) {
        const struct element *element = &document->elements[i];
        struct span text = {document->text->str + element->start, element->end - element->start};
        if (element->start >= offset && text.length >= 8 && text.length <= 60 && !(element->flags & IN_NAVIGATION) &&
            has_year(text) &&
            (element->tag == TAG_TIME || span_contains(element->class_name, "date") ||
             span_contains(element->class_name, "publish")))
            date = read_value(search, text);
    }
    return date;
}

char *date_find_in_document(const struct document *document, uint32_t headline, const char *url)
{
    const char *language = document->language;
    struct search search = {document, headline,
                            language && *language && g_ascii_strcasecmp(language, "en") &&
                                g_ascii_strcasecmp(language, "en-US")};

    char *date;
    if ((date = find_in_json_ld(&search, "\"datePublished\"")) ||
        (date = find_in_properties(&search, published_names, G_N_ELEMENTS(published_names))) ||
        (date = find_date_line(&search, false)) || (date = find_in_json_ld(&search, "\"dateCreated\"")) ||
        (url && (date = read_value(&search, span_from_string(url)))) ||
        (date = find_in_other_properties(&search, "publish")) || (date = find_date_line(&search, true)) ||
        (date = find_in_markup(&search)) || (date = find_in_json_ld(&search, "\"dateModified\"")))
        return date;
    return (date = find_in_other_properties(&search, "date")) ? date : find_in_other_properties(&search, "modified");
}
