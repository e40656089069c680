#include "source/title_id.h"

#include "base/text.h"

char *title_id_format(const char *title, int year)
{
    return year >= 1000 && year <= 9999 ? g_strdup_printf("title/%d:%s", year, title)
                                        : g_strconcat("title:", title, nullptr);
}

const char *title_id_parse(const char *id, int *year)
{
    if (!g_str_has_prefix(id, "title"))
        return nullptr;
    const char *cursor = id + strlen("title");
    bool has_year = *cursor == '/' && strspn(cursor + 1, "0123456789") == 4;
    if (year)
        *year = has_year ? (int)g_ascii_strtoll(cursor + 1, nullptr, 10) : 0;
    cursor += has_year ? strlen("/2000") : 0;
    return *cursor == ':' && cursor[1] ? cursor + 1 : nullptr;
}

bool title_matches_record(const char *title, int year, const struct record *record)
{
    const char *record_title = json_string_value(attrs_get(record->attrs, "title"));
    record_title = record_title ? record_title : record->text;
    g_autofree char *digits = json_scalar_to_text(attrs_get(record->attrs, "year"));
    int64_t record_year = digits ? g_ascii_strtoll(digits, nullptr, 10) : 0;
    if (!record_title || (year && record_year && (record_year < year - 1 || record_year > year + 1)))
        return false;
    g_autofree char *expected = text_normalize_for_matching(title), *actual = text_normalize_for_matching(record_title);
    return *expected && g_str_equal(expected, actual);
}
