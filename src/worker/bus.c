/* The only file that uses libnats. */
#include "worker/bus.h"

#ifdef HAVE_NATS

#include <nats/nats.h>

#include "base/lock.h"
#include "base/log.h"

constexpr int RECONNECT_DELAY_MS = 250;
constexpr int PING_INTERVAL_MS = 5000;
constexpr int UNANSWERED_PINGS_MAX = 3;
constexpr int WRITE_TIMEOUT_MS = 5000;
constexpr int CLOSE_TIMEOUT_MS = 2000;
constexpr int PENDING_MAX_BYTES = 512 << 20;

struct bus {
    natsConnection *connection;
    char *prefix;
    GPtrArray *subscribers;
    pthread_mutex_t mutex;
    pthread_cond_t subscriber_ended;
    _Atomic bool is_closing;
};

struct subscriber {
    struct bus *bus;
    natsSubscription *subscription;
    message_fn *on_message;
    void *owner;
    bool has_ended;
};

static void on_connected(natsConnection *connection, void *bus)
{
    log_info("connected to NATS");
}

static void on_disconnected(natsConnection *connection, void *bus)
{
    if (!((struct bus *)bus)->is_closing && natsConnection_IsReconnecting(connection))
        log_warning("the connection to NATS is lost; trying again");
}

static void on_closed(natsConnection *connection, void *bus)
{
    const char *reason = "";
    natsConnection_GetLastError(connection, &reason);
    if (!((struct bus *)bus)->is_closing)
        log_error("NATS closed the connection permanently: %s", reason);
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status, void *bus)
{
    log_warning("NATS: %s", natsStatus_GetText(status));
}

/* libnats prefixes its error text with a source location. */
static bool check_status(natsStatus status, const char *action, GError **error)
{
    if (status == NATS_OK)
        return true;
    const char *detail = nats_GetLastError(nullptr), *description = detail ? strstr(detail, "): ") : nullptr;
    return error_set(error, ERROR_UNAVAILABLE, "cannot %s: %s", action,
                     description ? description + 3 : natsStatus_GetText(status));
}

static bool set_servers(natsOptions *nats_options, const char *urls, GError **error)
{
    g_auto(GStrv) servers = g_regex_split_simple("/?(?:[\\s,]+|$)", urls, 0, G_REGEX_MATCH_NOTEMPTY);
    int count = (int)g_strv_length(servers);
    count -= !*servers[count - 1];
    return check_status(natsOptions_SetServers(nats_options, (const char **)servers, count), "use the NATS address",
                        error);
}

