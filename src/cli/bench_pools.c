#include "cli/bench_pools.h"

#include <errno.h>
#include <math.h>
#include <time.h>

#include "cli/bench_scores.h"
#include "cli/bench_table.h"
#include "engine/offline.h"

constexpr double RECALL_TARGET = 0.95;
/* An order file has a forecast after every this many decisions. */
constexpr uint32_t FORECAST_INTERVAL = 25;

struct pool {
    const char *name;
    json_t *records;  /* as a session imports them, by id */
    json_t *includes; /* the ids of the included records, as keys */
    bool has_references;
};

struct screening_result {
    double loss;      /* the area above the recall curve: 0 is the best order, and 0.5 a random one */
    double misses_95; /* the excluded records read before RECALL_TARGET of the includes */
};

/* The state of one simulated review. The counts leave out the two prior records. */
struct review {
    const struct pool *pool;
    struct engine *engine;
    GHashTable *ids_by_node; /* GPtrArray of the ids that the session has merged into the node */
    FILE *order_file;
    uint32_t include_count, found_count, miss_count, decision_count;
    struct screening_result result;
};

static void clear_pool(struct pool *pool)
{
    json_decref(pool->records);
    json_decref(pool->includes);
}

static json_t *split_cell(const json_t *row, const char *column, const char *separator)
{
    g_auto(GStrv) items = g_strsplit(json_get_string(row, column), separator, -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return json_new_strings((const char *const *)items);
}

static json_t *make_record(const json_t *row)
{
    json_t *record = json_pack(
        "{sososo}", "text", json_sprintf("%s\n%s", json_get_string(row, "title"), json_get_string(row, "abstract")),
        "authors", split_cell(row, "authors", ";"), "references", split_cell(row, "references", "|"));
    for (const char *const *key = STRING_LIST("id", "title", "doi", "pmid", "venue"); *key; key++)
        if (*json_get_string(row, *key))
            json_object_set(record, *key, json_object_get(row, *key));
    if (*json_get_string(row, "year"))
        json_object_set_new(record, "year", json_integer(g_ascii_strtoll(json_get_string(row, "year"), nullptr, 10)));
    return record;
}

static bool load_pool(const struct bench_options *options, struct pool *pool, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.csv.gz", options->data_directory, pool->name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        path[strlen(path) - strlen(".gz")] = '\0';
    g_autoptr(json_t) rows = bench_read_table(
        path, STRING_LIST("id", "title", "truth", "abstract", "doi", "pmid", "year", "authors", "venue", "references"),
        3, error);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *id = json_get_string(row, "id");
        double truth = bench_get_number(row, "truth", path, error);
        if (isnan(truth))
            return false;
        if (!*id || json_object_get(pool->records, id))
            return error_set(error, ERROR_INVALID, "%s: the id \"%s\" is empty or repeated", path, id);
        json_object_set_new(pool->records, id, make_record(row));
        if (truth > 0)
            json_object_set_new(pool->includes, id, json_true());
        pool->has_references |= *json_get_string(row, "references") != '\0';
    }
    return rows;
}

static bool check_priors(const struct pool *pool, const char *included_id, const char *excluded_id, GError **error)
{
    if (!json_object_get(pool->includes, included_id))
        return error_set(error, ERROR_INVALID, "included_prior \"%s\" is not an included record", included_id);
    if (!json_object_get(pool->records, excluded_id) || json_object_get(pool->includes, excluded_id))
        return error_set(error, ERROR_INVALID, "excluded_prior \"%s\" is not an excluded record", excluded_id);
    size_t include_count = json_object_size(pool->includes);
    return (include_count > 1 && json_object_size(pool->records) > include_count + 1) ||
           error_set(error, ERROR_INVALID, "a pool needs at least two included and two excluded records");
}

