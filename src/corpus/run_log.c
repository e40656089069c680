#include "corpus/run_log.h"

#include "base/array.h"

/* An index adds some papers long after their publication, and dates others by their year alone. */
constexpr int64_t OVERLAP_SECONDS = 366 * 86400;

struct run_log {
    struct journal *journal;
    GArray *starts;
    json_t *summaries;
    struct visit *visits;
    size_t visit_capacity;
    struct visit_counts counts;
};

struct run_log *run_log_new(struct journal *journal)
{
    GArray *starts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct run_start)), 1);
    return g_memdup2(&(struct run_log){journal, starts, json_array()}, sizeof(struct run_log));
}

void run_log_free(struct run_log *log)
{
    g_array_unref(log->starts);
    json_decref(log->summaries);
    g_free(log->visits);
    g_free(log);
}

uint32_t run_log_get_number(const struct run_log *log)
{
    return log->starts->len;
}

const struct run_start *run_log_get_start(const struct run_log *log, uint32_t number)
{
    return &g_array_index(log->starts, struct run_start, number - 1);
}

const struct run_start *run_log_get_current(const struct run_log *log)
{
    return run_log_get_start(log, log->starts->len);
}

char *run_log_make_update_date(const struct run_log *log)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(
        run_log_get_start(log, MAX(log->starts->len, 2) - 1)->time / 1000 - OVERLAP_SECONDS);
    return g_date_time_format(time, "%F");
}

uint32_t run_log_find_run_of_step(const struct run_log *log, uint32_t step)
{
    uint32_t low = 1, high = run_log_get_number(log);
    while (low < high) {
        uint32_t middle = (low + high + 1) / 2;
        if (run_log_get_start(log, middle)->step_count < step)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void run_log_set_run(struct run_log *log, uint32_t number, struct run_start start, json_t *summary)
{
    if (number > log->starts->len) {
        g_array_set_size(log->starts, number);
        log->counts = (struct visit_counts){};
    }
    g_array_index(log->starts, struct run_start, number - 1) = start;
    json_array_append_new(log->summaries, summary);
    g_autoptr(json_t) run =
        json_pack("{sI si si si si si sO?}", "time", (json_int_t)start.time, "node_count", start.node_count,
                  "step_count", start.step_count, "charged_step_count", start.charged_step_count, "target_count",
                  start.target_count, "origin_count", start.origin_count, "summary", summary);
    g_autofree char *text = json_to_text(run);
    journal_add(log->journal, (struct change){CHANGE_RUN, NO_NODE, number, .entry.value = text});
}

bool run_log_restore_run(struct run_log *log, uint32_t number, const char *text)
{
    g_autoptr(json_t) run = json_loads(text, 0, nullptr);
    if (!run || number != json_array_size(log->summaries) + 1)
        return false;
    struct run_start start = {json_get_integer(run, "time", 0),         json_get_integer(run, "node_count", 0),
                              json_get_integer(run, "step_count", 0),   json_get_integer(run, "charged_step_count", 0),
                              json_get_integer(run, "target_count", 0), json_get_integer(run, "origin_count", 0)};
    json_t *summary = json_object_get(run, "summary");
    run_log_set_run(log, number, start, json_is_object(summary) ? json_incref(summary) : nullptr);
    return true;
}

const json_t *run_log_get_summaries(const struct run_log *log)
{
    return log->summaries;
}

struct visit run_log_get_visit(const struct run_log *log, node_t node)
{
    return node < log->visit_capacity ? log->visits[node] : (struct visit){};
}

static void count_visit(struct run_log *log, struct visit visit, int sign)
{
    uint32_t run = run_log_get_number(log);
    log->counts.checked += sign * (visit.checked_run == run);
    *(visit.is_gone ? &log->counts.gone : &log->counts.changed) += sign * (visit.changed_run == run);
}

void run_log_set_visit(struct run_log *log, node_t node, struct visit visit)
{
    ARRAY_RESERVE(log->visits, log->visit_capacity, node + 1);
    count_visit(log, log->visits[node], -1);
    count_visit(log, log->visits[node] = visit, 1);
    journal_add(log->journal, (struct change){CHANGE_VISIT, node, .visit = visit});
}

struct visit_counts run_log_get_counts(const struct run_log *log)
{
    return log->counts;
}