static bool set_security(natsOptions *nats_options, const struct worker_options *options, GError **error)
{
    const char *key = options->key ? options->key : options->certificate;
    if (options->credentials && !g_file_test(options->credentials, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INVALID, "there is no file of NATS credentials at %s", options->credentials);
    /* libnats ignores the scheme. */
    if (strstr(options->url, "tls://") || options->ca || options->certificate)
        natsOptions_SetSecure(nats_options, true);
    return (!options->credentials ||
            check_status(natsOptions_SetUserCredentialsFromFiles(nats_options, options->credentials, nullptr),
                         "use the NATS credentials", error)) &&
           (!options->ca || check_status(natsOptions_LoadCATrustedCertificates(nats_options, options->ca),
                                         "read the NATS ca file", error)) &&
           (!options->certificate ||
            check_status(natsOptions_LoadCertificatesChain(nats_options, options->certificate, key),
                         "read the NATS certificate and key", error));
}

static void set_behavior(natsOptions *nats_options, struct bus *bus, const char *client_name)
{
    natsOptions_SetName(nats_options, client_name);
    /* These two save a thread for each subscription, and the flusher thread. */
    natsOptions_UseGlobalMessageDelivery(nats_options, true);
    natsOptions_SetSendAsap(nats_options, true);
    natsOptions_SetWriteDeadline(nats_options, WRITE_TIMEOUT_MS);
    natsOptions_SetPingInterval(nats_options, PING_INTERVAL_MS);
    natsOptions_SetMaxPingsOut(nats_options, UNANSWERED_PINGS_MAX);
    natsOptions_SetMaxReconnect(nats_options, INT_MAX);
    natsOptions_SetReconnectWait(nats_options, RECONNECT_DELAY_MS);
    natsOptions_SetReconnectedCB(nats_options, on_connected, bus);
    natsOptions_SetDisconnectedCB(nats_options, on_disconnected, bus);
    natsOptions_SetErrorHandler(nats_options, on_error, bus);
    natsOptions_SetClosedCB(nats_options, on_closed, bus);
}

/* The first attempt is made without retries, which would hide a wrong password or certificate. */
static bool connect_to_server(struct bus *bus, natsOptions *nats_options, GError **error)
{
    bus->is_closing = true;
    natsStatus status = natsConnection_Connect(&bus->connection, nats_options);
    if (status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_IO_ERROR || status == NATS_SYS_ERROR ||
        status == NATS_CONNECTION_CLOSED) {
        log_warning("no NATS server answers; trying again");
        natsOptions_SetRetryOnFailedConnect(nats_options, true, on_connected, bus);
        status = natsConnection_Connect(&bus->connection, nats_options);
    }
    bus->is_closing = false;
    return status == NATS_NOT_YET_CONNECTED || check_status(status, "connect to NATS", error);
}

struct bus *bus_open(const struct worker_options *options, const char *client_name, GError **error)
{
    struct bus *bus = g_new(struct bus, 1);
    *bus = (struct bus){nullptr, g_strdup(options->subject ? options->subject : "spoor"), g_ptr_array_new(),
                        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    natsOptions *nats_options = nullptr;
    bool ok = check_status(natsOptions_Create(&nats_options), "set up NATS", error);
    if (ok)
        set_behavior(nats_options, bus, client_name);
    ok = ok && set_servers(nats_options, options->url, error) && set_security(nats_options, options, error) &&
         connect_to_server(bus, nats_options, error);
    natsOptions_Destroy(nats_options);
    if (!ok)
        g_clear_pointer(&bus, bus_close);
    return bus;
}

void bus_close(struct bus *bus)
{
    bus->is_closing = true;
    if (bus->connection && !bus_get_error_message(bus))
        natsConnection_FlushTimeout(bus->connection, CLOSE_TIMEOUT_MS);
    natsConnection_Close(bus->connection);
    while (bus->subscribers->len)
        bus_unsubscribe(bus, bus->subscribers->pdata[0]);
    natsConnection_Destroy(bus->connection);
    if (nats_CloseAndWait(CLOSE_TIMEOUT_MS) != NATS_OK)
        return; /* a thread of libnats may still call back */
    /* At exit a closed libnats frees OpenSSL's list of compression methods, which OpenSSL 3 then frees again. */
    nats_Open(-1);
    g_ptr_array_unref(bus->subscribers);
    g_free(bus->prefix);
    g_free(bus);
}

char *bus_format_subject(const struct bus *bus, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *suffix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_strconcat(bus->prefix, ".", suffix, nullptr);
}

static void deliver_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message, void *data)
{
    struct subscriber *subscriber = data;
    const char *bytes = natsMsg_GetData(message);
    subscriber->on_message(subscriber->owner,
                           &(struct bus_message){natsMsg_GetSubject(message), natsMsg_GetReply(message),
                                                 bytes ? bytes : "", natsMsg_GetDataLength(message)});
    natsMsg_Destroy(message);
}

static void on_last_message(void *data)
{
    struct subscriber *subscriber = data;
    LOCK_GUARD(&subscriber->bus->mutex);
    subscriber->has_ended = true;
    pthread_cond_broadcast(&subscriber->bus->subscriber_ended);
}

/* Subscribing fails only on a closed connection, and the subscriber has then ended too. */
struct subscriber *bus_subscribe(struct bus *bus, const char *subject, const char *group, message_fn *on_message,
                                 void *owner)
{
    struct subscriber *subscriber = g_new(struct subscriber, 1);
    *subscriber = (struct subscriber){bus, nullptr, on_message, owner};
    g_ptr_array_add(bus->subscribers, subscriber);
    natsSubscription **subscription = &subscriber->subscription;
    natsStatus status =
        group
            ? natsConnection_QueueSubscribe(subscription, bus->connection, subject, group, deliver_message, subscriber)
            : natsConnection_Subscribe(subscription, bus->connection, subject, deliver_message, subscriber);
    if (status != NATS_OK || natsSubscription_SetOnCompleteCB(*subscription, on_last_message, subscriber) != NATS_OK)
        on_last_message(subscriber);
    else
        natsSubscription_SetPendingLimits(*subscription, -1, PENDING_MAX_BYTES);
    return subscriber;
}

void bus_unsubscribe(struct bus *bus, struct subscriber *subscriber)
{
    if (natsSubscription_IsValid(subscriber->subscription))
        natsSubscription_Unsubscribe(subscriber->subscription);
    pthread_mutex_lock(&bus->mutex);
    while (!subscriber->has_ended)
        pthread_cond_wait(&bus->subscriber_ended, &bus->mutex);
    pthread_mutex_unlock(&bus->mutex);
    natsSubscription_Destroy(subscriber->subscription);
    g_ptr_array_remove_fast(bus->subscribers, subscriber);
    g_free(subscriber);
}

void bus_drain(struct subscriber *subscriber)
{
    natsSubscription_DrainTimeout(subscriber->subscription, CLOSE_TIMEOUT_MS);
}

bool bus_is_drained(struct bus *bus, const struct subscriber *subscriber)
{
    LOCK_GUARD(&bus->mutex);
    return subscriber->has_ended;
}

bool bus_publish(struct bus *bus, const char *subject, const char *reply, const void *bytes, size_t size)
{
    return (reply ? natsConnection_PublishRequest(bus->connection, subject, reply, bytes, (int)size)
                  : natsConnection_Publish(bus->connection, subject, bytes, (int)size)) == NATS_OK;
}

size_t bus_get_max_payload(struct bus *bus)
{
    return (size_t)natsConnection_GetMaxPayload(bus->connection);
}

const char *bus_get_error_message(struct bus *bus)
{
    natsConnStatus status = natsConnection_Status(bus->connection);
    return status == NATS_CONN_STATUS_CONNECTED ? nullptr
           : status == NATS_CONN_STATUS_CLOSED  ? "the NATS server has turned spoord away; see the log, and restart it"
                                                : "the NATS server cannot be reached";
}

bool bus_is_closed(struct bus *bus)
{
    return natsConnection_IsClosed(bus->connection);
}

#else

struct bus *bus_open(const struct worker_options *options, const char *client_name, GError **error)
{
    error_set(error, ERROR_INVALID, "this spoord was built without NATS; install libnats-dev and build it again");
    return nullptr;
}

/* The other functions need a bus, so they cannot be called. */
#define UNREACHABLE(declaration)                                                                                       \
    declaration                                                                                                        \
    {                                                                                                                  \
        g_assert_not_reached();                                                                                        \
    }

/* clang-format off */
UNREACHABLE(void bus_close(struct bus *bus))
UNREACHABLE(char *bus_format_subject(const struct bus *bus, const char *format, ...))
UNREACHABLE(struct subscriber *bus_subscribe(struct bus *bus, const char *subject, const char *group, message_fn *on_message,
                                        void *owner))
UNREACHABLE(void bus_unsubscribe(struct bus *bus, struct subscriber *subscriber))
UNREACHABLE(void bus_drain(struct subscriber *subscriber))
UNREACHABLE(bool bus_is_drained(struct bus *bus, const struct subscriber *subscriber))
UNREACHABLE(bool bus_publish(struct bus *bus, const char *subject, const char *reply, const void *bytes, size_t size))
UNREACHABLE(size_t bus_get_max_payload(struct bus *bus))
UNREACHABLE(const char *bus_get_error_message(struct bus *bus))
UNREACHABLE(bool bus_is_closed(struct bus *bus))
/* clang-format on */

#endif
