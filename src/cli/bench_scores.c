#include "cli/bench_scores.h"

#include <math.h>

void bench_add_ratio(json_t *scores, const char *group, const char *task, double ratio, bool is_reliable)
{
    if (!json_object_get(scores, group))
        json_object_set_new(scores, group, json_array());
    json_array_append_new(json_object_get(scores, group),
                          json_pack("{sssfsb}", "task", task, "ratio", ratio, "is_reliable", is_reliable));
}

static void print_score(const char *group, const json_t *results)
{
    const char *worst_task = nullptr;
    double log_sum = 0, worst_ratio = 0;
    size_t count = json_array_size(results);
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);
        double ratio = json_get_number(result, "ratio", 1);
        log_sum += log(ratio);
        if (ratio > worst_ratio && json_get_boolean(result, "is_reliable", false)) {
            worst_ratio = ratio;
            worst_task = json_get_string(result, "task");
        }
    }
    fprintf(stderr, "%s: score %.3f over %zu task%s", group, exp(log_sum / (double)count), count,
            count == 1 ? "" : "s");
    if (worst_task)
        fprintf(stderr, ", worst %.2f on %s", worst_ratio, worst_task);
    fputc('\n', stderr);
}

void bench_print_scores(json_t *scores)
{
    const char *group;
    json_t *results;
    json_object_foreach (scores, group, results)
        print_score(group, results);
}
