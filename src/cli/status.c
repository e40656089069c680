#include "cli/status.h"

#include "cli/terminal.h"

/* The significance level of the hypergeometric test. */
constexpr double SIGNIFICANCE_LEVEL = 0.05;

/* Counts that are shown only if they are not zero. */
static const struct {
    const char *key, *heading, *explanation;
    const char *line_text; /* null if the status line omits the count */
} optional_counts[] = {
    {"imported", "imported", ""},
    {"to_review", "to review", "", "to review"},
    {"conflicts", "conflicts", " among reviewers; see spoor conflicts", "conflicts"},
    {"failed", "failed", "", "failed"},
    {"skipped", "skipped", ""},
    {"cut_short", "cut short", ""},
    {"withheld", "withheld", ""},
    {"incomplete_lists", "incomplete", " lists; spoor resume requests them again", "lists incomplete"},
    {"retrying", "retrying", " requests", "retrying"},
    {"beyond_depth", "max depth", " nodes have links beyond the limit; see spoor change --max-depth"},
    {"duplicates", "duplicates", " merged"},
    {"possible_duplicates", "duplicates", " possible; see spoor duplicates --possible"},
    {"merge_conflicts", "conflicts", " merged records have different decisions; see spoor duplicates"},
};

static double get_bound(const json_t *object, size_t index)
{
    return json_number_value(json_array_get(json_object_get(object, "interval"), index));
}

static void append_reason(GString *line, const json_t *object, const char *key)
{
    g_autofree char *reason = get_display_text(object, key, REASON_DISPLAY_BYTES);
    if (*reason)
        g_string_append_printf(line, " (%s)", reason);
}

static void append_wait(GString *line, const json_t *waiting)
{
    if (json_get_string(waiting, "until"))
        g_string_append_printf(line, " until %.20s", json_get_string(waiting, "until"));
    append_reason(line, waiting, "reason");
}

static void append_state(GString *line, const json_t *status)
{
    g_string_append(line, json_get_string(status, "state"));
    if (json_is_object(json_object_get(status, "waiting")))
        append_wait(line, json_object_get(status, "waiting"));
    else
        append_reason(line, status, json_get_string(status, "error") ? "error" : "stop_reason");
}

char *format_status_line(const json_t *status)
{
    GString *line = g_string_new(nullptr);
    long long node_budget = json_get_count(json_object_get(status, "budget"), "nodes");
    g_string_append_printf(line, "%lld", json_get_count(status, "fetched"));
    /* Imported records count as fetched, but use no budget. Each run has its own budget. */
    if (node_budget && !json_get_count(status, "imported") && json_get_count(status, "run") < 2)
        g_string_append_printf(line, "/%lld", node_budget);
    g_string_append_printf(line, " fetched, %lld targets, ", json_get_count(status, "targets"));
    if (json_is_number(json_object_get(status, "recall")))
        g_string_append_printf(line, "recall %.1f%%, ", 100 * json_get_number(status, "recall", 0));
    for (size_t i = 0; i < G_N_ELEMENTS(optional_counts); i++)
        if (optional_counts[i].line_text && json_get_count(status, optional_counts[i].key))
            g_string_append_printf(line, "%lld %s, ", json_get_count(status, optional_counts[i].key),
                                   optional_counts[i].line_text);
    append_state(line, status);
    return g_string_free(line, FALSE);
}

void print_status_line(const json_t *status)
{
    g_autofree char *line = format_status_line(status);
    puts(line);
}

static void print_counts(const json_t *status)
{
    for (auto key = STRING_LIST("fetched", "targets", "frontier"); *key; key++)
        printf("%-10s %lld\n", *key, json_get_count(status, *key));
    for (size_t i = 0; i < G_N_ELEMENTS(optional_counts); i++) {
        long long count = json_get_count(status, optional_counts[i].key);
        if (!count)
            continue;
        printf("%-10s %lld%s", optional_counts[i].heading, count, optional_counts[i].explanation);
        if (g_str_equal(optional_counts[i].key, "retrying"))
            print_field(": ", status, "retry_reason", REASON_DISPLAY_BYTES);
        putchar('\n');
    }
}

static void print_usage(const json_t *status, const char *unit)
{
    const json_t *budget = json_object_get(status, "budget");
    long long spent = json_get_count(json_object_get(status, "spent"), unit);
    if (json_is_integer(json_object_get(budget, unit)))
        printf("%-10s %lld of %lld\n", unit, spent, json_get_count(budget, unit));
    else if (spent)
        printf("%-10s %lld\n", unit, spent);
}

