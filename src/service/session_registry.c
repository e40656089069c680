#include "service/session_registry.h"

#include <inttypes.h>

#include "base/fiber.h"
#include "base/lock.h"
#include "base/log.h"
#include "store/notifications.h"
#include "store/sessions.h"

constexpr int MAX_SESSIONS = 10'000;

struct session_registry {
    struct session_environment environment;
    pthread_mutex_t mutex;
    GTree *sessions; /* by descending id */
    bool is_shutting_down;
    struct fiber_mutex idempotency_mutex; /* so that concurrent retries create one session */
};

static int compare_ids_descending(const void *first, const void *second, void *)
{
    return (first < second) - (first > second);
}

static void *make_key(int64_t id)
{
    return GSIZE_TO_POINTER(id);
}

static void add_stored_session(void *data, int64_t id, json_t *status)
{
    struct session_registry *registry = data;
    g_tree_insert(registry->sessions, make_key(id),
                  session_new_stored(&registry->environment, id, json_incref(status)));
}

struct session_registry *session_registry_open(struct session_environment environment, GError **error)
{
    struct session_registry *registry = g_new(struct session_registry, 1);
    *registry = (struct session_registry){
        environment, PTHREAD_MUTEX_INITIALIZER,
        g_tree_new_full(compare_ids_descending, nullptr, nullptr, (GDestroyNotify)session_unref)};
    if (!store_each_session(environment.store, add_stored_session, registry, error))
        g_clear_pointer(&registry, session_registry_close);
    return registry;
}

void session_registry_close(struct session_registry *registry)
{
    g_tree_unref(registry->sessions);
    g_free(registry);
}

bool session_registry_is_idle(struct session_registry *registry)
{
    return !registry->environment.pending_work_count;
}

static struct session *find_session(struct session_registry *registry, int64_t id)
{
    LOCK_GUARD(&registry->mutex);
    struct session *session = g_tree_lookup(registry->sessions, make_key(id));
    return session ? session_ref(session) : nullptr;
}

struct session *session_registry_find(struct session_registry *registry, const char *id, GError **error)
{
    struct session *session = find_session(registry, parse_row_id(id));
    if (!session)
        error_set(error, ERROR_NOT_FOUND, "there is no session \"%.60s\"", id);
    return session;
}

GPtrArray *session_registry_list(struct session_registry *registry)
{
    GPtrArray *sessions = g_ptr_array_new_with_free_func((GDestroyNotify)session_unref);
    LOCK_GUARD(&registry->mutex);
    for (GTreeNode *node = g_tree_node_first(registry->sessions); node; node = g_tree_node_next(node))
        g_ptr_array_add(sessions, session_ref(g_tree_node_value(node)));
    return sessions;
}

json_t *session_registry_list_statuses(struct session_registry *registry)
{
    g_autoptr(GPtrArray) sessions = session_registry_list(registry);
    json_t *statuses = json_array();
    for (unsigned i = 0; i < sessions->len; i++)
        json_array_append_new(statuses, session_get_status(sessions->pdata[i]));
    return statuses;
}

void session_registry_broadcast(struct session_registry *registry, enum session_event event)
{
    pthread_mutex_lock(&registry->mutex);
    registry->is_shutting_down |= event == SESSION_EVENT_SHUTDOWN;
    pthread_mutex_unlock(&registry->mutex);
    g_autoptr(GPtrArray) sessions = session_registry_list(registry);
    for (unsigned i = 0; i < sessions->len; i++)
        session_post_event(sessions->pdata[i], event);
}

static void wake_notifier(void *registry, int64_t id)
{
    g_autoptr(Session) session = find_session(registry, id);
    if (session)
        session_wake_notifier(session);
}

void session_registry_start(struct session_registry *registry)
{
    session_registry_broadcast(registry, SESSION_EVENT_START);
    g_autoptr(GError) error = nullptr;
    if (!store_for_each_notifying_session(registry->environment.store, wake_notifier, registry, &error))
        log_error("cannot read the pending notifications: %s", error->message);
}

void session_registry_wake_subscribers(struct session_registry *registry)
{
    g_autoptr(GPtrArray) sessions = session_registry_list(registry);
    for (unsigned i = 0; i < sessions->len; i++)
        publisher_wake_subscribers(session_get_publisher(sessions->pdata[i]));
}

static bool check_capacity(struct session_registry *registry, GError **error)
{
    LOCK_GUARD(&registry->mutex);
    return g_tree_nnodes(registry->sessions) < MAX_SESSIONS ||
           error_set(error, ERROR_CONFLICT, "there are %d sessions, which is the limit; delete some", MAX_SESSIONS);
}

static struct session *create_session(struct session_registry *registry, const json_t *spec,
                                      const struct idempotency_key *key, GError **error)
{
    struct session *session =
        check_capacity(registry, error) ? session_create(&registry->environment, spec, key, error) : nullptr;
    if (!session)
        return nullptr;
    log_info("session %" PRId64 " created", session_get_id(session));
    LOCK_GUARD(&registry->mutex);
    g_tree_insert(registry->sessions, make_key(session_get_id(session)), session_ref(session));
    session_post_event(session, registry->is_shutting_down ? SESSION_EVENT_SHUTDOWN : SESSION_EVENT_CREATED);
    return session;
}

static int update_checksum(const char *bytes, size_t size, void *checksum)
{
    g_checksum_update(checksum, (const guchar *)bytes, (gssize)size);
    return 0;
}

struct session *session_registry_create(struct session_registry *registry, const json_t *spec,
                                        const char *idempotency_key, bool *is_replayed, GError **error)
{
    if (!idempotency_key)
        return create_session(registry, spec, nullptr, error);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    json_dump_callback(spec, update_checksum, checksum, JSON_SORT_KEYS | JSON_COMPACT);
    struct idempotency_key key = {idempotency_key, g_checksum_get_string(checksum)};
    g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&registry->idempotency_mutex);
    int64_t id;
    if (!store_find_idempotency_key(registry->environment.store, &key, &id, error))
        return nullptr;
    struct session *session = find_session(registry, id);
    *is_replayed = session;
    return session ? session : create_session(registry, spec, &key, error);
}

bool session_registry_delete(struct session_registry *registry, struct session *session, GError **error)
{
    int64_t id = session_get_id(session);
    if (!store_delete_session(registry->environment.store, id, error))
        return false;
    session_post_event(session, SESSION_EVENT_DELETED);
    LOCK_GUARD(&registry->mutex);
    if (g_tree_remove(registry->sessions, make_key(id)))
        log_info("session %" PRId64 " deleted", id);
    return true;
}
