#include "format/export_methods.h"

#include "base/fields.h"
#include "base/text.h"
#include "format/export_prisma.h"

constexpr size_t MAX_LISTED_SEEDS = 200;
constexpr double SIGNIFICANCE_LEVEL = 0.05;

#define append_sentence(text, ...) g_string_append_printf(text, " " __VA_ARGS__)

static bool has_string(const json_t *object, const char *key, const char *value)
{
    return !g_strcmp0(json_get_string(object, key), value);
}

static const char *get_plural_suffix(long long count)
{
    return count == 1 ? "" : "s";
}

static long long sum_columns(const struct search_report *report, const char *box)
{
    return flow_get_count(json_object_get(report->flow, "databases"), box) +
           flow_get_count(json_object_get(report->flow, "citations"), box);
}

static void describe_origin(const struct search_report *report, const json_t *origin, GString *text)
{
    const char *name = json_get_string(origin, "name"), *date = json_get_string(origin, "at");
    long long record_count = flow_get_count(origin, "records"), hit_count = flow_get_count(origin, "hits");
    if (has_string(origin, "kind", "file")) {
        append_sentence(text, "We imported %lld record%s from %s on %.10s.", record_count,
                        get_plural_suffix(record_count), name, date);
        return;
    }
    append_sentence(text, "%s searched %s on %.10s with the query “%s”, which retrieved %lld",
                    has_string(origin, "kind", "query") ? "We" : "From words that it had learned, Spoor",
                    report_get_source_title(report, json_get_string(origin, "source")), date, name, record_count);
    if (hit_count > record_count)
        g_string_append_printf(text, " of %lld", hit_count);
    g_string_append_printf(text, " record%s%s.", get_plural_suffix(MAX(hit_count, record_count)),
                           has_string(origin, "state", "complete") ? "" : " and was not completed");
}

static void describe_searches(const struct search_report *report, GString *text)
{
    size_t index;
    const json_t *origin, *published = json_object_get(report->spec, "published");
    json_array_foreach (report->origins, index, origin)
        if (g_strv_contains(STRING_LIST("file", "query", "generated_query"), json_get_string(origin, "kind")))
            describe_origin(report, origin, text);
    const char *from = json_get_string(published, "from"), *to = json_get_string(published, "to");
    if (from || to)
        append_sentence(text, "Searches were limited to publications%s%s%s%s.", from ? " from " : "", from ? from : "",
                        to ? " up to " : "", to ? to : "");
}

static void describe_seeds(const json_t *seeds, GString *text)
{
    size_t index, lost_count = 0, count = json_array_size(seeds);
    if (!count)
        return;
    append_sentence(text, "Citation searching started from %zu seed reference%s (", count,
                    get_plural_suffix((long long)count));
    const json_t *seed;
    json_array_foreach (seeds, index, seed) {
        lost_count += !has_string(seed, "state", "fetched") && !has_string(seed, "state", "pending");
        if (index < MAX_LISTED_SEEDS)
            g_string_append_printf(text, "%s%s", index ? "; " : "", json_get_string(seed, "input"));
    }
    g_string_append(text, count > MAX_LISTED_SEEDS ? "; and others)" : ")");
    if (lost_count)
        g_string_append_printf(text, ", of which %zu could not be retrieved", lost_count);
    g_string_append_c(text, '.');
}

static char *format_day(int64_t unix_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ms / 1000);
    return g_date_time_format(time, "%F");
}

static void describe_citation_searching(const struct search_report *report, GString *text)
{
    describe_seeds(report->seeds, text);
    long long identified_count = flow_get_count(json_object_get(report->flow, "citations"), "identified");
    if (!identified_count && !json_array_size(report->seeds))
        return;
    const json_t *sources = json_object_get(report->spec, "sources");
    for (size_t i = 0; i < MAX(json_array_size(sources), 1); i++) {
        const json_t *source =
            json_array_size(sources) ? json_array_get(sources, i) : json_object_get(report->spec, "source");
        g_autofree char *directions = report_describe_directions(report, source);
        append_sentence(text, "In %s we followed %s.", report_get_source_title(report, get_plugin_type(source)),
                        directions);
    }
    g_autofree char *first_day = format_day(report->first_fetch_ms), *last_day = format_day(report->last_fetch_ms);
    append_sentence(text, "This identified %lld record%s", identified_count, get_plural_suffix(identified_count));
    if (report->first_fetch_ms && g_str_equal(first_day, last_day))
        g_string_append_printf(text, " on %s", first_day);
    else if (report->first_fetch_ms)
        g_string_append_printf(text, " between %s and %s", first_day, last_day);
    if (report->max_depth)
        g_string_append_printf(text, ", and we read records from %u round%s of citation searching", report->max_depth,
                               get_plural_suffix(report->max_depth));
    g_string_append_c(text, '.');
}

static void describe_removals(const struct search_report *report, GString *text)
{
    long long duplicate_count = sum_columns(report, "duplicates");
    append_sentence(text,
                    "Of %lld records identified, %lld %s removed as duplicates after a comparison of identifiers, "
                    "titles, authors and publication details.",
                    sum_columns(report, "identified"), duplicate_count, duplicate_count == 1 ? "was" : "were");
    if (flow_get_count(report->status, "possible_duplicates"))
        append_sentence(text, "Pairs of possible duplicates that remain undecided: %lld.",
                        flow_get_count(report->status, "possible_duplicates"));
    if (sum_columns(report, "already_screened"))
        append_sentence(text, "A further %lld had been screened earlier.", sum_columns(report, "already_screened"));
    if (sum_columns(report, "unavailable"))
        append_sentence(text, "A further %lld could not be retrieved.", sum_columns(report, "unavailable"));
}

