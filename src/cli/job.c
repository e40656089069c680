#include "cli/job.h"

#include <math.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

constexpr int PROGRESS_INTERVAL_MS = 250;

struct progress_display {
    struct progress progress;
    GThread *thread;
    int stop_event;
};

bool job_parse_options(struct job_flags *flags, const struct command *command, const GOptionEntry *options,
                       int leading_argument_count, int *argc, char ***argv, GError **error)
{
    const GOptionEntry job_options[] = {
        {"session", 0, 0, G_OPTION_ARG_STRING, &flags->session, "Use what a session of the daemon has crawled", "ID"},
        {"graph", 0, 0, G_OPTION_ARG_STRING, &flags->graph, "Use a graph that was uploaded to the daemon", "ID"},
        GRAPH_OPTION_ENTRIES(flags->graph_options),
        {},
    };
    g_autofree GOptionEntry *all_options = concatenate_options(options, job_options);
    return client_parse_options(&flags->client, command, all_options, leading_argument_count,
                                leading_argument_count + 1, argc, argv, error) &&
           ((*argc - 1 > leading_argument_count) + !!flags->session + !!flags->graph == 1 ||
            error_set(error, ERROR_INVALID, "name one graph: a path, --session ID or --graph ID"));
}

void job_flags_clear(struct job_flags *flags)
{
    g_free(flags->session);
    g_free(flags->graph);
    graph_options_clear(&flags->graph_options);
    client_clear(&flags->client);
}

/* NAN clears the line. */
static void show_progress(double fraction)
{
    if (isatty(STDERR_FILENO))
        isnan(fraction) ? fputs("\r\033[K", stderr) : fprintf(stderr, "\r%3.0f%%", 100 * fraction);
}

static void *run_progress_display(void *data)
{
    struct progress_display *display = data;
    while (!g_poll(&(GPollFD){display->stop_event, G_IO_IN}, 1, PROGRESS_INTERVAL_MS))
        show_progress(display->progress.done);
    show_progress(NAN);
    return nullptr;
}

struct progress_display *progress_display_start(void)
{
    struct progress_display *display = g_new0(struct progress_display, 1);
    display->stop_event = eventfd(0, EFD_CLOEXEC);
    display->thread = g_thread_new("progress", run_progress_display, display);
    return display;
}

struct stage progress_display_get_stage(struct progress_display *display)
{
    return (struct stage){&display->progress, 0, 1};
}

void progress_display_stop(struct progress_display *display)
{
    eventfd_write(display->stop_event, 1);
    g_thread_join(display->thread);
    close(display->stop_event);
    g_free(display);
}

void job_print_result(const json_t *result, bool as_json)
{
    if (as_json) {
        print_json(result);
        return;
    }
    size_t index;
    const char *name;
    json_t *value;
    json_array_foreach (json_object_get(result, "notes"), index, value)
        fprintf(stderr, "%s\n", json_string_value(value));
    json_object_foreach (json_object_get(result, "figures"), name, value)
        if (json_is_number(value))
            fprintf(stderr, "%s: %.7g\n", name, json_number_value(value));
}

static volatile sig_atomic_t is_interrupted;

static void handle_interrupt(int signal_number)
{
    is_interrupted = true;
}

/* Returns the job once it has ended. SIGINT ends the wait, so that the caller can delete the running job. */
static json_t *wait_for_job(struct client *client, const char *path, GError **error)
{
    struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, nullptr);
    json_t *job = nullptr;
    for (gulong interval_us = PROGRESS_INTERVAL_MS * G_TIME_SPAN_MILLISECOND / 32; !is_interrupted;
         interval_us = MIN(2 * interval_us, PROGRESS_INTERVAL_MS * G_TIME_SPAN_MILLISECOND)) {
        job = client_request_json(client, "GET", path, nullptr, error);
        const char *state = json_get_string(job, "state");
        if (!state || !g_strv_contains(STRING_LIST("queued", "running"), state))
            break;
        show_progress(json_number_value(json_object_get(job, "progress")));
        json_decref(g_steal_pointer(&job));
        g_usleep(interval_us);
    }
    show_progress(NAN);
    signal(SIGINT, SIG_DFL);
    if (!job && error && !*error)
        error_set(error, ERROR_CONFLICT, "interrupted; the job is cancelled");
    return job;
}

static bool print_job(struct client *client, const char *path, const char *csv_query, GError **error)
{
    g_autoptr(json_t) job = wait_for_job(client, path, error);
    if (!job)
        return false;
    const json_t *result = json_object_get(job, "result");
    const char *error_message = json_get_string(job, "error");
    if (!json_is_object(result))
        return error_set(error, ERROR_INVALID, "%s", error_message ? error_message : "the job was cancelled");
    job_print_result(result, client->json);
    g_autofree char *csv_path = g_strconcat(path, "/csv", csv_query, nullptr);
    return client->json || client_download_response(client, csv_path, stdout, error);
}

bool job_run_remotely(const char *collection, json_t *request, struct job_flags *flags, const char *csv_query,
                      GError **error)
{
    json_object_set_new(request, flags->session ? "session" : "graph",
                        json_string(flags->session ? flags->session : flags->graph));
    g_autoptr(json_t) job = client_request_json(&flags->client, "POST", collection, request, error);
    if (!job)
        return false;
    g_autofree char *path = g_strconcat(collection, "/", json_get_string(job, "id"), nullptr);
    /* SIGPIPE is deferred until the job is deleted. */
    sigset_t pipe_signal;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, nullptr);
    bool is_printed = print_job(&flags->client, path, csv_query, error);
    json_decref(client_request_json(&flags->client, "DELETE", path, nullptr, nullptr));
    pthread_sigmask(SIG_UNBLOCK, &pipe_signal, nullptr);
    return is_printed;
}
