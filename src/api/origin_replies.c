#include "api/origin_replies.h"

/* Releases the session, and returns `list` or frees it. */
static json_t *release_with_list(const struct call *call, json_t *list, GError **error)
{
    if (!session_release(call->session, ENGINE_UNCHANGED, error))
        g_clear_pointer(&list, json_decref);
    return list;
}

json_t *capture_yield(const struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    return engine ? release_with_list(call, engine_get_yield(engine), error) : nullptr;
}

/* Replaces the "node" and "step" of each entry by those fields of the stored record that `keys` names. */
static void add_record_fields(const struct call *call, struct db *db, json_t *entries, const char *const *keys)
{
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        g_autoptr(json_t) node = results_get_node(db, session_get_id(call->session), json_get_integer(entry, "node", 0),
                                                  json_get_integer(entry, "step", 0), true, call->viewer);
        for (const char *const *key = keys; *key; key++)
            json_object_set(entry, *key, json_object_get(node, *key));
        json_object_del(entry, "node");
        json_object_del(entry, "step");
    }
}

json_t *list_seeds(const struct call *call, int64_t *cursor, uint32_t limit, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    g_autoptr(json_t) seeds =
        engine ? release_with_list(call, engine_list_seeds(engine, cursor, limit), error) : nullptr;
    g_autoptr(StoreReader) db = seeds ? store_acquire_reader(call->service->store, error) : nullptr;
    if (db)
        add_record_fields(call, db, seeds, STRING_LIST("id", "title"));
    return db && db_check(db, error) ? g_steal_pointer(&seeds) : nullptr;
}

json_t *list_duplicates(const struct call *call, const char *state, int64_t *cursor, uint32_t limit, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    g_autoptr(json_t) clusters =
        engine ? release_with_list(call, engine_list_duplicates(engine, state, cursor, limit), error) : nullptr;
    g_autoptr(StoreReader) db = clusters ? store_acquire_reader(call->service->store, error) : nullptr;
    for (size_t i = 0; db && i < json_array_size(clusters); i++)
        add_record_fields(call, db, json_object_get(json_array_get(clusters, i), "records"),
                          STRING_LIST("id", "title", "text", "attrs"));
    return db && db_check(db, error) ? g_steal_pointer(&clusters) : nullptr;
}
