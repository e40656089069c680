#include "format/author.h"

#include "format/scan.h"

constexpr size_t PERSON_MAX_WORDS = 7;

bool author_is_particle(const char *word, size_t length)
{
    return word_list_contains(
        " al bin da das de del della den der di do dos du el la le ten ter van vanden vander von ", word, length);
}

bool author_is_suffix(const char *word, size_t length)
{
    return word_list_contains(" jr jr. sr sr. ii iii 2nd 3rd ", word, length);
}

static bool is_organization_word(const char *word)
{
    return word_list_contains(
        " & academy administration agency alliance and association board bureau center centers centre collaboration"
        " collaborative collaborators college commission committee consortium corporation council department et for"
        " foundation group inc inc. initiative institute institutes investigators laboratory ltd ltd. ministry nations"
        " network of office organisation organization panel programme project research service society staff study"
        " team the trial union university ",
        word, strlen(word));
}

/* "JD", "J.", "S.-F.". In a name that is all upper case, three letters without periods are a word: "JOHN LEE". */
static bool is_initials(const char *word, bool name_has_lower_case)
{
    size_t letter_count = 0;
    for (const char *cursor = word; *cursor; cursor = g_utf8_next_char(cursor)) {
        if (g_unichar_isupper(g_utf8_get_char(cursor)))
            letter_count++;
        else if (*cursor != '.' && *cursor != '-')
            return false;
    }
    return letter_count <= (name_has_lower_case || strchr(word, '.') ? 4 : 2);
}

static void append_words(GString *text, char *const *words, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        g_string_append(text->len ? g_string_append_c(text, ' ') : text, words[i]);
}

static char *invert_name(const char *name)
{
    g_auto(GStrv) words = g_strsplit(name, " ", PERSON_MAX_WORDS + 1);
    size_t word_count = g_strv_length(words);
    for (size_t i = 0; i < word_count; i++)
        if (!*words[i] || is_organization_word(words[i]))
            return g_strdup(name);
    if (word_count < 2 || word_count > PERSON_MAX_WORDS)
        return g_strdup(name);

    size_t end =
        word_count - (word_count > 2 && author_is_suffix(words[word_count - 1], strlen(words[word_count - 1])));
    bool has_lower_case = strpbrk(name, G_CSET_a_2_z);
    size_t initials_start = end;
    while (initials_start > 1 && is_initials(words[initials_start - 1], has_lower_case))
        initials_start--;
    size_t family_start = end - 1;
    for (size_t i = end - 1; i-- > 1;)
        if (author_is_particle(words[i], strlen(words[i])) && (g_ascii_islower(*words[i]) || i + 1 == family_start))
            family_start = i;

    bool is_family_first = initials_start < end;
    GString *text = g_string_new(nullptr);
    append_words(text, words, is_family_first ? 0 : family_start, is_family_first ? initials_start : end);
    append_words(text, words, end, word_count);
    g_string_append_c(text, ',');
    append_words(text, words, is_family_first ? initials_start : 0, is_family_first ? end : family_start);
    return g_string_free(text, FALSE);
}

char *author_format(const char *name)
{
    const char *comma = strchr(name, ',');
    if (!comma)
        return invert_name(name);
    if (!comma[1] || comma[1] == ' ')
        return g_strdup(name);
    return g_strdup_printf("%.*s %s", (int)(comma + 1 - name), name, comma + 1);
}

static bool has_only_initials(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", PERSON_MAX_WORDS);
    for (char **word = words; *word; word++)
        if (!is_initials(*word, true))
            return false;
    return true;
}

/* Whether the comma between `previous` and `part` is inside one name. */
static bool continues_name(const char *previous, const char *part, bool is_comma_ambiguous)
{
    const char *last_space = strrchr(previous, ' ');
    if (has_only_initials(part) || author_is_suffix(part, strlen(part)))
        return true;
    if (strchr(previous, ',') || (last_space && is_initials(last_space + 1, true)))
        return false;
    return !last_space || is_comma_ambiguous || author_is_particle(previous, strcspn(previous, " "));
}

static void split_at_commas(GPtrArray *names, const char *text, bool has_other_separator)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    bool is_comma_ambiguous = g_strv_length(parts) == 2 && (has_other_separator || !strchr(g_strstrip(parts[1]), ' '));
    size_t first = names->len, joined_count = 0;
    for (char **part = parts; *part; part++) {
        if (!*g_strstrip(*part))
            continue;
        char **previous = names->len > first ? (char **)&names->pdata[names->len - 1] : nullptr;
        if (previous && joined_count++ < 2 && continues_name(*previous, *part, is_comma_ambiguous)) {
            g_autofree char *family = *previous;
            *previous = g_strconcat(family, ", ", *part, nullptr);
        } else {
            g_ptr_array_add(names, g_strdup(*part));
            joined_count = 0;
        }
    }
}

/* EndNote's tab-delimited export can lose the line breaks between names: "Doe J.Roe R. S.O'Poe P.". */
static bool is_joined_at(const char *cursor)
{
    return cursor[0] == '.' && g_ascii_isupper(cursor[-1]) && strchr(" .-", cursor[-2]) && g_ascii_isupper(cursor[1]) &&
           (g_ascii_islower(cursor[2]) || cursor[2] == '\'');
}

static GStrv split_joined_names(const char *names)
{
    if (!g_ascii_isalpha(names[0]) || !g_ascii_islower(names[1]) || !g_str_has_suffix(names, "."))
        return nullptr;
    g_autoptr(GString) separated = g_string_new(nullptr);
    for (const char *cursor = names; *cursor; cursor++) {
        g_string_append_c(separated, *cursor);
        if (cursor - names >= 2 && is_joined_at(cursor))
            g_string_append_c(separated, ';');
    }
    return strchr(separated->str, ';') ? g_strsplit(separated->str, ";", -1) : nullptr;
}

GStrv author_split_list(const char *names)
{
    if (strpbrk(names, ";|\n\f"))
        return g_strsplit_set(names, ";|\n\f", -1);
    GStrv joined = split_joined_names(names);
    if (joined)
        return joined;
    g_auto(GStrv) groups = g_strsplit(names, strstr(names, " and ") ? " and " : " & ", -1);
    GPtrArray *list = g_ptr_array_new();
    for (char **group = groups; *group; group++)
        split_at_commas(list, *group, groups[1]);
    g_ptr_array_add(list, nullptr);
    return (GStrv)g_ptr_array_free(list, FALSE);
}
