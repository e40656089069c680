#include "dedupe/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/json.h"
#include "format/author.h"
#include "format/doi.h"
#include "format/reference_type.h"
#include "format/scan.h"

constexpr size_t NUMBER_BYTES = 32;
constexpr size_t NAME_BYTES = 120;
/* What one input character can add to a buffer: a space, a Greek letter's name and the terminator. */
constexpr size_t CHARACTER_MAX_BYTES = 16;

/* A string or number attribute as text, or "". `buffer` holds the digits of a number. */
static const char *get_attribute(const json_t *attrs, const char *key, char buffer[static NUMBER_BYTES])
{
    const json_t *value = json_object_get(attrs, key);
    if (!json_is_number(value))
        return json_is_string(value) ? json_string_value(value) : "";
    snprintf(buffer, NUMBER_BYTES, "%lld", (long long)CLAMP(json_number_value(value), 0, UINT32_MAX));
    return buffer;
}

/* Writes a non-ASCII character in lower case and without accents. Returns the byte count, 0 for a word separator. */
static size_t fold_character(gunichar character, char *output)
{
    static const char *const GREEK[] = {"alpha",   "beta", "gamma", "delta",  "epsilon", "zeta", "eta",
                                        "theta",   "iota", "kappa", "lambda", "mu",      "nu",   "xi",
                                        "omicron", "pi",   "rho",   "sigma",  "sigma",   "tau",  "upsilon",
                                        "phi",     "chi",  "psi",   "omega"};
    static const struct {
        gunichar character;
        const char *spelling;
    } LETTERS[] = {{U'ß', "ss"}, {U'æ', "ae"}, {U'œ', "oe"}, {U'ø', "o"},  {U'ł', "l"}, {U'đ', "d"},
                   {U'ı', "i"},  {U'ﬁ', "fi"}, {U'ﬂ', "fl"}, {U'ﬀ', "ff"}, {U'⁺', "+"}};
    for (size_t i = 0; i < G_N_ELEMENTS(LETTERS); i++)
        if (g_unichar_tolower(character) == LETTERS[i].character)
            return stpcpy(output, LETTERS[i].spelling) - output;
    if (!g_unichar_isalnum(character))
        return 0;
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    size_t part_count = g_unichar_fully_decompose(character, TRUE, parts, G_N_ELEMENTS(parts));
    /* A Hangul syllable decomposes into letters, not into a letter and accents. */
    gunichar base = g_unichar_tolower(part_count == 1 || g_unichar_ismark(parts[1]) ? parts[0] : character);
    if (base >= U'α' && base <= U'ω')
        return stpcpy(output, GREEK[base - U'α']) - output;
    return g_unichar_to_utf8(base, output);
}

/* The length of the markup at `text` ("<i>", "</sub>", "&amp;"), or 0. */
static size_t measure_markup(const char *text)
{
    size_t start = 1 + (text[1] == '/' || text[1] == '#'), end = start;
    while (end < start + 8 && g_ascii_isalnum(text[end]))
        end++;
    return end > start && text[end] == (*text == '<' ? '>' : ';') ? end + 1 : 0;
}

static bool is_ignored_word(const char *word, size_t length, bool is_first)
{
    return length == 1   ? is_first && *word == 'a'
           : length == 2 ? memcmp(word, "of", 2) == 0 || memcmp(word, "an", 2) == 0
                         : length == 3 && (memcmp(word, "the", 3) == 0 || memcmp(word, "and", 3) == 0);
}

/* Writes the words of text[0..end) to `output`, folded and separated by single spaces. A plus sign is part of a word,
 * so that "CD4+" differs from "CD4-". */
