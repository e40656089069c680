/* The components that all sessions use. */
#pragma once

#include <stdatomic.h>

#include "base/thread_pool.h"
#include "http/dispatcher.h"
#include "service/source_provider.h"
#include "service/timers.h"
#include "store/store.h"

struct session_environment {
    struct store *store;
    struct dispatcher *dispatcher;
    struct thread_pool *pool;
    struct timers *timers;
    struct source_provider *source_provider;

    /* Scheduled command queues, requests in flight and commits in progress, including those of deleted sessions. */
    atomic_int pending_work_count;
};