/* Opens the session, and finds each record's node. */
static bool start_review(struct review *review, const json_t *run, json_t *strategy, size_t run_index, GError **error)
{
    const char *included_id = json_get_string(run, "included_prior"),
               *excluded_id = json_get_string(run, "excluded_prior");
    if (!check_priors(review->pool, included_id, excluded_id, error))
        return false;
    json_t *records = json_array(), *record;
    const char *id;
    json_object_foreach (review->pool->records, id, record) {
        json_array_append_new(records, record = json_copy(record));
        if (g_str_equal(id, included_id) || g_str_equal(id, excluded_id))
            json_object_set_new(record, "label", json_string(g_str_equal(id, included_id) ? "target" : "other"));
    }
    g_autoptr(json_t) request =
        json_pack("{s[{ssso}] s{ss} sO sI}", "imports", "name", review->pool->name, "records", records, "judge", "type",
                  "human", "strategy", strategy, "random_seed", (json_int_t)run_index);
    if (!(review->engine = offline_open(request, nullptr, error)))
        return false;

    json_object_foreach (review->pool->records, id, record) {
        if (g_str_equal(id, included_id) || g_str_equal(id, excluded_id))
            continue;
        void *node = GUINT_TO_POINTER(network_find(engine_get_network(review->engine), id));
        if (!g_hash_table_contains(review->ids_by_node, node))
            g_hash_table_insert(review->ids_by_node, node, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(review->ids_by_node, node), (char *)id);
    }
    review->include_count = json_object_size(review->pool->includes) - 1;
    return true;
}

static void write_order_row(const struct review *review, const char *id, bool is_included, double probability,
                            bool has_forecast)
{
    g_autoptr(json_t) forecast = has_forecast ? engine_get_forecast(review->engine) : nullptr;
    double next, low, high;
    fprintf(review->order_file, "%s\t%d\t%.6g", id, is_included, probability);
    if (json_unpack(forecast, "{sFs[FF]}", "next_100", &next, "interval", &low, &high) == 0)
        fprintf(review->order_file, "\t%g\t%g\t%g\n", next, low, high);
    else
        fputs("\t\t\t\n", review->order_file);
}

/* Duplicates that the session has merged count as read together. Returns whether any of them is included. */
static bool read_node(struct review *review, node_t node)
{
    const GPtrArray *ids = g_hash_table_lookup(review->ids_by_node, GUINT_TO_POINTER(node));
    uint32_t required_count = (uint32_t)ceil(RECALL_TARGET * review->include_count - 1e-9);
    bool has_include = false;
    for (guint i = 0; ids && i < ids->len; i++) {
        bool is_included = json_object_get(review->pool->includes, ids->pdata[i]);
        if (review->order_file)
            write_order_row(review, ids->pdata[i], is_included, engine_get_probability(review->engine, node),
                            review->decision_count % FORECAST_INTERVAL == 0);
        review->decision_count++;
        review->miss_count += !is_included;
        review->result.loss += is_included ? review->miss_count : 0;
        if (is_included && ++review->found_count == required_count)
            review->result.misses_95 = review->miss_count;
        has_include |= is_included;
    }
    g_hash_table_remove(review->ids_by_node, GUINT_TO_POINTER(node));
    return has_include;
}

/* Reads up to the last include, or to the end of the pool if the order is written. */
static bool screen_pool(struct review *review, GError **error)
{
    const struct network *network = engine_get_network(review->engine);
    for (uint32_t step = 0; step < network->step_count; step++) /* the duplicates of the priors */
        if (network->nodes[network->steps[step]].label != LABEL_NONE)
            read_node(review, network->steps[step]);
    while (review->order_file || review->found_count < review->include_count) {
        node_t node;
        uint32_t skipped_count;
        offline_run(review->engine, nullptr);
        if (!engine_list_review_queue(review->engine, 1, &node, &skipped_count))
            break;
        engine_label_node(review->engine, node, read_node(review, node) ? LABEL_TARGET : LABEL_OTHER, false, nullptr);
    }
    review->result.loss /=
        (double)review->include_count * (double)(json_object_size(review->pool->records) - 2 - review->include_count);
    return review->found_count == review->include_count ||
           error_set(error, ERROR_INVALID, "the session offered only %u of the %u included records",
                     review->found_count, review->include_count);
}

static bool open_order_file(struct review *review, const char *directory, const char *strategy, size_t run_index,
                            GError **error)
{
    if (!directory)
        return true;
    g_autofree char *path = g_strdup_printf("%s/%s.%s.%zu.tsv", directory, review->pool->name, strategy, run_index);
    if (g_mkdir_with_parents(directory, 0777) != 0 || !(review->order_file = fopen(path, "we")))
        return error_set(error, ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno));
    fputs("id\ttruth\tchance\tnext_100\tlow\thigh\n", review->order_file);
    return true;
}