static size_t normalize_words(const char *text, const char *end, char *output, size_t capacity, bool drops_stop_words)
{
    size_t length = 0, word_start = 0;
    for (const char *cursor = text;;) {
        bool is_end = cursor >= end || length + CHARACTER_MAX_BYTES > capacity;
        size_t byte_count = 0, markup_length = 0;
        if (is_end) {
        } else if (g_ascii_isalnum(*cursor) || *cursor == '+') {
            output[length++] = (char)(*cursor++ | 0x20); /* digits and '+' have that bit already */
            continue;
        } else if ((unsigned char)*cursor >= 0x80) {
            gunichar character = g_utf8_get_char(cursor);
            cursor = g_utf8_next_char(cursor);
            length += byte_count = fold_character(character, output + length);
            if (byte_count || g_unichar_ismark(character) || character == U'’')
                continue;
        } else if ((*cursor == '<' || *cursor == '&') && (markup_length = measure_markup(cursor))) {
            cursor += markup_length;
            if (cursor[-1] == '>')
                continue;
        } else {
            cursor++;
            /* Some databases write a question mark for each accented letter. */
            if (cursor[-1] == '\'' || (cursor[-1] == '?' && g_ascii_islower(*cursor)))
                continue;
        }
        if (drops_stop_words && is_ignored_word(output + word_start, length - word_start, word_start == 0))
            length = word_start;
        if (length > word_start)
            output[length++] = ' ';
        word_start = length;
        if (is_end)
            break;
    }
    length -= length > 0;
    output[length] = '\0';
    return length;
}

/* Databases append notes in square brackets: "[Review] [43 refs]", "[Erratum appears in ...]", the original title.
 * Returns where they start. */
static const char *find_title_end(const char *title)
{
    const char *notes = nullptr, *cursor = title;
    if (!strchr(title, '['))
        return title + strlen(title);
    for (int depth = 0; *cursor; cursor++) {
        if (*cursor == '[' && !depth++ && !notes && cursor > title && strchr(" .", cursor[-1]))
            notes = cursor;
        else if (*cursor == ']' && depth)
            depth--;
        else if (!depth && *cursor != ' ' && *cursor != '.')
            notes = nullptr;
    }
    return notes ? notes : cursor;
}

static void classify_title_words(struct fingerprint *fingerprint)
{
    static const char NOTICE_WORDS[] = " addendum comment commentary comments correction corrections corrigendum errata"
                                       " erratum re rejoinder replies reply respond responds retraction ";
    static const char GENERIC_WORDS[] =
        " abstract abstracts acknowledgements acknowledgments announcement announcements annual author authors "
        "available"
        " back board book books brief call case chief conference contents correspondence cover discussion editor"
        " editorial editorials editors foreword from front guest index introduction issue letter letters matter meeting"
        " message news note notes oral papers poster posters preface presentations proceedings report response review"
        " reviews section session special table this title untitled welcome with ";
    size_t index = 0;
    for (const char *word = fingerprint->title, *end; *word; word = end + (*end == ' '), index++) {
        end = strchrnul(word, ' ');
        bool is_at_edge = index < 2 || !*end;
        fingerprint->long_word_count += end - word > 3;
        if (!is_at_edge && fingerprint->specific_word_count > 8)
            continue;
        if (is_at_edge && word_list_contains(NOTICE_WORDS, word, end - word))
            fingerprint->is_notice = true;
        else if ((unsigned char)*word >=
                 0xe3) /* Chinese and Japanese have about two characters a word, and no spaces */
            fingerprint->specific_word_count += (end - word) / 6;
        else if (end - word > 3 || g_ascii_isdigit(end[-1]) || (end - word == 3 && memcmp(word, "for", 3) != 0))
            fingerprint->specific_word_count += !word_list_contains(GENERIC_WORDS, word, end - word);
    }
}

/* Long names are hashed without their vowels, since databases write Müller as Muller, Mueller and Mller. */
static uint16_t hash_name_word(const char *word, size_t length)
{
    char consonants[NAME_BYTES];
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        if (word[i] != 'a' && word[i] != 'e' && word[i] != 'i' && word[i] != 'o' && word[i] != 'u')
            consonants[count++] = word[i];
    uint16_t hash = count >= 4 ? XXH3_64bits(consonants, count) : XXH3_64bits(word, length);
    return MAX(hash, 1);
}

/* The end of the name without its trailing initials, as in "Schoenfeld JD". */
static const char *find_initials(const char *name, const char *end)
{
    const char *start = end;
    while (start > name && (g_ascii_isupper(start[-1]) || start[-1] == '.'))
        start--;
    return start > name + 1 && end - start <= 4 && start[-1] == ' ' && g_ascii_islower(start[-2]) ? start : end;
}

