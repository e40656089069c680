#include "format/export_report.h"

#include "base/fields.h"
#include "base/text.h"

constexpr int HEADING_WIDTH = 28;
constexpr size_t VALUE_MAX_BYTES = 100'000; /* above the longest query */
constexpr size_t MAX_LISTED_SEEDS = 200;

static long long get_count(const json_t *object, const char *key)
{
    return json_get_integer(object, key, 0);
}

static bool has_value(const json_t *object, const char *key, const char *value)
{
    return g_strcmp0(json_get_string(object, key), value) == 0;
}

static const json_t *find_item(const json_t *items, const char *key, const char *value)
{
    for (size_t i = 0; value && i < json_array_size(items); i++)
        if (has_value(json_array_get(items, i), key, value))
            return json_array_get(items, i);
    return nullptr;
}

G_GNUC_PRINTF(3, 4)
static void print_line(FILE *out, const char *heading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_to_single_line(value, VALUE_MAX_BYTES);
    fprintf(out, "  %-*s%s\n", HEADING_WIDTH, heading, line);
}

static void print_count(FILE *out, const char *heading, long long count)
{
    print_line(out, heading, "%lld", count);
}

static void print_nonzero_count(FILE *out, const char *heading, long long count)
{
    if (count)
        print_count(out, heading, count);
}

/* A report is published, and a URL may have a key in its path or query. */
static char *format_setting(const char *key, const json_t *value)
{
    if (!g_str_equal(key, "url") || !json_is_string(value))
        return json_is_string(value) ? g_strdup(json_string_value(value)) : json_to_text(value);
    g_autoptr(GUri) url = g_uri_parse(json_string_value(value), G_URI_FLAGS_ENCODED, nullptr);
    return g_strdup(url && g_uri_get_host(url) ? g_uri_get_host(url) : "unknown");
}

/* Prints "name (key: value, ...)". */
static void print_component(FILE *out, const char *heading, const char *name, const json_t *settings)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings, key, value) {
        if (json_is_null(value) || strstr(key, "secret") || strstr(key, "header") ||
            g_strv_contains(STRING_LIST("type", "direction", "per_host"), key))
            continue;
        g_autofree char *setting = format_setting(key, value);
        g_string_append_printf(text, "%s%s: %s", text->len ? ", " : " (", key, setting);
    }
    print_line(out, heading, "%s%s%s", name, text->str, text->len ? ")" : "");
}

static char *join_strings(const json_t *strings, const char *separator)
{
    g_auto(GStrv) list = json_to_strings(strings);
    return g_strjoinv(separator, list);
}

const char *report_get_source_title(const struct search_report *report, const char *type)
{
    const char *title = json_get_string(find_item(report->catalog, "name", type), "title");
    return title ? title : type;
}

/* The directions are given in the source's own terms, such as "references and citers". */
char *report_describe_directions(const struct search_report *report, const json_t *settings)
{
    const char *type = get_plugin_type(settings);
    const json_t *source = find_item(report->catalog, "name", type);
    const json_t *option = find_item(json_object_get(source, "options"), "name", "direction");
    const char *direction = json_get_string(settings, "direction");
    const json_t *choice = find_item(json_object_get(option, "choices"), "value",
                                     direction ? direction : json_get_string(option, "default"));
    direction = choice ? json_get_string(choice, "title") : direction;
    bool expands_targets =
        has_value(json_get_string(report->spec, "expand") ? report->spec : source, "expand", "targets");
    return g_strdup_printf("%s, of %s", direction ? direction : "all listed links",
                           expands_targets ? "seeds and targets" : "every record read");
}

static void print_source(const struct search_report *report, const json_t *settings, FILE *out)
{
    if (!get_plugin_type(settings))
        return;
    g_autofree char *directions = report_describe_directions(report, settings);
    print_component(out, "Source", report_get_source_title(report, get_plugin_type(settings)), settings);
    print_line(out, "Directions", "%s", directions);
}

static char *format_minute(int64_t unix_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ms / 1000);
    return g_date_time_format(time, "%Y-%m-%d %H:%M");
}

