/* The HTTP server's counters. Any thread may use them. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct server_metrics {
    int64_t started_at;
    atomic_uint connection_count;
    atomic_int download_count, event_stream_count;
    _Atomic uint64_t reply_counts[6]; /* by the first digit of the status */
};