static bool run_review(const struct bench_options *options, struct review *review, const char *strategy,
                       const json_t *run, size_t run_index, GError **error)
{
    g_autoptr(GHashTable) ids_by_node = review->ids_by_node =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
    bool is_complete = start_review(review, run, json_object_get(options->strategies, strategy), run_index, error) &&
                       open_order_file(review, options->order_directory, strategy, run_index, error) &&
                       screen_pool(review, error);
    g_clear_pointer(&review->engine, engine_free);
    if (review->order_file && fclose(review->order_file) != 0 && is_complete)
        return error_set(error, ERROR_INVALID, "cannot write to %s: %s", options->order_directory, g_strerror(errno));
    return is_complete;
}

static bool add_baseline(const struct bench_options *options, const json_t *run, struct screening_result *total,
                         GError **error)
{
    if (!*json_get_string(run, "loss")) {
        total->loss = NAN;
        return true;
    }
    total->loss += bench_get_number(run, "loss", options->task_path, error);
    total->misses_95 += *error ? 0 : bench_get_number(run, "misses_95", options->task_path, error);
    return !*error;
}

/* Prints one row, and adds its ratios to `scores` if every run has the baseline's figures. */
static bool run_strategy(const struct bench_options *options, const struct pool *pool, const json_t *runs,
                         const char *strategy, json_t *scores, GError **error)
{
    struct screening_result total = {}, baseline = {};
    size_t run_count = MIN(json_array_size(runs), (size_t)options->max_runs);
    double decision_count = 0;
    clock_t start = clock();
    for (size_t i = 0; i < run_count; i++) {
        struct review review = {pool};
        if (!add_baseline(options, json_array_get(runs, i), &baseline, error) ||
            !run_review(options, &review, strategy, json_array_get(runs, i), i, error))
            return false;
        total.loss += review.result.loss;
        total.misses_95 += review.result.misses_95;
        decision_count += review.decision_count;
    }
    double seconds = (double)MAX(clock() - start, 1) / CLOCKS_PER_SEC, count = (double)run_count;
    printf("%s\t%s\t%.5f\t%.1f\t%.0f\n", pool->name, strategy, total.loss / count, total.misses_95 / count,
           decision_count / seconds);
    fflush(stdout);
    if (baseline.loss > 0) {
        const char *kind = pool->has_references ? "linked" : "text";
        g_autofree char *loss_group = g_strdup_printf("%s %s loss", kind, strategy);
        g_autofree char *misses_group = g_strdup_printf("%s %s misses_95", kind, strategy);
        bench_add_ratio(scores, loss_group, pool->name, total.loss / baseline.loss, true);
        bench_add_ratio(scores, misses_group, pool->name, (total.misses_95 + count) / (baseline.misses_95 + count),
                        true);
    }
    return true;
}

static bool run_pool(const struct bench_options *options, const char *name, const json_t *runs, json_t *scores,
                     GError **error)
{
    [[gnu::cleanup(clear_pool)]] struct pool pool = {name, json_object(), json_object()};
    if (!load_pool(options, &pool, error))
        return false;
    for (void *item = json_object_iter(options->strategies); item;
         item = json_object_iter_next(options->strategies, item)) {
        if (!run_strategy(options, &pool, runs, json_object_iter_key(item), scores, error)) {
            g_prefix_error(error, "pool %s: ", name);
            return false;
        }
    }
    return true;
}

bool bench_run_pools(const struct bench_options *options, GError **error)
{
    g_autoptr(json_t) rows = bench_read_table(
        options->task_path, STRING_LIST("pool", "included_prior", "excluded_prior", "loss", "misses_95"), 3, error);
    if (!rows)
        return false;
    g_autoptr(json_t) runs_by_pool = json_object(), scores = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_get_string(json_array_get(rows, i), "pool");
        if (strstr(name, options->name_filter) && !json_object_get(runs_by_pool, name))
            json_object_set_new(runs_by_pool, name, json_array());
        json_array_append(json_object_get(runs_by_pool, name), json_array_get(rows, i));
    }
    if (!json_object_size(runs_by_pool))
        return error_set(error, ERROR_INVALID, "no pool of %s has \"%s\" in its name", options->task_path,
                         options->name_filter);

    puts("pool\tstrategy\tloss\tmisses_95\tsteps_per_cpu_s");
    const char *name;
    json_t *runs;
    json_object_foreach (runs_by_pool, name, runs)
        if (!run_pool(options, name, runs, scores, error))
            return false;
    bench_print_scores(scores);
    return true;
}
