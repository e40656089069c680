#include "service/notifier.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/log.h"
#include "http/secret.h"
#include "service/request_driver.h"
#include "store/notifications.h"

constexpr int64_t FIRST_RETRY_MS = 500;
constexpr int64_t MAX_RETRY_MS = 600'000;
constexpr int64_t LIFETIME_MS = 24 * 3'600'000;
constexpr size_t MAX_RESPONSE_BYTES = 64 << 10;

struct notifier {
    const struct session_environment *environment;
    struct command_queue *queue;
    struct publisher *publisher;
    atomic_int wake_count; /* a fiber runs while it is not 0 */
};

static struct request *create_request(const json_t *target, GError **error)
{
    const char *url;
    struct secret_use secret = {};
    if (!field_read_url(target, "notify", "url", &url, error) ||
        !secret_use_read_webhook(target, "notify", url, &secret, error))
        return nullptr;
    struct request *request = request_new(url, nullptr);
    request->secret = secret;
    request->body_limit = MAX_RESPONSE_BYTES;
    request->truncates_body = true;
    request_add_header(request, "Content-Type", "application/json");
    return request;
}

bool notifier_check_target(const json_t *target, GError **error)
{
    if (!json_is_object(target))
        return true;
    struct request *request = create_request(target, error);
    request_free(request);
    return request;
}

/* Returns why it failed, which the caller frees, or nullptr. Raises *delay_ms to the server's Retry-After. */
static char *send_notification(struct notifier *notifier, const struct notification *notification, int64_t *delay_ms)
{
    g_autoptr(GError) error = nullptr;
    struct request *request = create_request(notification->target, &error);
    if (!request)
        return g_strdup(error->message);
    g_autofree char *id = g_strdup_printf("%" PRId64, notification->id);
    request_add_header(request, "Spoor-Notification-Id", id);
    request->body = g_strdup(notification->status);

    struct exchange exchange = {.request = request, .client = notifier};
    send_request_and_wait(notifier->environment->dispatcher, &exchange);
    struct response *response = exchange.response;
    char *reason = response->transport != TRANSPORT_DONE ? g_strdup(response->error_message)
                   : response->status / 100 != 2 ? g_strdup_printf("the server answered HTTP %d", response->status)
                                                 : nullptr;
    *delay_ms = MAX(*delay_ms, response->retry_after_ms);
    struct fetch_outcome outcome = {};
    fetch_outcome_reset(&outcome);
    dispatcher_release(&exchange, &outcome);
    dispatcher_cancel_client(notifier->environment->dispatcher, notifier);
    response_free(response);
    request_free(request);
    return reason;
}

/* Ends early for a newer notification. Returns false if the session or the daemon is stopping. */
static bool wait_for_retry(struct notifier *notifier, int wake_count, int64_t delay_ms)
{
    int64_t deadline = clock_get_monotonic_ms() + delay_ms;
    for (uint64_t version = 0;;) {
        g_autoptr(Snapshot) snapshot = publisher_wait_for_snapshot(notifier->publisher, version, delay_ms);
        delay_ms = deadline - clock_get_monotonic_ms();
        if (!snapshot || delay_ms <= 0 || notifier->wake_count != wake_count)
            return snapshot;
        version = snapshot->version;
    }
}

/* Returns whether nothing is left to deliver. Every failure is retried: a 401 or a 404 may be corrected meanwhile. */
static bool attempt_delivery(struct notifier *notifier, bool is_first_attempt, int64_t *delay_ms)
{
    struct store *store = notifier->environment->store;
    int64_t session = publisher_get_session_id(notifier->publisher);
    g_auto(Notification) notification = {};
    if (!store_load_notification(store, session, &notification, nullptr))
        return false;
    if (!notification.id)
        return true;
    g_autofree char *reason = send_notification(notifier, &notification, delay_ms);
    bool has_expired = clock_get_unix_ms() + *delay_ms - notification.created > LIFETIME_MS;
    if (reason && (is_first_attempt || has_expired))
        log_warning("the notification of session %" PRId64 " failed, and %s: %s", session,
                    has_expired ? "is dropped" : "will be retried", reason);
    return (!reason || has_expired) && store_delete_notification(store, notification.id, nullptr);
}

static void deliver_notifications(void *data)
{
    struct notifier *notifier = data;
    struct command_queue *queue = notifier->queue;
    int wake_count;
    do {
        wake_count = notifier->wake_count;
        for (int64_t delay_ms = 0;
             wait_for_retry(notifier, wake_count, delay_ms) && notifier->wake_count == wake_count;) {
            bool is_first_attempt = !delay_ms;
            delay_ms = CLAMP(2 * delay_ms, FIRST_RETRY_MS, MAX_RETRY_MS);
            if (attempt_delivery(notifier, is_first_attempt, &delay_ms))
                break;
        }
    } while (atomic_fetch_sub(&notifier->wake_count, wake_count) != wake_count);
    command_queue_release(queue);
}

void notifier_wake(struct notifier *notifier)
{
    if (notifier->wake_count++) {
        publisher_wake_subscribers(notifier->publisher);
        return;
    }
    g_autoptr(GError) error = nullptr;
    command_queue_retain(notifier->queue);
    if (fiber_start(notifier->environment->pool, PRIORITY_BACKGROUND, deliver_notifications, notifier, &error))
        return;
    log_error("a notification waits for the next start of the daemon: %s", error->message);
    notifier->wake_count = 0;
    command_queue_release(notifier->queue);
}

struct notifier *notifier_new(const struct session_environment *environment, struct command_queue *queue,
                              struct publisher *publisher)
{
    struct notifier *notifier = g_new(struct notifier, 1);
    *notifier = (struct notifier){environment, queue, publisher};
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    g_free(notifier);
}