/* Appends the hashes of the words, last word first, without initials and particles. */
static size_t add_name_words(uint16_t *hashes, size_t count, const char *name, const char *end)
{
    char words[NAME_BYTES];
    size_t word_end = normalize_words(name, end, words, sizeof words, false);
    while (word_end > 0 && count < FINGERPRINT_NAME_WORDS) {
        const char *space = memrchr(words, ' ', word_end), *word = space ? space + 1 : words;
        size_t length = words + word_end - word;
        bool is_only_word = !space && !count;
        if (length > 1 && (is_only_word || !(author_is_particle(word, length) || author_is_suffix(word, length))))
            hashes[count++] = hash_name_word(word, length);
        word_end = space ? space - words : 0;
    }
    return count;
}

static void add_author(struct fingerprint *fingerprint, const char *name, size_t length)
{
    if (fingerprint->author_count == FINGERPRINT_MAX_AUTHORS ||
        word_list_contains(" anonymous [anonymous] anon anon. unknown others ", name, length))
        return;
    uint16_t *hashes = fingerprint->authors[fingerprint->author_count];
    const char *comma = memchr(name, ',', length), *end = name + length;
    size_t count = add_name_words(hashes, 0, name, find_initials(name, comma ? comma : end));
    if (comma && end - comma > 3 && (g_ascii_islower(comma[3]) || !count))
        count = add_name_words(hashes, count, comma, end);
    fingerprint->author_count += count > 0;
}

static void read_authors(struct fingerprint *fingerprint, const json_t *authors)
{
    for (const char *name = json_string_value(authors); name && *(name += strspn(name, "; |"));) {
        size_t length = strcspn(name, ";|");
        add_author(fingerprint, name, length);
        name += length;
    }
    for (size_t i = 0; i < MIN(json_array_size(authors), 2 * FINGERPRINT_MAX_AUTHORS); i++) {
        const json_t *name = json_array_get(authors, i);
        if (json_is_string(name))
            add_author(fingerprint, json_string_value(name), strlen(json_string_value(name)));
    }
}

static void read_venue(struct fingerprint *fingerprint, const char *venue)
{
    char words[NAME_BYTES];
    normalize_words(venue, venue + strlen(venue), words, sizeof words, true);
    if (strstr(words, "rxiv") || strstr(words, "preprint") || g_str_has_prefix(words, "ssrn") ||
        g_str_equal(words, "research square") || g_str_equal(words, "corr"))
        fingerprint->kind = PUBLICATION_PREPRINT;
    for (const char *word = words, *end; *word && fingerprint->venue_word_count < FINGERPRINT_VENUE_WORDS;
         word = end + (*end == ' ')) {
        end = strchrnul(word, ' ');
        if (!g_ascii_isdigit(*word) && !word_list_contains(" in on for de la et und fur unknown ", word, end - word))
            memcpy(fingerprint->venue[fingerprint->venue_word_count++], word,
                   MIN((size_t)(end - word), FINGERPRINT_VENUE_LETTERS));
    }
}

static uint32_t parse_first_number(const char *text, const char **end)
{
    text += strcspn(text, G_CSET_DIGITS);
    uint32_t number = 0;
    for (; g_ascii_isdigit(*text); text++)
        number = number * 10 + (*text - '0');
    if (end)
        *end = text;
    return number;
}

/* "123-9", "S12-S14", "e1001", "100A". A value such as "Suppl-42" or "94 p" has no first page. */
static void read_pages(struct fingerprint *fingerprint, const char *pages)
{
    const char *start = pages + strspn(pages, " p."), *digits = start + strspn(start, G_CSET_A_2_Z G_CSET_a_2_z), *end;
    if (!g_ascii_isdigit(*digits) || digits - start > 3)
        return;
    uint32_t first = parse_first_number(digits, &end), last = first;
    if (g_str_has_prefix(end, " p"))
        return;
    if (digits > start || g_ascii_isalpha(*end))
        fingerprint->page_letter = g_ascii_tolower(digits > start ? *start : *end);
    const char *separator = end + g_ascii_isalpha(*end);
    separator += strspn(separator, " ");
    if (*separator == '-' || *separator == *"–") {
        last = parse_first_number(separator, nullptr);
        uint32_t modulus = 10;
        while (modulus <= last && modulus < 1000'000'000)
            modulus *= 10;
        if (last < first)
            last += first - first % modulus;
    }
    fingerprint->first_page = first;
    fingerprint->last_page = MAX(first, last);
}

