/* spoord --worker: start-up, reloading and shutdown. */
#include "daemon/worker.h"

#include <stdio.h>

#include "base/log.h"
#include "daemon/systemd.h"
#include "worker/fetch_worker.h"

/* How long the fetches in flight may take at shutdown. */
constexpr int GRACE_PERIOD_MS = 10'000;

struct process {
    uv_loop_t loop;
    uv_signal_t signals[3];
    const struct arguments *arguments;
    struct config *config;
    struct fetch_worker *worker;
    bool is_stopping;
};

static struct fetch_rules get_fetch_rules(const struct config *config)
{
    return (struct fetch_rules){config->policy, config->proxy, config->contact};
}

static void reload_config(struct process *process)
{
    g_autoptr(GError) error = nullptr;
    struct config *config = config_read(process->arguments, &error);
    if (!config) {
        log_error("the configuration stays as it was: %s", error->message);
        return;
    }
    fetch_worker_set_rules(process->worker, get_fetch_rules(config));
    config_free(process->config);
    process->config = config;
    log_info("reloaded the configuration");
}

static void handle_signal(uv_signal_t *handle, int signal)
{
    struct process *process = handle->data;
    if (signal == SIGHUP) {
        reload_config(process);
        return;
    }
    log_info("stopping");
    systemd_notify("STOPPING=1");
    fetch_worker_leave(process->worker, process->is_stopping ? 0 : GRACE_PERIOD_MS);
    process->is_stopping = true;
}

static bool run_worker(struct process *process, GError **error)
{
    static const int numbers[G_N_ELEMENTS(process->signals)] = {SIGTERM, SIGINT, SIGHUP};
    if (!process->config->nats.url)
        return error_set(error, ERROR_INVALID, "a worker needs --nats URL, or url under [nats] in its configuration");
    if (!(process->worker =
              fetch_worker_open(&process->loop, &process->config->nats, get_fetch_rules(process->config), error)))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(&process->loop, &process->signals[i]);
        process->signals[i].data = process;
        uv_signal_start(&process->signals[i], handle_signal, numbers[i]);
    }
    printf("Spoor worker %s is running.\n", fetch_worker_get_name(process->worker));
    fflush(stdout);
    systemd_notify("READY=1");

    uv_run(&process->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        uv_close((uv_handle_t *)&process->signals[i], nullptr);
    return fetch_worker_close(process->worker, error);
}

bool worker_run(const struct arguments *arguments, struct config *config, GError **error)
{
    struct process process = {.arguments = arguments, .config = config};
    uv_loop_init(&process.loop);
    bool ok = run_worker(&process, error);
    uv_run(&process.loop, UV_RUN_DEFAULT);
    uv_loop_close(&process.loop);
    config_free(process.config);
    return ok;
}
