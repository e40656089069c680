#include "cli/bench_graphs.h"

#include <math.h>
#include <time.h>

#include "base/fields.h"
#include "cli/bench_scores.h"
#include "cli/bench_table.h"
#include "engine/offline.h"
#include "format/graph_files.h"

constexpr size_t MAX_RUNS = 10000;
/* Below this many misses, a task's ratio is mostly noise. */
constexpr double MIN_RELIABLE_MISSES = 20;

struct bench {
    const struct bench_options *options;
    json_t *baselines; /* the fewest misses, by "task mode"; nullptr without --rivals */
    json_t *scores;
    const char *graph_name; /* of `dataset` */
    struct dataset *dataset;
};

/* Rows of `guided` are not baselines. */
static json_t *read_baselines(const char *path, GError **error)
{
    g_autoptr(json_t) rows = bench_read_table(path, STRING_LIST("task", "mode", "strategy", "misses"), 4, error);
    g_autoptr(json_t) baselines = rows ? json_object() : nullptr;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *key = g_strjoin(" ", json_get_string(row, "task"), json_get_string(row, "mode"), nullptr);
        double misses = bench_get_number(row, "misses", path, error);
        if (isnan(misses))
            return nullptr;
        if (!g_str_has_prefix(json_get_string(row, "strategy"), "guided") &&
            misses < json_get_number(baselines, key, INFINITY))
            json_object_set_new(baselines, key, json_real(misses));
    }
    return g_steal_pointer(&baselines);
}

static bool check_task(const json_t *task, const char *json_path, GError **error)
{
    if (!fields_check_keys(
            task, json_path,
            STRING_LIST("name", "graph", "class", "targets", "stop_at", "seeds", "features", "keywords", "description"),
            error))
        return false;
    const char *text;
    for (const char *const *key = STRING_LIST("name", "graph", "class"); *key; key++)
        if (!field_require_key(task, json_path, *key, error) ||
            !field_read_string(task, json_path, *key, ID_MAX_BYTES, &text, error))
            return false;
    int64_t stop_at;
    json_t *runs;
    if (!field_require_key(task, json_path, "stop_at", error) ||
        !field_read_integer(task, json_path, "stop_at", 1, INT32_MAX, &stop_at, error) ||
        !field_require_key(task, json_path, "seeds", error) ||
        !field_read_array(task, json_path, "seeds", MAX_RUNS, &runs, error))
        return false;
    return json_is_array(json_array_get(runs, 0)) ||
           error_set(error, ERROR_INVALID, "%s.seeds must hold a list of ids for each run", json_path);
}

/* The tasks whose name contains `name_filter`. */
static json_t *read_tasks(const char *path, const char *name_filter, GError **error)
{
    g_autofree char *bytes = nullptr;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return nullptr;
    g_autoptr(json_t) all_tasks = json_parse_bytes(bytes, size, error), selected_tasks = json_array();
    if (!all_tasks) {
        g_prefix_error(error, "%s: ", path);
        return nullptr;
    }
    for (size_t i = 0; i < json_array_size(all_tasks); i++) {
        json_t *task = json_array_get(all_tasks, i);
        g_autofree char *json_path = g_strdup_printf("tasks[%zu]", i);
        if (!check_task(task, json_path, error))
            return nullptr;
        if (strstr(json_get_string(task, "name"), name_filter))
            json_array_append(selected_tasks, task);
    }
    if (json_array_size(selected_tasks))
        return g_steal_pointer(&selected_tasks);
    if (json_array_size(all_tasks))
        error_set(error, ERROR_INVALID, "no task of %s has \"%s\" in its name", path, name_filter);
    else
        error_set(error, ERROR_INVALID, "%s must hold a list of tasks", path);
    return nullptr;
}

static bool load_graph(struct bench *bench, const json_t *task, GError **error)
{
    const char *name = json_get_string(task, "graph");
    if (g_strcmp0(name, bench->graph_name) == 0)
        return true;
    g_autofree char *path = g_build_filename(bench->options->data_directory, name, nullptr);
    dataset_unref(bench->dataset);
    bench->graph_name = name;
    bench->dataset = graph_load(path, nullptr, error);
    return bench->dataset;
}

static bool check_seeds(const struct bench *bench, const json_t *seeds, GError **error)
{
    for (size_t i = 0; i < json_array_size(seeds); i++) {
        g_autofree char *id = json_scalar_to_text(json_array_get(seeds, i));
        if (id && dataset_find(bench->dataset, id) == NO_NODE)
            return error_set(error, ERROR_INVALID, "the seed \"%s\" is not in the graph %s", id, bench->graph_name);
    }
    return true;
}

