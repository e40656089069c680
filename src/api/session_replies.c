#include "api/session_replies.h"

#include "base/array.h"

json_t *describe_nodes(const struct call *call, const GArray *views, enum node_detail detail, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    if (!db)
        return nullptr;
    g_autoptr(json_t) list = json_array();
    int64_t session = session_get_id(call->session);
    db_run(db, "BEGIN", "");
    ARRAY_FOREACH (struct node_view, view, views) {
        json_t *node = detail == DETAIL_HEADING
                           ? results_get_heading(db, session, view->node, view->step)
                           : results_get_node(db, session, view->node, view->step, detail == DETAIL_FULL, call->viewer);
        if (detail != DETAIL_HEADING)
            json_object_update(node, view->fields);
        /* The ranking has learned from the other reviewers' votes. */
        if (call->viewer.is_blind && detail != DETAIL_HEADING) {
            json_object_del(node, "chance");
            json_object_update_existing_new(node, json_pack("{s[] sn}", "reasons", "score"));
        }
        json_array_append_new(list, node);
    }
    return db_check(db, error) ? g_steal_pointer(&list) : nullptr;
}

json_t *release_and_describe_nodes(const struct call *call, GArray *views, enum node_detail detail, GError **error)
{
    json_t *list =
        session_release(call->session, ENGINE_UNCHANGED, error) ? describe_nodes(call, views, detail, error) : nullptr;
    g_array_unref(views);
    return list;
}

json_t *describe_agreement(const struct call *call, const struct engine *engine)
{
    json_t *agreement = engine_get_agreement(engine), *pair, *id;
    size_t pair_index, index;
    json_array_foreach (agreement, pair_index, pair) {
        json_array_foreach (json_object_get(pair, "reviewers"), index, id) {
            g_autoptr(json_t) reviewer = reviewers_describe(call->service->reviewers, json_integer_value(id));
            json_array_set_new(json_object_get(pair, "reviewers"), index,
                               json_string(reviewer ? json_get_string(reviewer, "name") : "judge"));
        }
    }
    return agreement;
}

json_t *capture_flow(const struct call *call, uint32_t first_run, json_t **agreement, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return nullptr;
    g_autoptr(json_t) flow = engine_get_flow(engine, first_run);
    if (agreement)
        *agreement = describe_agreement(call, engine);
    return session_release(call->session, ENGINE_UNCHANGED, error) ? g_steal_pointer(&flow) : nullptr;
}

bool release_and_reply(struct call *call, bool has_succeeded, enum engine_change change, GError **error)
{
    return session_release(call->session, has_succeeded ? change : ENGINE_UNCHANGED, has_succeeded ? error : nullptr) &&
           has_succeeded && call_reply(call, 200, session_get_status(call->session));
}

uint32_t get_page_size(const struct call *call)
{
    return MIN(json_get_integer(call->query, "limit", MAX_PAGE_SIZE), MAX_PAGE_SIZE);
}

struct page get_page(const struct call *call, const char *start_key)
{
    return (struct page){json_get_integer(call->query, start_key, 0), get_page_size(call)};
}

bool reply_with_page(struct call *call, struct db *db, const char *key, json_t *list, const struct page *page,
                     GError **error)
{
    g_autoptr(json_t) reply =
        json_pack("{soso}", key, list, "next", page->next ? json_integer(page->next) : json_null());
    return db_check(db, error) && call_reply(call, 200, g_steal_pointer(&reply));
}
