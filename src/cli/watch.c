#include "cli/watch.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/status.h"
#include "cli/terminal.h"

constexpr int BAR_CELLS = 20;
constexpr int64_t PRINT_INTERVAL_MS = 1000;
constexpr gulong RECONNECT_INTERVAL_US = 500000;
constexpr int64_t RECONNECT_TIMEOUT_MS = 30000;

struct watch {
    bool as_json, is_terminal;
    GString *buffer;
    json_t *status;
    int64_t received_at, printed_at;
};

static bool has_stopped(const json_t *status)
{
    const char *state = json_get_string(status, "state");
    return state && g_strv_contains(STRING_LIST("finished", "failed", "paused"), state);
}

/* The largest used fraction of any limit. */
static double get_progress(const json_t *status)
{
    const json_t *budget = json_object_get(status, "budget"), *spent = json_object_get(status, "spent");
    const json_t *run = json_get_count(status, "run") > 1 ? json_object_get(status, "run_summary") : status;
    const long long fractions[][2] = {
        {json_get_count(run, "fetched"), json_get_count(budget, "nodes")},
        {json_get_count(spent, "requests"), json_get_count(budget, "requests")},
        {json_get_count(spent, "credits"), json_get_count(budget, "credits")},
        {json_get_count(run, "targets"), json_get_count(json_object_get(status, "stop"), "targets")},
    };
    double max_fraction = json_get_string(status, "stop_reason") ? 1 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++)
        max_fraction =
            fractions[i][1] ? MAX(max_fraction, (double)fractions[i][0] / (double)fractions[i][1]) : max_fraction;
    return max_fraction;
}

static void draw_bar(const json_t *status, const char *line)
{
    struct winsize window = {};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    int text_width = MAX((window.ws_col ? window.ws_col : 80) - BAR_CELLS - 3, 10);
    g_autofree char *truncated_line =
        text_to_single_line(line, has_stopped(status) ? strlen(line) : (size_t)text_width);
    putchar('\r');
    for (int cell = 0; cell < BAR_CELLS; cell++)
        fputs(cell + 0.5 <= get_progress(status) * BAR_CELLS ? "█" : "░", stdout);
    printf(" %s\033[K%s", truncated_line, has_stopped(status) ? "\n" : "");
}

static void show_status(struct watch *watch, json_t *status)
{
    g_autofree char *line = format_status_line(status);
    bool is_same_state = json_equal(json_object_get(status, "state"), json_object_get(watch->status, "state"));
    json_decref(watch->status);
    watch->status = status;
    if (watch->as_json) {
        print_json(status);
    } else if (watch->is_terminal) {
        draw_bar(status, line);
    } else if (!is_same_state || watch->received_at - watch->printed_at >= PRINT_INTERVAL_MS) {
        puts(line);
        watch->printed_at = watch->received_at;
    }
    fflush(stdout);
}

static bool receive_events(void *data, const char *bytes, size_t size)
{
    struct watch *watch = data;
    watch->received_at = clock_get_monotonic_ms();
    g_string_append_len(watch->buffer, bytes, (gssize)size);
    for (char *line, *end; !has_stopped(watch->status) && (end = strchr(line = watch->buffer->str, '\n'));) {
        json_t *status = g_str_has_prefix(line, "data: ") ? json_loadb(line + 6, end - line - 6, 0, nullptr) : nullptr;
        if (status)
            show_status(watch, status);
        g_string_erase(watch->buffer, 0, end + 1 - line);
    }
    return !has_stopped(watch->status);
}

bool watch_session(struct client *client, const char *id, GError **error)
{
    g_autofree char *path = make_session_path(id, "/events?only=status");
    g_autoptr(GString) buffer = g_string_new(nullptr);
    struct watch watch = {client->json, isatty(STDOUT_FILENO), buffer};
    /* Reconnects, because a session continues after a restart of the daemon. */
    for (bool is_connected = true; !has_stopped(watch.status); g_usleep(is_connected ? 0 : RECONNECT_INTERVAL_US)) {
        g_clear_error(error);
        g_string_truncate(buffer, 0);
        is_connected = client_stream_response(client, path, receive_events, &watch, error);
        if (!is_connected && (!watch.status || (*error)->code != ERROR_UNAVAILABLE ||
                              clock_get_monotonic_ms() - watch.received_at > RECONNECT_TIMEOUT_MS))
            break;
    }
    g_autoptr(json_t) status = watch.status;
    if (!has_stopped(status))
        return false;
    print_missing_seeds(status, stderr);
    g_autofree char *error_message = get_display_text(status, "error", REASON_DISPLAY_BYTES);
    return !*error_message || error_set(error, ERROR_UPSTREAM, "the session failed: %s", error_message);
}

static bool run_watch(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    return client_parse_options(&client, command, nullptr, 1, 1, &argc, &argv, error) &&
           watch_session(&client, argv[1], error);
}

const struct command command_watch = {"watch", "SESSION", "Follow a session's progress until it stops", run_watch};