static void print_method(const struct search_report *report, FILE *out)
{
    const json_t *spec = report->spec, *status = report->status, *sources = json_object_get(spec, "sources");
    fputs("\nMethod\n", out);
    for (size_t i = 0; i < MAX(json_array_size(sources), 1); i++)
        print_source(report, json_array_size(sources) ? json_array_get(sources, i) : json_object_get(spec, "source"),
                     out);
    g_autofree char *first = format_minute(report->first_fetch_ms), *last = format_minute(report->last_fetch_ms);
    if (report->first_fetch_ms)
        print_line(out, "Dates", "%s to %s UTC", first, last);
    const char *from = json_get_string(json_object_get(spec, "published"), "from");
    const char *to = json_get_string(json_object_get(spec, "published"), "to");
    if (from || to)
        print_line(out, "Published", "from %s to %s", from ? from : "any date", to ? to : "any date");
    if (json_is_integer(json_object_get(spec, "max_depth")))
        print_line(out, "Depth", "reached %u, with a limit of %lld", report->max_depth, get_count(spec, "max_depth"));
    else if (json_get_string(status, "source"))
        print_line(out, "Depth", "reached %u, with no limit", report->max_depth);

    const char *strategy = json_get_string(status, "strategy");
    g_autofree char *strategies = join_strings(report->strategies, ", then ");
    if (*strategies && !g_str_equal(strategies, strategy))
        print_line(out, "Order of reading", "%s", strategies);
    else
        print_component(out, "Order of reading", strategy, json_object_get(spec, "strategy"));
    g_autofree char *keywords = join_strings(json_object_get(spec, "keywords"), ", ");
    if (*keywords)
        print_line(out, "Keywords", "%s", keywords);
    print_component(out, "Judge", json_get_string(status, "judge"), json_object_get(spec, "judge"));
    const json_t *prior_labels = json_object_get(spec, "prior_labels");
    print_nonzero_count(out, "Records judged beforehand",
                        json_is_array(prior_labels) ? (long long)json_array_size(prior_labels)
                                                    : json_integer_value(prior_labels));
}

static bool is_seed_lost(const json_t *seed)
{
    return !has_value(seed, "state", "fetched") && !has_value(seed, "state", "pending");
}

/* Seeds are listed as they were given. */
static void print_seeds(const json_t *seeds, const char *heading, bool only_lost, FILE *out)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    size_t count = 0, index;
    const json_t *seed;
    json_array_foreach (seeds, index, seed) {
        const char *input = json_get_string(seed, json_get_string(seed, "input") ? "input" : "id");
        if ((!only_lost || is_seed_lost(seed)) && count++ < MAX_LISTED_SEEDS)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", input ? input : "?");
    }
    if (count > MAX_LISTED_SEEDS)
        g_string_append_printf(text, " and %zu more", count - MAX_LISTED_SEEDS);
    if (count)
        print_line(out, heading, "%zu: %s", count, text->str);
}

static void print_origin(const struct search_report *report, const json_t *origin, FILE *out)
{
    const char *name = json_get_string(origin, "name"), *date = json_get_string(origin, "at");
    const char *source = report_get_source_title(report, json_get_string(origin, "source"));
    g_autoptr(GString) details = g_string_new(nullptr);
    if (has_value(origin, "kind", "seeds"))
        return;
    if (has_value(origin, "kind", "links")) {
        print_line(out, "Links", "%s", source ? source : "followed");
    } else {
        const char *heading = has_value(origin, "kind", "file")    ? "File"
                              : has_value(origin, "kind", "query") ? "Query"
                                                                   : "Generated query";
        print_line(out, heading, "%s", name ? name : "unnamed");
        if (source)
            g_string_append_printf(details, "%s, ", source);
    }
    if (date)
        g_string_append_printf(details, "%.10s, ", date);
    if (json_is_integer(json_object_get(origin, "hits")))
        g_string_append_printf(details, "%lld hits, ", get_count(origin, "hits"));
    print_line(out, "", "%s%lld records (%lld found only here), %lld relevant%s", details->str,
               get_count(origin, "records"), get_count(origin, "unique"), get_count(origin, "targets"),
               has_value(origin, "state", "complete") ? "" : "; not complete");
}