static json_t *make_session_request(const struct bench *bench, const json_t *task, const char *mode, json_t *strategy,
                                    size_t run)
{
    json_t *session = json_pack(
        "{s{sssssb} sO s{sssssO} sO sI si s{sI} s{sO}}", "source", "type", "graph", "graph", bench->graph_name, "blind",
        g_str_equal(mode, "blind"), "seeds", json_array_get(json_object_get(task, "seeds"), run), "judge", "type",
        "field", "field", "class", "equals", json_object_get(task, "class"), "strategy", strategy, "random_seed",
        (json_int_t)run, "concurrency", bench->options->concurrency, "budget", "nodes",
        (json_int_t)bench->dataset->node_count, "stop", "targets", json_object_get(task, "stop_at"));
    for (const char *const *key = STRING_LIST("features", "keywords", "description"); *key; key++)
        if (json_object_get(task, *key))
            json_object_set(session, *key, json_object_get(task, *key));
    return session;
}

/* Fetches that were still in flight when the last target came are not counted. */
static bool count_misses(const struct network *network, uint32_t stop_at, uint32_t *misses, GError **error)
{
    uint32_t targets = 0, step = 0;
    while (step < network->step_count && targets < stop_at)
        targets += network->nodes[network->steps[step++]].label == LABEL_TARGET;
    *misses = step - targets;
    return targets == stop_at ||
           error_set(error, ERROR_INVALID, "stop_at is %u, but the seeds lead to only %u targets", stop_at, targets);
}

static bool run_row(const struct bench *bench, const json_t *task, const char *mode, const char *name, GError **error)
{
    g_autofree char *key = g_strjoin(" ", json_get_string(task, "name"), mode, nullptr);
    double baseline = json_get_number(bench->baselines, key, NAN);
    if (bench->baselines && isnan(baseline))
        return error_set(error, ERROR_INVALID, "%s has no rival for task \"%s\" in mode %s",
                         bench->options->baseline_path, json_get_string(task, "name"), mode);
    size_t runs = MIN(json_array_size(json_object_get(task, "seeds")), (size_t)bench->options->max_runs);
    uint32_t stop_at = (uint32_t)json_number_value(json_object_get(task, "stop_at"));
    g_autoptr(GString) per_run = g_string_new(nullptr);
    double step_count = 0, total_misses = 0;
    clock_t start = clock();
    for (size_t run = 0; run < runs; run++) {
        g_autoptr(json_t) session =
            make_session_request(bench, task, mode, json_object_get(bench->options->strategies, name), run);
        struct engine *engine = check_seeds(bench, json_object_get(session, "seeds"), error)
                                    ? offline_open(session, bench->dataset, error)
                                    : nullptr;
        if (!engine)
            return false;
        offline_run(engine, nullptr);
        uint32_t misses;
        bool is_reached = count_misses(engine_get_network(engine), stop_at, &misses, error);
        step_count += engine_get_network(engine)->step_count;
        engine_free(engine);
        if (!is_reached)
            return false;
        total_misses += misses;
        g_string_append_printf(per_run, "%s%u", run ? "," : "", misses);
    }
    double seconds = (double)MAX(clock() - start, 1) / CLOCKS_PER_SEC, mean = total_misses / (double)runs;
    printf("%s\t%s\t%s\t%.1f\t%s\t%.0f\n", json_get_string(task, "name"), mode, name, mean, per_run->str,
           step_count / seconds);
    fflush(stdout);
    g_autofree char *group = g_strjoin(" ", mode, name, nullptr);
    /* A task without a miss would make the geometric mean zero or infinite. */
    if (bench->baselines)
        bench_add_ratio(bench->scores, group, json_get_string(task, "name"), MAX(mean, 1) / MAX(baseline, 1),
                        baseline >= MIN_RELIABLE_MISSES);
    return true;
}

static bool run_task(struct bench *bench, const json_t *task, GError **error)
{
    if (!load_graph(bench, task, error))
        return false;
    for (char **mode = bench->options->modes; *mode; mode++) {
        for (void *item = json_object_iter(bench->options->strategies); item;
             item = json_object_iter_next(bench->options->strategies, item))
            if (!run_row(bench, task, *mode, json_object_iter_key(item), error))
                return false;
    }
    return true;
}

static bool run_tasks(struct bench *bench, const json_t *tasks, GError **error)
{
    puts("task\tmode\tstrategy\tmisses\tper_run\tsteps_per_cpu_s");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        if (!run_task(bench, json_array_get(tasks, i), error)) {
            g_prefix_error(error, "task %s: ", json_get_string(json_array_get(tasks, i), "name"));
            return false;
        }
    }
    bench_print_scores(bench->scores);
    return true;
}

bool bench_run_graphs(const struct bench_options *options, GError **error)
{
    g_autoptr(json_t) tasks = read_tasks(options->task_path, options->name_filter, error);
    if (!tasks)
        return false;
    g_autoptr(json_t) baselines = options->baseline_path ? read_baselines(options->baseline_path, error) : nullptr;
    g_autoptr(json_t) scores = json_object();
    struct bench bench = {options, baselines, scores};
    bool is_complete = (baselines || !options->baseline_path) && run_tasks(&bench, tasks, error);
    dataset_unref(bench.dataset);
    return is_complete;
}
