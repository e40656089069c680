/* The analysis or comparison that a job's request describes. Once it has run it is immutable, and threads share it. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/comparison.h"
#include "base/reference_count.h"
#include "store/graph_cache.h"

enum job_kind { JOB_ANALYSIS, JOB_COMPARISON };
/* By enum job_kind; null-terminated. */
extern const char *const job_kind_names[];

/* Where a job gets its input. */
struct job_environment {
    struct store *store;
    struct graph_cache *graphs;
    /* Calls analysis_read_model with the engine of `session`, and blocks meanwhile. */
    bool (*read_model)(void *data, const char *session, struct analysis *analysis, const struct dataset *dataset,
                       GError **error);
    void *data;
};

typedef struct computation {
    struct reference_count references;
    struct analysis *analysis; /* one of these two is nullptr */
    struct comparison *comparison;
} Computation;

/* Checks what the request's schema cannot: the method or strategies, and their options. */
[[nodiscard]] struct computation *computation_new(enum job_kind kind, const json_t *request, GError **error);
struct computation *computation_ref(struct computation *computation);
void computation_unref(struct computation *computation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Computation, computation_unref)

/* Loads the request's session or graph, and computes. Returns the job's `result`, or nullptr. */
[[nodiscard]] json_t *computation_run(struct computation *computation, const json_t *request,
                                      const struct job_environment *environment, struct progress *progress,
                                      GError **error);

GBytes *computation_serialize(const struct computation *computation);
struct computation *computation_deserialize(enum job_kind kind, GBytes *bytes);

/* The id under `key`, which is "session" or "graph"; 0 if the request has none. */
int64_t job_request_get_id(const json_t *request, const char *key);