static void print_origins(const struct search_report *report, FILE *out)
{
    fputs("\nSearches\n", out);
    print_seeds(report->seeds, "Seeds", false, out);
    print_seeds(report->seeds, "Seeds not found", true, out);
    for (size_t i = 0; i < json_array_size(report->origins); i++)
        print_origin(report, json_array_get(report->origins, i), out);
}

/* Spoor fetches records ahead of a reviewer. They count as read only when they have a decision. */
static long long count_awaiting_review(const json_t *status)
{
    return has_value(status, "judge", "human")
               ? get_count(status, "fetched") - get_count(status, "targets") - get_count(status, "others")
               : 0;
}

static void print_records(const struct search_report *report, FILE *out)
{
    const json_t *status = report->status;
    long long awaiting_count = count_awaiting_review(status),
              read_count = get_count(status, "fetched") - awaiting_count;
    long long candidate_count = 0;
    for (const char *const *key = STRING_LIST("fetched", "frontier", "failed", "skipped"); *key; key++)
        candidate_count += get_count(status, *key);
    candidate_count = MIN(candidate_count, get_count(status, "seen"));
    fputs("\nRecords\n", out);
    print_count(out, "Identified", candidate_count + get_count(status, "duplicates"));
    print_nonzero_count(out, "  From files", get_count(status, "imported"));
    print_count(out, "Duplicates removed", get_count(status, "duplicates"));
    print_nonzero_count(out, "Possible duplicates", get_count(status, "possible_duplicates"));
    print_count(out, "Read", read_count);
    print_count(out, "  Targets", get_count(status, "targets"));
    print_count(out, "  Others", get_count(status, "others"));
    print_nonzero_count(out, "  Not yet judged",
                        read_count - get_count(status, "targets") - get_count(status, "others"));
    print_count(out, "Judged by a person", report->reviewer_label_count);
    print_count(out, "Unread", get_count(status, "frontier") + awaiting_count);
    print_nonzero_count(out, "Skipped by a person", report->reviewer_skip_count);
    print_nonzero_count(out, "Skipped by a rule", get_count(status, "skipped"));
    print_count(out, "Missing or failed", get_count(status, "failed"));
    print_nonzero_count(out, "Linked but not followed", get_count(status, "seen") - candidate_count);
    print_count(out, "Withheld", get_count(status, "withheld"));
    print_count(out, "Lists of links cut short", get_count(status, "cut_short"));
    print_count(out, "Incomplete lists", get_count(status, "incomplete_lists"));
    print_count(out, "Requests", get_count(json_object_get(status, "spent"), "requests"));
    print_nonzero_count(out, "Language model tokens", get_count(json_object_get(status, "spent"), "tokens"));
}

static char *describe_budget(const json_t *status)
{
    const json_t *budget = json_object_get(status, "budget");
    GString *text = g_string_new("the budget was spent");
    const char *separator = ": ";
    for (const char *const *unit = STRING_LIST("nodes", "requests", "credits", "tokens"); *unit; unit++) {
        if (json_is_integer(json_object_get(budget, *unit))) {
            g_string_append_printf(text, "%sat most %lld %s", separator, get_count(budget, *unit), *unit);
            separator = ", ";
        }
    }
    return g_string_free(text, FALSE);
}