static void read_doi(struct fingerprint *fingerprint, const char *text)
{
    const char *start = strstr(text, "10.");
    if (!start)
        return;
    /* A DOI that doi_find rejects, such as one with a short prefix, still identifies its record. */
    g_autofree char *doi = doi_find(text);
    doi = doi ? doi : g_strchomp(g_ascii_strdown(start, -1));
    fingerprint->doi_hash = XXH3_64bits(doi, strlen(doi)) | 1;
    size_t prefix_length = strcspn(doi, "/");
    /* bioRxiv and medRxiv share their prefix with journals, whose suffixes start with a letter. */
    if (word_list_contains(" 10.48550 10.21203 10.2139 10.20944 10.26434 10.31219 10.31234 10.31235 10.36227 10.64898 ",
                           doi, prefix_length) ||
        (g_str_has_prefix(doi, "10.1101/") && g_ascii_isdigit(doi[prefix_length + 1])))
        fingerprint->kind = PUBLICATION_PREPRINT;
}

static void read_kind(struct fingerprint *fingerprint, const char *type_name)
{
    const char *type = reference_type_parse(type_name);
    if (fingerprint->kind == PUBLICATION_PREPRINT || g_strcmp0(type, "preprint") == 0)
        fingerprint->kind = PUBLICATION_PREPRINT;
    else if (g_strcmp0(type, "thesis") == 0)
        fingerprint->kind = PUBLICATION_THESIS;
    else if (g_strcmp0(type, "conference-abstract") == 0)
        fingerprint->kind = PUBLICATION_ABSTRACT;
    else if (fingerprint->venue_word_count || fingerprint->doi_hash)
        fingerprint->kind = PUBLICATION_REGULAR;
}

struct fingerprint *fingerprint_new(const json_t *attrs)
{
    char buffer[NUMBER_BYTES], words[FINGERPRINT_TITLE_BYTES];
    const char *title = get_attribute(attrs, "title", buffer);
    size_t title_length = normalize_words(title, find_title_end(title), words, sizeof words, true);
    struct fingerprint *fingerprint = g_malloc0(sizeof *fingerprint + title_length + 1);
    memcpy(fingerprint->title, words, title_length);
    classify_title_words(fingerprint);
    read_authors(fingerprint, json_object_get(attrs, "authors"));
    read_venue(fingerprint, get_attribute(attrs, "venue", buffer));
    read_doi(fingerprint, get_attribute(attrs, "doi", buffer));
    read_kind(fingerprint, json_get_string(attrs, "type"));
    read_pages(fingerprint, get_attribute(attrs, "pages", buffer));
    fingerprint->pmid = parse_first_number(get_attribute(attrs, "pmid", buffer), nullptr);
    fingerprint->year = parse_first_number(get_attribute(attrs, "year", buffer), nullptr);

    const char *volume = get_attribute(attrs, "volume", buffer), *volume_end;
    fingerprint->is_in_supplement = strcasestr(volume, "sup") || fingerprint->page_letter == 's';
    fingerprint->volume = parse_first_number(volume, &volume_end);
    /* Scopus puts a date in the volume of proceedings ("2016-January"), and others the year of a journal without one.
     */
    if (*volume_end == '-' || abs((int)(fingerprint->volume & INT16_MAX) - fingerprint->year) <= 1)
        fingerprint->volume = 0;
    const char *issue = get_attribute(attrs, "issue", buffer);
    fingerprint->is_in_supplement |= strcasestr(issue, "sup") || (*issue == 'S' && g_ascii_isdigit(issue[1]));
    fingerprint->issue = g_ascii_isdigit(*issue) ? parse_first_number(issue, nullptr) : 0;
    return fingerprint;
}
