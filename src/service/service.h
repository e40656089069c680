/* Creates and connects the daemon's components, apart from its HTTP server. Any thread may use them. */
#pragma once

#include "base/fiber.h"
#include "jobs/job_queue.h"
#include "service/reviewers.h"
#include "service/session_registry.h"
#include "service/tickets.h"
#include "service/tokens.h"

struct service {
    char *state_directory;
    struct store *store;
    struct thread_pool *pool;
    struct timers *timers;
    struct dispatcher *dispatcher;
    struct fetcher_options fetcher_options; /* main loop only */
    struct catalog *catalog;
    struct graph_cache *graphs;
    struct settings *settings;
    struct source_provider source_provider;
    struct tokens *tokens;
    struct reviewers *reviewers;
    struct tickets *tickets;
    struct session_registry *sessions;
    struct job_queue *jobs;
    struct workers *workers; /* nullptr unless remote workers fetch */

    struct fiber_mutex definitions_mutex; /* keeps the posted definitions of the catalog and the store the same */
    atomic_int lookup_count;              /* source look-ups in progress */
    atomic_bool is_shutting_down;
};

/* Main loop. `state_directory` exists, and no other process uses it. */
[[nodiscard]] struct service *service_open(uv_loop_t *loop, const char *state_directory, unsigned pool_thread_count,
                                           GError **error);
/* Continues the sessions and jobs that were running at the last stop. */
void service_start(struct service *service, unsigned job_thread_count);
/* Sessions send nothing more, and long operations end early. */
void service_begin_shutdown(struct service *service);
/* Main loop, once the sessions are idle and no handler runs. The loop must run until its handles are closed. */
void service_close(struct service *service);

/* Retries the sessions that wait for a quota or have failed on their credentials. */
void service_handle_secret_change(struct service *service);
