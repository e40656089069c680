/* A session's event stream. */
#include <inttypes.h>

#include "api/session_replies.h"

constexpr int64_t MIN_INTERVAL_MS = 50;
/* A client that has gone is detected only by writing to it. */
constexpr int64_t HEARTBEAT_INTERVAL_MS = 5000;

static void write_event(FILE *out, const char *kind, const json_t *data)
{
    g_autofree char *text = json_to_text(data);
    fprintf(out, "event: %s\ndata: %s\n\n", kind, text);
}

static json_t *read_events(const struct call *call, struct page *page, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    g_autoptr(json_t) events = db ? results_list_events(db, session_get_id(call->session), page) : nullptr;
    return db && db_check(db, error) ? g_steal_pointer(&events) : nullptr;
}

/* Writes the events after *last_id, and advances it. */
static bool write_new_events(const struct call *call, FILE *out, int64_t *last_id, GError **error)
{
    struct page page;
    do {
        page = (struct page){*last_id, MAX_PAGE_SIZE};
        g_autoptr(json_t) events = read_events(call, &page, error);
        if (!events)
            return false;
        size_t index;
        json_t *event;
        json_array_foreach (events, index, event) {
            *last_id = json_get_integer(event, "id", 0);
            fprintf(out, "id: %" PRId64 "\n", *last_id);
            write_event(out, json_get_string(event, "kind"), event);
        }
    } while (page.next && !ferror(out) && call_is_authorized(call));
    return true;
}

static bool stream_events(struct call *call, GError **error)
{
    const char *header = call_get_header(call, "Last-Event-ID");
    gint64 last_id = json_get_integer(call->query, "after", 0);
    if (header && *header && !g_ascii_string_to_signed(header, 10, 0, UINT32_MAX, &last_id, nullptr))
        return error_set(error, ERROR_INVALID, "Last-Event-ID must be an event's id, not \"%.60s\"", header);
    FILE *out = call_open_events(call, error);
    if (!out)
        return false;
    for (uint64_t version = 0; call_flush_events(call);) {
        if (version)
            timers_sleep(call->service->timers, MIN_INTERVAL_MS);
        /* The snapshot is taken first, so that all the events that its status counts precede it. */
        g_autoptr(Snapshot) snapshot =
            publisher_wait_for_snapshot(session_get_publisher(call->session), version, HEARTBEAT_INTERVAL_MS);
        if (!snapshot || !call_is_authorized(call))
            break;
        if (snapshot->version == version)
            fputs(":\n\n", out);
        else if (json_get_string(call->query, "only") || call->viewer.is_blind ||
                 write_new_events(call, out, &last_id, error))
            write_event(out, "status", snapshot->status);
        else
            return false;
        version = snapshot->version;
    }
    return true;
}

const struct route event_routes[] = {
    {"GET", "sessions/{session}/events", stream_events, ROUTE_BACKGROUND},
    {},
};
