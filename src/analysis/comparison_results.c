#include "analysis/comparison.h"
#include "analysis/results.h"
#include "format/csv.h"

constexpr int CURVE_POINTS = 200;
constexpr int STEPS_PER_PART = 10000;

static const char *const measure_names[SAMPLE_MEASURES] = {
    "recall", "betweenness", "closeness", "target_betweenness", "target_closeness", "mean_degree", "degree_distance"};

struct interval {
    double mean, low, high;
};

/* The 97.5% quantile of Student's t; beyond the table, from its series in 1 / degrees_of_freedom. */
static double get_student_t(size_t degrees_of_freedom)
{
    static const double table[] = {NAN, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365};
    double inverse = 1 / (double)MAX(degrees_of_freedom, 1);
    return degrees_of_freedom < G_N_ELEMENTS(table)
               ? table[degrees_of_freedom]
               : 1.95996 + inverse * (2.3723 + inverse * (2.8225 + inverse * 2.556));
}

/* The mean with its 95% confidence interval, whose bounds are NAN if `count` is 1. */
static struct interval compute_interval(const double *values, size_t count, double max_value)
{
    double total = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    double mean = total / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    double half_width = get_student_t(count - 1) * sqrt(squares / (double)MAX(count - 1, 1) / (double)count);
    return isnan(half_width) ? (struct interval){mean, NAN, NAN}
                             : (struct interval){mean, MAX(mean - half_width, 0), MIN(mean + half_width, max_value)};
}

static const struct trial *get_trials(const struct comparison *comparison, size_t strategy)
{
    return comparison->trials + strategy * comparison->run_count;
}

static struct interval compute_sample_interval(const struct comparison *comparison, size_t strategy, uint32_t sample,
                                               int measure)
{
    double values[COMPARISON_MAX_RUNS];
    for (int64_t run = 0; run < comparison->run_count; run++)
        values[run] = get_trials(comparison, strategy)[run].measures[sample][measure];
    return compute_interval(values, comparison->run_count, measure == SAMPLE_MEAN_DEGREE ? INFINITY : 1);
}

/* Reports exactly 0.25 or 0.5 if the sample size is that share rounded up. */
static double get_sample_share(const struct comparison *comparison, uint32_t sample)
{
    double count = comparison->dataset->node_count, nominal_share = sample ? 0.5 : 0.25;
    return comparison->sample_sizes[sample] == ceil(nominal_share * count) ? nominal_share
                                                                           : comparison->sample_sizes[sample] / count;
}

static uint32_t count_curve_points(const struct comparison *comparison)
{
    return MIN(comparison->budget, CURVE_POINTS);
}

static uint32_t get_fetch_count(const struct comparison *comparison, uint32_t point)
{
    return (uint32_t)((point + 1) * comparison->budget / count_curve_points(comparison));
}

static void compute_curve(const struct comparison *comparison, size_t strategy, struct interval *curve)
{
    uint32_t found_count[COMPARISON_MAX_RUNS] = {0}, step = 0;
    for (uint32_t point = 0; point < count_curve_points(comparison); step = get_fetch_count(comparison, point++)) {
        double recalls[COMPARISON_MAX_RUNS];
        for (int64_t run = 0; run < comparison->run_count; run++) {
            const struct trial *trial = &get_trials(comparison, strategy)[run];
            for (uint32_t i = step, end = MIN(get_fetch_count(comparison, point), trial->step_count); i < end; i++)
                found_count[run] += comparison->targets[trial->order[i]];
            recalls[run] = (double)found_count[run] / comparison->target_count;
        }
        curve[point] = compute_interval(recalls, comparison->run_count, 1);
    }
}

/* The name with its options, such as "forest-fire:burn=0.5". */
static char *format_strategy_name(const struct comparison *comparison, size_t index)
{
    json_t *strategy = json_array_get(comparison->strategies, index), *value;
    GString *name = g_string_new(json_get_string(strategy, "type"));
    const char *key;
    json_object_foreach (strategy, key, value) {
        g_autofree char *text = json_is_string(value) ? json_scalar_to_text(value) : json_to_text(value);
        if (!g_str_equal(key, "type"))
            g_string_append_printf(name, ":%s=%s", key, text);
    }
    return g_string_free(name, FALSE);
}

static json_t *samples_to_json(const struct comparison *comparison, size_t strategy)
{
    json_t *samples = json_array();
    for (uint32_t sample = 0; sample < comparison->sample_count; sample++) {
        json_t *object = json_pack("{so sI}", "share", json_new_rounded(get_sample_share(comparison, sample)), "nodes",
                                   (json_int_t)comparison->sample_sizes[sample]);
        for (int measure = 0; measure < SAMPLE_MEASURES; measure++) {
            struct interval interval = compute_sample_interval(comparison, strategy, sample, measure);
            json_object_set_new(object, measure_names[measure],
                                isnan(interval.mean) ? json_null()
                                                     : json_pack("{so so so}", "mean", json_new_rounded(interval.mean),
                                                                 "low", json_new_rounded(interval.low), "high",
                                                                 json_new_rounded(interval.high)));
        }
        json_array_append_new(samples, object);
    }
    return samples;
}

static json_t *strategy_to_json(const struct comparison *comparison, size_t strategy)
{
    struct interval curve[CURVE_POINTS];
    compute_curve(comparison, strategy, curve);
    json_t *means = json_array(), *lows = json_array(), *highs = json_array();
    for (uint32_t point = 0; point < count_curve_points(comparison); point++) {
        json_array_append_new(means, json_new_rounded(curve[point].mean));
        json_array_append_new(lows, json_new_rounded(curve[point].low));
        json_array_append_new(highs, json_new_rounded(curve[point].high));
    }
    g_autofree char *name = format_strategy_name(comparison, strategy);
    return json_pack("{ss s{so so so} so}", "name", name, "recall", "mean", means, "low", lows, "high", highs,
                     "samples", samples_to_json(comparison, strategy));
}

