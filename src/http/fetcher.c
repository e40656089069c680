/* libcurl's multi socket interface on libuv. */
#include "http/fetcher.h"

#include "http/oauth.h"
#include "http/resolver.h"
#include "http/transfer.h"

constexpr unsigned IDLE_SLOTS_MAX = 64;
constexpr long POOLED_CONNECTIONS_MAX = 256;

struct fetcher {
    uv_timer_t timer; /* first, since closing it frees the fetcher */
    const struct fetcher_options *options;
    CURLM *multi;
    struct oauth_client *oauth_client;
    GQueue active_slots, idle_slots;
};

/* A reusable transfer, and the recipient of its response. */
struct transfer_slot {
    struct fetcher *fetcher;
    struct transfer *transfer;
    struct resolution *resolution; /* while the transfer waits for its host's addresses */
    fetch_done_fn *done;
    void *data;
    GList link;
};

static void free_slot(struct transfer_slot *slot)
{
    transfer_free(slot->transfer);
    g_free(slot);
}

static void complete_transfer(struct transfer_slot *slot, CURLcode result)
{
    struct fetcher *fetcher = slot->fetcher;
    g_clear_pointer(&slot->resolution, resolution_cancel);
    curl_multi_remove_handle(fetcher->multi, transfer_get_handle(slot->transfer));
    g_queue_unlink(&fetcher->active_slots, &slot->link);
    struct response *response = transfer_finish(slot->transfer, result);
    fetch_done_fn *done = slot->done;
    void *data = slot->data;
    if (fetcher->idle_slots.length < IDLE_SLOTS_MAX)
        g_queue_push_head_link(&fetcher->idle_slots, &slot->link);
    else
        free_slot(slot);
    done(data, response);
}

static void run_transfer(struct transfer_slot *slot)
{
    if (curl_multi_add_handle(slot->fetcher->multi, transfer_get_handle(slot->transfer)) != CURLM_OK)
        complete_transfer(slot, CURLE_FAILED_INIT);
}

static void on_resolved(void *data, const char *addresses, const char *error_message)
{
    struct transfer_slot *slot = data;
    slot->resolution = nullptr;
    transfer_set_addresses(slot->transfer, addresses, error_message);
    if (addresses)
        run_transfer(slot);
    else
        complete_transfer(slot, CURLE_COULDNT_RESOLVE_HOST);
}

static void process_events(struct fetcher *fetcher, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(fetcher->multi, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(fetcher->multi, &count));) {
        char *owner;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        struct transfer_slot *slot = (struct transfer_slot *)owner;
        const char *host = transfer_get_unresolved_host(slot->transfer);
        if (!host) {
            complete_transfer(slot, message->data.result);
            continue;
        }
        curl_multi_remove_handle(fetcher->multi, message->easy_handle);
        slot->resolution = resolution_start(fetcher->timer.loop, host, transfer_get_connect_timeout_ms(slot->transfer),
                                            on_resolved, slot);
    }
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    uv_os_fd_t socket;
    uv_fileno((uv_handle_t *)poll, &socket);
    process_events(poll->data, socket,
                   status < 0
                       ? CURL_CSELECT_ERR
                       : (events & UV_READABLE ? CURL_CSELECT_IN : 0) | (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(uv_timer_t *timer)
{
    process_events(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int action, void *data, void *watcher)
{
    struct fetcher *fetcher = data;
    uv_poll_t *poll = watcher;
    if (action == CURL_POLL_REMOVE) {
        if (poll)
            uv_close((uv_handle_t *)poll, free_handle);
        return 0;
    }
    if (!poll) {
        poll = g_new(uv_poll_t, 1);
        if (uv_poll_init_socket(fetcher->timer.loop, poll, socket) != 0) {
            g_free(poll); /* the transfer will time out */
            return 0;
        }
        poll->data = fetcher;
        curl_multi_assign(fetcher->multi, socket, poll);
    }
    uv_poll_start(poll, (action & CURL_POLL_IN ? UV_READABLE : 0) | (action & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_socket_ready);
    return 0;
}

static int set_timer(CURLM *multi, long timeout_ms, void *data)
{
    struct fetcher *fetcher = data;
    if (timeout_ms < 0)
        uv_timer_stop(&fetcher->timer);
    else
        uv_timer_start(&fetcher->timer, on_timer, timeout_ms, 0);
    return 0;
}

static void start_transfer(void *owner, const struct request *request, const char *credential, fetch_done_fn *done,
                           void *data)
{
    struct fetcher *fetcher = owner;
    GList *idle_link = g_queue_pop_head_link(&fetcher->idle_slots);
    struct transfer_slot *slot = idle_link ? idle_link->data : g_new0(struct transfer_slot, 1);
    struct transfer *transfer = slot->transfer ? slot->transfer : transfer_new(fetcher->options, slot);
    *slot = (struct transfer_slot){fetcher, transfer, nullptr, done, data, {slot}};
    g_queue_push_tail_link(&fetcher->active_slots, &slot->link);
    if (transfer_prepare(transfer, request, credential))
        run_transfer(slot);
    else
        complete_transfer(slot, CURLE_COULDNT_CONNECT);
}

struct fetcher *fetcher_new(uv_loop_t *loop, const struct fetcher_options *options)
{
    struct fetcher *fetcher = g_new0(struct fetcher, 1);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    fetcher->options = options;
    fetcher->oauth_client = oauth_client_new(start_transfer, fetcher);
    uv_timer_init(loop, &fetcher->timer);
    fetcher->timer.data = fetcher;
    fetcher->multi = curl_multi_init();
    curl_multi_setopt(fetcher->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(fetcher->multi, CURLMOPT_SOCKETDATA, fetcher);
    curl_multi_setopt(fetcher->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(fetcher->multi, CURLMOPT_TIMERDATA, fetcher);
    curl_multi_setopt(fetcher->multi, CURLMOPT_MAXCONNECTS, POOLED_CONNECTIONS_MAX);
#if LIBCURL_VERSION_NUM >= 0x081400 /* CURLOPT_QUICK_EXIT no longer applies to a multi handle */
    curl_multi_setopt(fetcher->multi, CURLMOPT_QUICK_EXIT, 1L);
#endif
    return fetcher;
}

void fetcher_start(struct fetcher *fetcher, const struct request *request, fetch_done_fn *done, void *data)
{
    g_autofree char *secret = fetcher_options_get_secret(fetcher->options, request->secret.name);
    if (secret && request->secret.scheme == AUTH_OAUTH2)
        oauth_client_send(fetcher->oauth_client, request, secret, done, data);
    else
        start_transfer(fetcher, request, secret, done, data);
}

void fetcher_abort(struct fetcher *fetcher)
{
    while (fetcher->active_slots.head)
        complete_transfer(fetcher->active_slots.head->data, CURLE_ABORTED_BY_CALLBACK);
}

void fetcher_close(struct fetcher *fetcher)
{
    fetcher_abort(fetcher);
    for (GList *link; (link = g_queue_pop_head_link(&fetcher->idle_slots));)
        free_slot(link->data);
    oauth_client_free(fetcher->oauth_client);
    curl_multi_cleanup(fetcher->multi);
    uv_close((uv_handle_t *)&fetcher->timer, free_handle);
}
