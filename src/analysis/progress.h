/* Progress reporting and cancellation, for computations that another thread observes. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

struct progress {
    _Atomic double done; /* from 0 to 1, non-decreasing */
    atomic_bool cancelled;
};

/* The interval of the overall progress that one part of the computation covers. */
struct stage {
    struct progress *progress;
    double from, to;
};

static inline struct stage stage_get_part(struct stage stage, double from, double to)
{
    double span = stage.to - stage.from;
    return (struct stage){stage.progress, stage.from + from * span, stage.from + to * span};
}

/* Part `index` of `count` equal parts. */
static inline struct stage stage_get_slice(struct stage stage, double index, double count)
{
    return stage_get_part(stage, index / count, (index + 1) / count);
}

/* Records that the fraction `share` of `stage` is complete. Fails if the computation has been cancelled. */
static inline bool stage_report(struct stage stage, double share, GError **error)
{
    double done = stage.from + CLAMP(share, 0, 1) * (stage.to - stage.from);
    if (done > stage.progress->done)
        atomic_store_explicit(&stage.progress->done, done, memory_order_relaxed);
    return !stage.progress->cancelled || error_set(error, ERROR_CONFLICT, "the work was cancelled");
}