static void describe_ranking(const struct search_report *report, GString *text)
{
    g_auto(GStrv) names = json_to_strings(report->strategies);
    g_autofree char *used = g_strjoinv("”, then “", names);
    const char *strategies = *used ? used : json_get_string(report->status, "strategy");
    append_sentence(text, "Records were read in the order of Spoor's strategy “%s”%s.", strategies,
                    g_str_equal(strategies, "guided")
                        ? ", an active-learning model of their text and links that is refitted as decisions are made"
                        : "");
    if (has_string(report->status, "judge", "human"))
        return;
    const char *model = json_get_string(json_object_get(report->spec, "judge"), "model");
    if (json_get_integer(report->status, "reviewers_per_record", 1) > 1) {
        append_sentence(text,
                        "A language model%s%s, called the judge below, acted as one of the reviewers of each record.",
                        model ? ", " : "", model ? model : "");
        return;
    }
    append_sentence(
        text, "An automatic classifier (Spoor's “%s” judge%s%s) excluded %lld and included %lld without a reviewer.",
        json_get_string(report->status, "judge"), model ? ", with the model " : "", model ? model : "",
        sum_columns(report, "excluded_by_judge"), sum_columns(report, "included_by_judge"));
}

static void describe_reviewers(const struct search_report *report, GString *text)
{
    long long required_count = json_get_integer(report->status, "reviewers_per_record", 1);
    if (required_count > 1 && report->reviewer_count)
        append_sentence(
            text,
            "Titles and abstracts were screened independently by %lld %s, blind to the other reviewers' "
            "decisions. A decision needed the agreement of %lld reviewers or a ruling by the review's lead.",
            (long long)report->reviewer_count, report->reviewer_count == 1 ? "person" : "people", required_count);
    else if (report->reviewer_count > 1)
        append_sentence(text, "Titles and abstracts were divided among %lld reviewers, with one for each record.",
                        (long long)report->reviewer_count);
    else if (has_string(report->status, "judge", "human"))
        append_sentence(text, "Titles and abstracts were screened by one reviewer.");
    size_t index;
    const json_t *pair;
    json_array_foreach (report->agreement, index, pair) {
        const json_t *names = json_object_get(pair, "reviewers");
        append_sentence(text, "%s and %s agreed on %lld of %lld records", json_string_value(json_array_get(names, 0)),
                        json_string_value(json_array_get(names, 1)), flow_get_count(pair, "agreed"),
                        flow_get_count(pair, "records"));
        if (json_is_number(json_object_get(pair, "kappa")))
            g_string_append_printf(text, " (Cohen's kappa %.2f)", json_get_number(pair, "kappa", 0));
        g_string_append_c(text, '.');
    }
}

static void describe_outcome(const struct search_report *report, GString *text)
{
    const json_t *status = report->status, *stopping = json_object_get(status, "stopping");
    g_autofree char *stop = report_describe_stop(status);
    if (json_get_string(status, "stop_reason") || json_get_string(status, "error"))
        append_sentence(text, "Screening ended because %s.", stop);
    else
        append_sentence(text, "No automatic stopping rule had ended screening when this paragraph was written.");
    double p_value = json_get_number(stopping, "p_value", -1);
    if (p_value >= 0 && sum_columns(report, "unread"))
        append_sentence(
            text,
            "A hypergeometric test (Callaghan and Müller-Hansen, 2020) %s the hypothesis that recall was "
            "below %g%% in the pool of %lld records (p = %.3g); it says nothing about records outside that pool.",
            p_value < SIGNIFICANCE_LEVEL ? "rejected" : "did not reject",
            100 * json_get_number(stopping, "recall_target", 0), flow_get_count(stopping, "pool_size"), p_value);
    long long excluded_count = sum_columns(report, "excluded"), included_count = sum_columns(report, "included");
    long long undecided_count = sum_columns(report, "undecided");
    append_sentence(text, "Of %lld record%s screened, we excluded %lld and kept %lld for full-text assessment",
                    excluded_count + included_count + undecided_count,
                    get_plural_suffix(excluded_count + included_count + undecided_count), excluded_count,
                    included_count);
    if (undecided_count)
        g_string_append_printf(text, ", and %lld had no final decision", undecided_count);
    g_string_append_printf(text, "; we left %lld unread.", sum_columns(report, "unread"));
    long long incomplete_count = MAX(flow_get_count(status, "incomplete_lists"), flow_get_count(status, "cut_short"));
    if (incomplete_count || flow_get_count(status, "withheld"))
        append_sentence(text,
                        "Of the lists of references, citing records and search results, %lld could not be read to the "
                        "end, and publishers withheld %lld.",
                        incomplete_count, flow_get_count(status, "withheld"));
}

void export_methods(const struct search_report *report, FILE *out)
{
    g_autoptr(GString) text = g_string_new("Records were identified and screened with Spoor " PACKAGE_VERSION ".");
    describe_searches(report, text);
    describe_citation_searching(report, text);
    describe_removals(report, text);
    describe_ranking(report, text);
    describe_reviewers(report, text);
    describe_outcome(report, text);
    g_autofree char *paragraph = text_to_single_line(text->str, text->len);
    fprintf(out, "%s\n", paragraph);
}
