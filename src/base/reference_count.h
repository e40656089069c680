/* An atomic reference count. ThreadSanitizer can follow it, unlike the counts inside GLib. */
#pragma once

#include <stdatomic.h>

/* Zeroed memory holds one reference. */
struct reference_count {
    atomic_int extra_count;
};

static inline void reference_count_increment(struct reference_count *count)
{
    atomic_fetch_add_explicit(&count->extra_count, 1, memory_order_relaxed);
}

/* Returns whether that was the last reference. */
static inline bool reference_count_decrement(struct reference_count *count)
{
    return atomic_fetch_sub_explicit(&count->extra_count, 1, memory_order_acq_rel) == 0;
}
