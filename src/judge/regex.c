/* A target's text matches a pattern or keywords often enough. A web page must also be about the keywords. */
#include <math.h>

#include "base/pattern.h"
#include "extract/page.h"
#include "judge/judge.h"

constexpr int MAX_COUNTED_MATCHES = 10000;
/* One match suffices in a text of this length. The required count grows with the square root of the length, */
constexpr double SINGLE_MATCH_MAX_BYTES = 1000;
/* but in a long text it is at least one in this many bytes. */
constexpr double MAX_BYTES_PER_MATCH = 2000;
/* A page with a larger share of link text is an index, whatever it lists. */
constexpr double INDEX_MIN_LINK_DENSITY = 0.6;

struct regex_judge {
    struct pattern *pattern;
    bool has_keywords;
    int min_matches; /* 0 if it is not given */
};

static void *open_regex_judge(const json_t *spec, const struct judge_context *context, GError **error)
{
    const char *expression = json_get_string(spec, "pattern");
    const json_t *keywords = json_object_get(spec, "keywords");
    struct regex_judge judge = {nullptr, json_is_array(keywords), (int)json_get_integer(spec, "min_matches", 0)};
    if ((expression && *expression) == judge.has_keywords) {
        error_set(error, ERROR_INVALID, "the regex judge needs either judge.pattern or judge.keywords");
        return nullptr;
    }
    g_auto(GStrv) words = json_to_strings(keywords);
    judge.pattern =
        judge.has_keywords ? pattern_new_keywords((const char *const *)words, error) : pattern_new(expression, error);
    return judge.pattern ? g_memdup2(&judge, sizeof judge) : nullptr;
}

static void close_regex_judge(void *self)
{
    pattern_free(((struct regex_judge *)self)->pattern);
    g_free(self);
}

/* A text is about the keywords if this is at least 1. Matches are assumed to be in links as often as other text is. */
static double measure_relevance(int match_count, bool has_title_match, size_t length, double link_density)
{
    double required_count = MAX(sqrt(length / SINGLE_MATCH_MAX_BYTES), length / MAX_BYTES_PER_MATCH);
    double relevance = has_title_match + match_count * (1 - link_density) / required_count;
    return link_density > INDEX_MIN_LINK_DENSITY ? 0.9 * relevance / (1 + relevance) : relevance;
}

static bool decide_label(void *self, node_t node, const struct record *record, struct judge_result *result,
                         GError **error)
{
    const struct regex_judge *judge = self;
    if (!record->text || !record->text[strspn(record->text, " \t\r\n")])
        return true;
    /* A page's main content may lack its title. Any other text includes it. */
    const json_t *link_density = json_object_get(record->attrs, LINK_DENSITY_KEY);
    const char *title = link_density ? json_get_string(record->attrs, "title") : nullptr;
    int min_matches = MAX(judge->min_matches, 1);
    int max_count = judge->has_keywords ? MAX(min_matches, MAX_COUNTED_MATCHES) : min_matches;
    int text_count = pattern_count_matches(judge->pattern, record->text, max_count, error);
    int title_count = title && text_count >= 0 ? pattern_count_matches(judge->pattern, title, max_count, error) : 0;
    if (text_count < 0 || title_count < 0)
        return false;

    bool is_target = text_count + (title_count && !strstr(record->text, title) ? title_count : 0) >= min_matches;
    if (judge->has_keywords) {
        double relevance =
            measure_relevance(text_count, title_count, strlen(record->text), json_number_value(link_density));
        result->score = (float)(relevance / (1 + relevance));
        is_target = link_density && !judge->min_matches ? relevance >= 1 : is_target;
    }
    result->label = is_target ? LABEL_TARGET : LABEL_OTHER;
    return true;
}

const struct judge_ops judge_regex = {
    .name = "regex", .open = open_regex_judge, .close = close_regex_judge, .decide = decide_label};