json_t *comparison_get_result(const struct comparison *comparison)
{
    json_t *fetched = json_array(), *strategies = json_array();
    for (uint32_t point = 0; point < count_curve_points(comparison); point++)
        json_array_append_new(fetched, json_integer(get_fetch_count(comparison, point)));
    for (size_t strategy = 0; strategy < json_array_size(comparison->strategies); strategy++)
        json_array_append_new(strategies, strategy_to_json(comparison, strategy));
    uint32_t count = comparison->dataset->node_count;
    return json_pack("{sI sI so sI sO sb sO so so}", "nodes", (json_int_t)count, "targets",
                     (json_int_t)comparison->target_count, "mean_degree",
                     json_new_rounded((double)comparison->dataset->offsets[count] / count), "runs",
                     (json_int_t)comparison->run_count, "seeds", comparison->seeds, "exact", comparison->is_exact,
                     "notes", comparison->notes, "fetched", fetched, "strategies", strategies);
}

bool comparison_table_parse(const char *name, enum comparison_table *table, GError **error)
{
    g_autoptr(json_t) request = json_pack("{ss?}", "table", name);
    int choice = TABLE_CURVES;
    bool is_valid = field_read_choice(request, "", "table", STRING_LIST("curves", "samples", "steps"), &choice, error);
    *table = choice;
    return is_valid;
}

#define FORMAT_CELL(number) format_number_cell(number, (char[NUMBER_BYTES]){0})

/* Each row ends with the settings, so that a downloaded table identifies its comparison. */
#define SETTING_COLUMNS ",column,class,runs,budget,blind,random_seed\n"
#define WRITE_ROW(out, comparison, ...)                                                                                \
    CSV_WRITE_ROW(out, __VA_ARGS__, (comparison)->column_name, (comparison)->class_name,                               \
                  FORMAT_CELL((comparison)->run_count), FORMAT_CELL((comparison)->budget),                             \
                  (comparison)->is_blind ? "true" : "false",                                                           \
                  g_ascii_dtostr((char[NUMBER_BYTES]){}, NUMBER_BYTES, (comparison)->random_seed))

static void write_curve(const struct comparison *comparison, size_t strategy, const char *name, FILE *out)
{
    struct interval curve[CURVE_POINTS];
    compute_curve(comparison, strategy, curve);
    for (uint32_t point = 0; point < count_curve_points(comparison); point++)
        WRITE_ROW(out, comparison, name, FORMAT_CELL(get_fetch_count(comparison, point)),
                  FORMAT_CELL(curve[point].mean), FORMAT_CELL(curve[point].low), FORMAT_CELL(curve[point].high));
}

static void write_samples(const struct comparison *comparison, size_t strategy, const char *name, FILE *out)
{
    for (uint32_t sample = 0; sample < comparison->sample_count; sample++) {
        for (int measure = 0; measure < SAMPLE_MEASURES; measure++) {
            struct interval interval = compute_sample_interval(comparison, strategy, sample, measure);
            if (!isnan(interval.mean))
                WRITE_ROW(out, comparison, name, FORMAT_CELL(get_sample_share(comparison, sample)),
                          FORMAT_CELL(comparison->sample_sizes[sample]), measure_names[measure],
                          FORMAT_CELL(interval.mean), FORMAT_CELL(interval.low), FORMAT_CELL(interval.high));
        }
    }
}

static void write_steps(const struct comparison *comparison, size_t index, const char *name, uint32_t first, FILE *out)
{
    const struct trial *trial = &comparison->trials[index];
    double found_count = 0, run = (double)(index % comparison->run_count + 1);
    for (uint32_t step = 0; step < MIN(trial->step_count, first + STEPS_PER_PART); step++) {
        node_t node = trial->order[step];
        found_count += comparison->targets[node];
        if (step >= first)
            WRITE_ROW(out, comparison, name, FORMAT_CELL(run), FORMAT_CELL(step + 1),
                      dataset_get_id(comparison->dataset, node), comparison->targets[node] ? "target" : "other",
                      FORMAT_CELL(found_count), FORMAT_CELL(found_count / comparison->target_count));
    }
}

bool comparison_write_csv(const struct comparison *comparison, enum comparison_table table, uint32_t part, FILE *out)
{
    if (part == 0)
        fputs(STRING_LIST("strategy,fetched,recall,low,high" SETTING_COLUMNS,
                          "strategy,share,nodes,measure,mean,low,high" SETTING_COLUMNS,
                          "strategy,run,step,id,label,targets,recall" SETTING_COLUMNS)[table],
              out);
    uint32_t parts_per_run = (comparison->budget + STEPS_PER_PART - 1) / STEPS_PER_PART;
    uint32_t parts_per_strategy = table == TABLE_STEPS ? parts_per_run * comparison->run_count : 1;
    g_autofree char *name = format_strategy_name(comparison, part / parts_per_strategy);
    if (table == TABLE_CURVES)
        write_curve(comparison, part, name, out);
    else if (table == TABLE_SAMPLES)
        write_samples(comparison, part, name, out);
    else
        write_steps(comparison, part / parts_per_run, name, part % parts_per_run * STEPS_PER_PART, out);
    return part + 1 < parts_per_strategy * json_array_size(comparison->strategies);
}
