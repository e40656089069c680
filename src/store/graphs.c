#include "store/graphs.h"

#include <inttypes.h>

#include "store/purge.h"

/* Each part is a separate commit, so that an upload does not delay the sessions' commits. */
constexpr size_t PART_BYTES = 2 << 20;

struct upload {
    int64_t graph;
    uint32_t part_count;
    bool is_edges;
    const char *bytes;
    size_t size;
};

static void insert_graph(struct db *db, void *data)
{
    ((struct upload *)data)->graph = db_run(db, "INSERT INTO graphs DEFAULT VALUES RETURNING id", "");
}

static void write_part(struct db *db, void *data)
{
    const struct upload *upload = data;
    db_run(db, "INSERT INTO graph_parts VALUES (?, ?, ?)", "Iib", make_session_key(upload->graph, upload->part_count),
           upload->is_edges, upload->bytes, upload->size);
}

static void write_summary(struct db *db, void *data)
{
    const struct upload *upload = data;
    db_run(db, "UPDATE graphs SET summary = ?2 WHERE id = ?1", "Is", upload->graph, upload->bytes);
}

static bool write_file(struct store *store, struct upload *upload, const struct graph_file *file, GError **error)
{
    for (size_t offset = 0; file && offset < file->size; offset += PART_BYTES, upload->part_count++) {
        upload->bytes = file->bytes + offset;
        upload->size = MIN(file->size - offset, PART_BYTES);
        if (!store_write(store, write_part, upload, error))
            return false;
    }
    upload->is_edges = true;
    return true;
}

bool store_add_graph(struct store *store, const struct graph_file *nodes, const struct graph_file *edges,
                     json_t *summary, GError **error)
{
    struct upload upload = {};
    if (!store_write(store, insert_graph, &upload, error))
        return false;
    json_object_set_new(summary, "id", json_sprintf("%" PRId64, upload.graph));
    g_autofree char *text = json_to_text(summary);
    if (write_file(store, &upload, nodes, error) && write_file(store, &upload, edges, error) &&
        store_write(store, write_summary, &(struct upload){upload.graph, .bytes = text}, error))
        return true;
    purge_graph(store, upload.graph);
    return false;
}

static json_t *load_summaries(struct store *store, int64_t first, int64_t last, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return nullptr;
    g_autoptr(json_t) list = json_array();
    sqlite3_stmt *rows =
        db_query(db, "SELECT summary FROM graphs WHERE id BETWEEN ? AND ? AND summary IS NOT NULL ORDER BY id DESC",
                 "II", first, last);
    while (db_next_row(db, rows))
        json_array_append_new(list, json_loads(db_get_text(rows, 0), 0, nullptr));
    return db_check(db, error) ? g_steal_pointer(&list) : nullptr;
}

json_t *store_list_graphs(struct store *store, GError **error)
{
    return load_summaries(store, 1, INT64_MAX, error);
}

json_t *store_load_graph_summary(struct store *store, int64_t graph, GError **error)
{
    g_autoptr(json_t) list = load_summaries(store, graph, graph, error);
    if (list && !json_array_size(list))
        error_set(error, ERROR_NOT_FOUND, "there is no graph %" PRId64 "; /graphs lists the uploaded ones", graph);
    return json_incref(json_array_get(list, 0));
}

struct dataset *store_load_graph(struct store *store, int64_t graph, GError **error)
{
    g_autoptr(json_t) summary = store_load_graph_summary(store, graph, error);
    g_autoptr(StoreReader) db = summary ? store_acquire_reader(store, error) : nullptr;
    if (!db)
        return nullptr;
    g_autoptr(GString) nodes = g_string_new(nullptr);
    g_autoptr(GString) edges = g_string_new(nullptr);
    sqlite3_stmt *rows =
        db_query(db, "SELECT is_edges, bytes FROM graph_parts WHERE key BETWEEN ?1 AND ?1 + 0xffffffff ORDER BY key",
                 "I", make_session_key(graph, 0));
    while (db_next_row(db, rows)) {
        const char *bytes = sqlite3_column_blob(rows, 1);
        g_string_append_len(sqlite3_column_int(rows, 0) ? edges : nodes, bytes, sqlite3_column_bytes(rows, 1));
    }
    if (!db_check(db, error))
        return nullptr;
    /* The first release read only edge lists, and stored no format. */
    const char *format = json_get_string(summary, "format");
    g_auto(GraphOptions) options = graph_options_from_json(json_object_get(summary, "options"), AMBIGUITY_IGNORE);
    g_free(options.values[GRAPH_OPTION_FORMAT]);
    options.values[GRAPH_OPTION_FORMAT] = g_strdup(format ? format : "edge-list");
    return graph_read(nodes->len ? &(struct graph_file){"nodes", nodes->str, nodes->len} : nullptr,
                      &(struct graph_file){"edges", edges->str, edges->len}, &options, nullptr, error);
}

struct deletion {
    int64_t graph, session;
};

static void mark_deleted(struct db *db, void *data)
{
    struct deletion *deletion = data;
    deletion->session =
        db_run(db,
               "SELECT sessions.id FROM sessions JOIN progress ON session = sessions.id,"
               " json_each(coalesce(spec ->> '$.sources',"
               " json_array(spec -> '$.source'))) AS source WHERE source.type = 'object'"
               " AND source.value ->> 'type' = 'graph' AND CAST(source.value ->> 'graph' AS INTEGER) = ?"
               " LIMIT 1",
               "I", deletion->graph);
    if (!deletion->session)
        db_run(db, "UPDATE graphs SET summary = NULL WHERE id = ?", "I", deletion->graph);
}

bool store_delete_graph(struct store *store, int64_t graph, GError **error)
{
    struct deletion deletion = {graph};
    g_autoptr(json_t) summary = store_load_graph_summary(store, graph, error);
    if (!summary || !store_write(store, mark_deleted, &deletion, error))
        return false;
    if (deletion.session)
        return error_set(error, ERROR_CONFLICT, "session %" PRId64 " crawls this graph; delete that first",
                         deletion.session);
    purge_graph(store, graph);
    return true;
}
