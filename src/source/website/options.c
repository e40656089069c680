#include "source/website/options.h"

#include "source/website/traps.h"

constexpr int64_t DEFAULT_PAGE_BYTES = 16 << 20;
constexpr int FILTER_MAX_SECONDS = 5;

static bool read_pattern(const json_t *spec, const char *key, struct pattern **pattern, GError **error)
{
    const char *expression = json_get_string(spec, key);
    return !expression || !*expression || (*pattern = pattern_new(expression, error)) != nullptr;
}

bool website_options_read(struct website_options *options, const json_t *spec, GError **error)
{
    *options = (struct website_options){
        .scope = json_get_choice(spec, "scope", STRING_LIST("host", "domain", "any"), SCOPE_HOST),
        .max_pages_per_host = json_get_integer(spec, "max_pages_per_host", 0),
        .max_page_bytes = json_get_integer(spec, "max_page_bytes", DEFAULT_PAGE_BYTES),
        .reads_sitemaps = json_get_boolean(spec, "sitemaps", false),
        .includes_boilerplate = !g_strcmp0(json_get_string(spec, "content"), "body"),
        .skips_traps = json_get_boolean(spec, "skip_traps", true),
    };
    return read_pattern(spec, "include", &options->include, error) &&
           read_pattern(spec, "exclude", &options->exclude, error);
}

void website_options_clear(struct website_options *options)
{
    pattern_free(options->include);
    pattern_free(options->exclude);
}

/* Returns 1 or 0, or -1 after failing the outcome. */
static int match_pattern(struct url_filter *filter, const struct pattern *pattern, const char *id)
{
    int64_t now_us = g_get_monotonic_time();
    if (!filter->deadline_us)
        filter->deadline_us = now_us + FILTER_MAX_SECONDS * G_TIME_SPAN_SECOND;
    int match_count = now_us < filter->deadline_us ? pattern_count_matches(pattern, id, 1, nullptr) : -1;
    if (match_count < 0)
        fetch_outcome_fail(filter->outcome, FETCH_FAILED,
                           "include or exclude backtracks too much on its link to %.200s", id);
    return match_count;
}

const char *url_filter_get_exclusion_reason(struct url_filter *filter, const char *id)
{
    const struct website_options *options = filter->options;
    if (options->include && match_pattern(filter, options->include, id) <= 0)
        return "it does not match include";
    if (options->exclude && match_pattern(filter, options->exclude, id) != 0)
        return "it matches exclude";
    return options->skips_traps ? traps_check_path(id) : nullptr;
}