static void print_sources(const json_t *sources)
{
    size_t index;
    const json_t *source;
    json_array_foreach (sources, index, source) {
        const json_t *spent = json_object_get(source, "spent"), *waiting = json_object_get(source, "waiting");
        g_autoptr(GString) wait = g_string_new(json_is_object(waiting) ? ", waiting" : "");
        append_wait(wait, waiting);
        print_field("source     ", source, "type", TITLE_DISPLAY_BYTES);
        printf(": %lld requests, %lld credits%s\n", json_get_count(spent, "requests"), json_get_count(spent, "credits"),
               wait->str);
    }
}

static void print_recall(const json_t *status)
{
    const json_t *counts = json_object_get(status, "recall_counts");
    printf("recall     %.1f%%: %lld of %lld", 100 * json_get_number(status, "recall", 0),
           json_get_count(counts, "found"), json_get_count(counts, "of"));
    if (json_is_array(json_object_get(counts, "interval")))
        printf(" known targets; 95%% interval %.0f%% to %.0f%%", 100 * get_bound(counts, 0),
               100 * get_bound(counts, 1));
    putchar('\n');
}

static void print_forecast(const json_t *forecast)
{
    printf("expected   %.0f targets in the next 100 fetches (80%%: %.0f to %.0f), %.0f on the present frontier\n",
           json_get_number(forecast, "next_100", 0), get_bound(forecast, 0), get_bound(forecast, 1),
           json_get_number(forecast, "on_frontier", 0));
}

static void print_stopping(const json_t *stopping)
{
    double target_percent = 100 * json_get_number(stopping, "recall_target", 0);
    printf("advice     %s screening; the target is %g%% recall of the %lld known records\n",
           json_get_boolean(stopping, "recommended", false) ? "you can stop" : "continue", target_percent,
           json_get_count(stopping, "pool_size"));
    if (json_is_number(json_object_get(stopping, "estimated_recall"))) {
        printf("estimate   %.1f%% recall", 100 * json_get_number(stopping, "estimated_recall", 0));
        if (json_is_array(json_object_get(stopping, "interval")))
            printf(" (%.1f%% to %.1f%%)", 100 * get_bound(stopping, 0), 100 * get_bound(stopping, 1));
        putchar('\n');
    }
    double p_value = json_get_number(stopping, "p_value", -1);
    if (p_value >= 0)
        printf("test       p = %.3g; the hypergeometric test %s %g%% recall of these records\n", p_value,
               p_value < SIGNIFICANCE_LEVEL ? "supports" : "does not yet support", target_percent);
}

void print_run_summary(const json_t *run)
{
    printf("run %-6lld %lld new, %lld of them targets", json_get_count(run, "run"), json_get_count(run, "fetched"),
           json_get_count(run, "targets"));
    for (auto key = STRING_LIST("checked", "changed", "gone", "unchecked"); *key; key++)
        if (json_get_count(run, *key))
            printf(", %lld %s", json_get_count(run, *key), *key);
    print_field("; started ", run, "started", TITLE_DISPLAY_BYTES);
    putchar('\n');
}

void print_status(const json_t *status)
{
    g_autoptr(GString) state = g_string_new(nullptr);
    append_state(state, status);
    print_field("session    ", status, "id", ID_DISPLAY_BYTES);
    print_field("  ", status, "name", REASON_DISPLAY_BYTES);
    printf("\nstate      %s\ncrawl      judge %s, strategy %s", state->str, json_get_string(status, "judge"),
           json_get_string(status, "strategy"));
    const json_t *sources = json_object_get(status, "sources");
    if (json_array_size(sources) < 2)
        print_field(", source ", status, "source", TITLE_DISPLAY_BYTES);
    print_field(" at ", status, "site", TITLE_DISPLAY_BYTES);
    putchar('\n');
    if (json_is_object(json_object_get(status, "run_summary")))
        print_run_summary(json_object_get(status, "run_summary"));
    if (json_get_string(status, "next_run"))
        printf("next run   %.20s\n", json_get_string(status, "next_run"));
    print_counts(status);
    print_usage(status, "requests");
    print_usage(status, "credits");
    if (json_object_get(json_object_get(status, "spent"), "tokens"))
        print_usage(status, "tokens");
    if (json_array_size(sources) > 1)
        print_sources(sources);
    if (json_is_number(json_object_get(status, "recall")))
        print_recall(status);
    if (json_is_object(json_object_get(status, "forecast")))
        print_forecast(json_object_get(status, "forecast"));
    if (json_is_object(json_object_get(status, "stopping")))
        print_stopping(json_object_get(status, "stopping"));
    print_missing_seeds(status, stdout);
}

void print_missing_seeds(const json_t *status, FILE *output)
{
    size_t index;
    const json_t *seed;
    json_array_foreach (json_object_get(status, "missing_seeds"), index, seed) {
        g_autofree char *id = get_display_text(seed, "id", ID_DISPLAY_BYTES);
        g_autofree char *reason = get_display_text(seed, "reason", REASON_DISPLAY_BYTES);
        fprintf(output, "seed       %s was not fetched: %s\n", id, reason);
    }
}
