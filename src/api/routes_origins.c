/* The files, queries and seeds that bring a session's records, and the duplicates among those records. */
#include "api/origin_replies.h"

constexpr size_t MAX_IMPORT_BYTES = 512 << 20;

static bool add_origin(struct call *call, bool (*add)(struct engine *, const json_t *, GError **), GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    return engine && release_and_reply(call, add(engine, call->body, error), ENGINE_CHANGED, error);
}

static bool post_import(struct call *call, GError **error)
{
    return add_origin(call, engine_add_import, error);
}

static bool post_query(struct call *call, GError **error)
{
    return add_origin(call, engine_add_query, error);
}

static bool get_yield(struct call *call, GError **error)
{
    g_autoptr(json_t) origins = capture_yield(call, error);
    g_autoptr(StoreReader) db = origins ? store_acquire_reader(call->service->store, error) : nullptr;
    if (db)
        results_add_origin_times(db, session_get_id(call->session), origins);
    return db && db_check(db, error) && call_reply(call, 200, json_pack("{sO}", "origins", origins));
}

static bool reply_with_list(struct call *call, const char *key, json_t *list, int64_t next)
{
    return list &&
           call_reply(call, 200, json_pack("{soso}", key, list, "next", next ? json_integer(next) : json_null()));
}

static bool get_seeds(struct call *call, GError **error)
{
    struct page page = get_page(call, "after");
    json_t *seeds = list_seeds(call, &page.from, page.limit, error);
    return reply_with_list(call, "seeds", seeds, page.from);
}

static bool delete_seed(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    node_t node = engine_find_node(engine, json_get_string(call->query, "id"), error);
    return release_and_reply(call, node != NO_NODE && engine_remove_seed(engine, node, error), ENGINE_CHANGED, error);
}

static bool get_duplicates(struct call *call, GError **error)
{
    struct page page = get_page(call, "after");
    json_t *clusters = list_duplicates(call, json_get_string(call->query, "state"), &page.from, page.limit, error);
    return reply_with_list(call, "clusters", clusters, page.from);
}

static bool post_duplicates(struct call *call, GError **error)
{
    const json_t *records = json_object_get(call->body, "records");
    g_autofree char *id = json_scalar_to_text(json_array_get(records, 0));
    g_autofree char *other_id = json_scalar_to_text(json_array_get(records, 1));
    struct engine *engine = session_acquire(call->session, error);
    return engine &&
           release_and_reply(call,
                             engine_set_same(engine, id, other_id, json_get_boolean(call->body, "same", false), error),
                             ENGINE_CHANGED, error);
}

const struct route origin_routes[] = {
    {"POST", "sessions/{session}/imports", post_import, 0, MAX_IMPORT_BYTES},
    {"POST", "sessions/{session}/queries", post_query},
    {"GET", "sessions/{session}/yield", get_yield, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/seeds", get_seeds},
    {"DELETE", "sessions/{session}/seeds", delete_seed},
    {"GET", "sessions/{session}/duplicates", get_duplicates, ROUTE_BACKGROUND},
    {"POST", "sessions/{session}/duplicates", post_duplicates},
    {},
};
