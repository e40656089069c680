#include "http/resolver.h"

#include <ares.h>
#include <glib.h>
#include <netdb.h>

constexpr int QUERY_TIMEOUT_MS = 2000;
constexpr uint64_t RETRANSMIT_CHECK_MS = 250;

/* Each has its own channel, so a change of resolv.conf applies at once. */
struct resolution {
    uv_timer_t timer; /* first, since closing it frees the resolution */
    ares_channel channel;
    GHashTable *polls; /* by socket */
    uint64_t deadline;
    GString *addresses;
    const char *error_message;
    bool is_finished;
    resolution_done_fn *done;
    void *data;
};

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

static void close_poll(void *poll)
{
    uv_close(poll, free_handle);
}

void resolution_cancel(struct resolution *resolution)
{
    resolution->is_finished = true;
    if (resolution->channel)
        ares_destroy(resolution->channel);
    g_hash_table_unref(resolution->polls);
    g_string_free(resolution->addresses, TRUE);
    uv_close((uv_handle_t *)&resolution->timer, free_handle);
}

static void on_timer(uv_timer_t *timer)
{
    struct resolution *resolution = timer->data;
    if (!resolution->is_finished && uv_now(timer->loop) < resolution->deadline) {
        ares_process_fd(resolution->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
        return;
    }
    resolution->done(resolution->data, resolution->addresses->len ? resolution->addresses->str : nullptr,
                     resolution->error_message);
    resolution_cancel(resolution);
}

/* A channel cannot be destroyed within its own callback, so the timer delivers the result. */
static void on_resolved(void *data, int status, int timeout_count, struct ares_addrinfo *result)
{
    struct resolution *resolution = data;
    for (const struct ares_addrinfo_node *node = result ? result->nodes : nullptr; node; node = node->ai_next) {
        char address[NI_MAXHOST];
        if (getnameinfo(node->ai_addr, node->ai_addrlen, address, sizeof address, nullptr, 0, NI_NUMERICHOST) == 0)
            g_string_append_printf(resolution->addresses, node->ai_family == AF_INET6 ? "%s[%s]" : "%s%s",
                                   resolution->addresses->len ? "," : "", address);
    }
    if (result)
        ares_freeaddrinfo(result);
    resolution->error_message = ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status);
    if (!resolution->is_finished)
        uv_timer_start(&resolution->timer, on_timer, 0, 0);
    resolution->is_finished = true;
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    struct resolution *resolution = poll->data;
    uv_os_fd_t socket;
    uv_fileno((uv_handle_t *)poll, &socket);
    ares_process_fd(resolution->channel, status < 0 || events & UV_READABLE ? socket : ARES_SOCKET_BAD,
                    status < 0 || events & UV_WRITABLE ? socket : ARES_SOCKET_BAD);
}

static void watch_socket(void *data, ares_socket_t socket, int is_readable, int is_writable)
{
    struct resolution *resolution = data;
    void *key = GINT_TO_POINTER(socket);
    uv_poll_t *poll = g_hash_table_lookup(resolution->polls, key);
    if (!is_readable && !is_writable) {
        g_hash_table_remove(resolution->polls, key);
        return;
    }
    if (!poll) {
        poll = g_new(uv_poll_t, 1);
        if (uv_poll_init_socket(resolution->timer.loop, poll, socket) != 0) {
            g_free(poll); /* the resolution will time out */
            return;
        }
        poll->data = resolution;
        g_hash_table_insert(resolution->polls, key, poll);
    }
    uv_poll_start(poll, (is_readable ? UV_READABLE : 0) | (is_writable ? UV_WRITABLE : 0), on_socket_ready);
}

struct resolution *resolution_start(uv_loop_t *loop, const char *host, int64_t timeout_ms, resolution_done_fn *done,
                                    void *data)
{
    struct resolution *resolution = g_new(struct resolution, 1);
    *resolution = (struct resolution){.polls = g_hash_table_new_full(nullptr, nullptr, nullptr, close_poll),
                                      .deadline = uv_now(loop) + timeout_ms,
                                      .addresses = g_string_new(nullptr),
                                      .error_message = ares_strerror(ARES_ETIMEOUT),
                                      .done = done,
                                      .data = data};
    uv_timer_init(loop, &resolution->timer);
    resolution->timer.data = resolution;
    uv_timer_start(&resolution->timer, on_timer, RETRANSMIT_CHECK_MS, RETRANSMIT_CHECK_MS);

    struct ares_options options = {
        .timeout = QUERY_TIMEOUT_MS, .sock_state_cb = watch_socket, .sock_state_cb_data = resolution};
    int status = ares_init_options(&resolution->channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_SOCK_STATE_CB);
    struct ares_addrinfo_hints hints = {.ai_flags = ARES_AI_ENVHOSTS, .ai_socktype = SOCK_STREAM};
    if (status == ARES_SUCCESS)
        ares_getaddrinfo(resolution->channel, host, nullptr, &hints, on_resolved, resolution);
    else
        on_resolved(resolution, status, 0, nullptr);
    return resolution;
}