char *report_describe_stop(const json_t *status)
{
    const char *reason = json_get_string(status, "stop_reason");
    const json_t *stop = json_object_get(status, "stop");
    if (json_get_string(status, "error"))
        return g_strconcat("it failed: ", json_get_string(status, "error"), nullptr);
    if (!reason)
        return g_strdup_printf("not yet: the search is %s", json_get_string(status, "state"));
    if (g_str_equal(reason, "budget"))
        return describe_budget(status);
    if (g_str_equal(reason, "targets"))
        return g_strdup_printf("the goal of %lld targets was reached", get_count(stop, reason));
    if (g_str_equal(reason, "misses_in_a_row"))
        return g_strdup_printf("%lld records in a row were not targets", get_count(stop, reason));
    if (g_str_equal(reason, "recall"))
        return g_strdup("the stopping test passed");
    if (g_str_equal(reason, "incomplete") || get_count(status, "incomplete_lists"))
        return g_strdup_printf(
            "the search is incomplete: %lld lists of links or results could not be read to their end",
            get_count(status, "incomplete_lists"));
    if (count_awaiting_review(status))
        return g_strdup_printf("nothing is left to fetch, and %lld records await a decision",
                               count_awaiting_review(status));
    for (const char *const *key = STRING_LIST("failed", "skipped", "withheld", "cut_short"); *key; key++)
        if (get_count(status, *key))
            return g_strdup(
                "nothing more could be fetched; the counts above show what was skipped, missing or cut short");
    return g_strdup(get_count(status, "beyond_depth") ? "no record within the depth limit was left to read"
                                                      : "no record within reach was left to read");
}

static double get_percentage(const json_t *interval, size_t index)
{
    return 100 * json_number_value(json_array_get(interval, index));
}

static void print_known_recall(const json_t *status, FILE *out)
{
    const json_t *recall = json_object_get(status, "recall"), *counts = json_object_get(status, "recall_counts");
    const json_t *interval = json_object_get(counts, "interval");
    if (!json_is_number(recall))
        print_line(out, "Recall", "unknown: no total and no known targets were given");
    else if (!has_value(status, "recall_basis", "known_targets"))
        print_line(out, "Recall", "%.1f%% of all targets", 100 * json_number_value(recall));
    else
        print_line(out, "Recall", "%lld of %lld known targets found (95%% interval %.0f%% to %.0f%%)",
                   get_count(counts, "found"), get_count(counts, "of"), get_percentage(interval, 0),
                   get_percentage(interval, 1));
}

static void print_stopping(const json_t *stopping, FILE *out)
{
    constexpr double SIGNIFICANCE_LEVEL = 0.05;
    const json_t *p_value = json_object_get(stopping, "p_value"),
                 *recall = json_object_get(stopping, "estimated_recall");
    const json_t *interval = json_object_get(stopping, "interval");
    if (json_is_number(p_value))
        print_line(out, "Stopping test",
                   "In a pool of %lld records, a hypergeometric test (Callaghan and Müller-Hansen, 2020) %s the "
                   "hypothesis that recall is below %g%% (p = %.3g).",
                   get_count(stopping, "pool_size"),
                   json_number_value(p_value) < SIGNIFICANCE_LEVEL ? "rejected" : "did not reject",
                   100 * json_get_number(stopping, "recall_target", 0), json_number_value(p_value));
    if (json_is_number(recall))
        print_line(
            out, "Estimated recall", "Spoor's model estimates %.0f%% in that pool (interval %.0f%% to %.0f%%), and %s.",
            100 * json_number_value(recall), get_percentage(interval, 0), get_percentage(interval, 1),
            json_get_boolean(stopping, "recommended", false) ? "advises stopping" : "does not advise stopping yet");
    if (json_is_number(p_value) || json_is_number(recall))
        print_line(out, "", "This says nothing about records outside the pool.");
}

void export_report(const struct search_report *report, FILE *out)
{
    const char *name = json_get_string(report->status, "name");
    g_autofree char *title = text_to_single_line(name ? name : "", VALUE_MAX_BYTES),
                    *stop = report_describe_stop(report->status);
    fprintf(out, "Search report%s%s\nSpoor " PACKAGE_VERSION ", session %s\n", *title ? ": " : "", title,
            json_get_string(report->status, "id"));
    print_method(report, out);
    print_origins(report, out);
    print_records(report, out);
    fputs("\nOutcome\n", out);
    print_line(out, "Stopped", "%s", stop);
    print_known_recall(report->status, out);
    print_stopping(json_object_get(report->status, "stopping"), out);
}
