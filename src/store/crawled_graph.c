#include "store/crawled_graph.h"

#include "analysis/analysis.h"
#include "base/text.h"
#include "journal/stored_link.h"

constexpr int64_t ROWS_PER_QUERY = 1000;
constexpr int64_t ALL_TEXT_BYTES = 256 << 20; /* divided evenly among the nodes */
constexpr int64_t TEXT_MIN_BYTES = 100;
constexpr int MAX_COLUMNS = 64;
constexpr size_t CELL_MAX_BYTES = 500;
constexpr int ALL_CELL_BYTES = 512 << 20;

struct graph_loader {
    struct db *db;
    int64_t first_key;
    struct stage stage;
    struct dataset *dataset;
    node_t *numbers; /* in the dataset, by the session's number */
    uint32_t node_count;
    size_t text_limit, cell_bytes;
    bool is_text_truncated, has_omitted_columns;
};

static void append_values(GString *cell, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value) && cell->len < CELL_MAX_BYTES; i++)
        append_values(cell, json_array_get(value, i));
    g_autofree char *text = json_is_boolean(value) ? json_to_text(value) : json_scalar_to_text(value);
    if (text)
        g_string_append_printf(cell, "%s%s", cell->len ? "|" : "", text);
}

static void add_attributes(struct graph_loader *loader, node_t node, const char *json)
{
    struct dataset *dataset = loader->dataset;
    g_autoptr(json_t) attrs = json ? json_loads(json, JSON_ALLOW_NUL, nullptr) : nullptr;
    g_autoptr(GString) cell = g_string_new(nullptr);
    const char *name;
    json_t *value;
    json_object_foreach (attrs, name, value) {
        append_values(g_string_truncate(cell, 0), value);
        int column = dataset_find_column(dataset, name);
        if (column < 0 && cell->len && dataset->columns->len < MAX_COLUMNS)
            column = (int)dataset_add_column(dataset, name);
        loader->has_omitted_columns |= column < 0 && cell->len;
        if (column > 0) { /* 0 is the label */
            g_string_truncate(cell, text_get_prefix_length(cell->str, CELL_MAX_BYTES));
            dataset_set_cell(dataset, node, column, cell->str);
            loader->cell_bytes += cell->len;
        }
    }
}

static void add_node(struct graph_loader *loader, sqlite3_stmt *row)
{
    node_t number = sqlite3_column_int(row, 0);
    if (number >= loader->node_count || loader->numbers[number] != NO_NODE)
        return;
    node_t node = loader->numbers[number] = dataset_add_node(loader->dataset, db_get_text(row, 1));
    const char *text = db_get_text(row, 2);
    size_t length = text ? text_get_prefix_length(text, loader->text_limit) : 0;
    g_autofree char *prefix = text && text[length] ? g_strndup(text, length) : nullptr;
    loader->is_text_truncated |= prefix != nullptr;
    dataset_set_text(loader->dataset, node, prefix ? prefix : text);
    dataset_set_cell(loader->dataset, node, 0, db_get_text(row, 4));
    add_attributes(loader, node, db_get_text(row, 3));
}

static node_t map_node(const struct graph_loader *loader, node_t node)
{
    return node < loader->node_count ? loader->numbers[node] : NO_NODE;
}

static void add_links(struct graph_loader *loader, sqlite3_stmt *row)
{
    node_t from = map_node(loader, sqlite3_column_int(row, 0));
    const void *bytes = sqlite3_column_blob(row, 1);
    for (size_t i = 0, count = sqlite3_column_bytes(row, 1) / STORED_LINK_BYTES; from != NO_NODE && i < count; i++) {
        struct stored_link link = stored_link_read(bytes, i);
        node_t to = map_node(loader, link.node);
        if (to != NO_NODE && link.directions & DIRECTION_OUT)
            dataset_add_edge(loader->dataset, from, to);
        if (to != NO_NODE && link.directions & DIRECTION_IN)
            dataset_add_edge(loader->dataset, to, from);
    }
}

/* Reads the rows numbered below `end` in short queries, so that WAL checkpoints are not delayed. */
static bool read_rows(struct graph_loader *loader, const char *query, int64_t end,
                      void (*add)(struct graph_loader *, sqlite3_stmt *), int part, GError **error)
{
    for (int64_t first = 0; first < end; first += ROWS_PER_QUERY) {
        sqlite3_stmt *rows = db_query(loader->db, query, "III", loader->first_key, loader->first_key + first,
                                      loader->first_key + MIN(first + ROWS_PER_QUERY, end) - 1);
        while (db_next_row(loader->db, rows))
            add(loader, rows);
        if (loader->cell_bytes > ALL_CELL_BYTES)
            return error_set(error, ERROR_TOO_LARGE, "the session's attributes take over %d MiB, too much to analyze",
                             ALL_CELL_BYTES >> 20);
        if (!stage_report(stage_get_slice(loader->stage, part, 3), (double)first / (double)end, error))
            return false;
    }
    return db_check(loader->db, error);
}

#define END_OF(table) "(SELECT coalesce(max(key) - ?1 + 1, 0) FROM " table " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff)"

struct dataset *store_load_crawled_graph(struct store *store, int64_t session, bool frontier, json_t *notes,
                                         struct stage stage, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return nullptr;
    /* The crawl may go on meanwhile. It only appends, so these three row counts define a snapshot. */
    int64_t ends[3] = {0}, first_key = make_session_key(session, 0);
    sqlite3_stmt *row = db_query(db, "SELECT " END_OF("steps") "," END_OF("nodes") "," END_OF("links"), "I", first_key);
    while (db_next_row(db, row))
        for (int i = 0; i < 3; i++)
            ends[i] = sqlite3_column_int64(row, i);

    g_autoptr(Dataset) dataset = dataset_new();
    dataset_add_column(dataset, LABEL_COLUMN);
    g_autofree node_t *numbers = memset(g_new(node_t, ends[1] + 1), 0xff, ends[1] * sizeof(node_t));
    int64_t count = frontier ? ends[1] : ends[0] - 1; /* steps are numbered from 1 */
    size_t text_limit = MAX(ALL_TEXT_BYTES / MAX(count, 1), TEXT_MIN_BYTES);
    struct graph_loader loader = {db, first_key, stage, dataset, numbers, ends[1], text_limit};
    if (!read_rows(&loader,
                   "SELECT node, id, records.text, records.attrs, steps.label"
                   " FROM steps JOIN records USING (key) JOIN nodes ON nodes.key = ?1 + node"
                   " WHERE steps.key BETWEEN ?2 AND ?3 AND state IS NULL ORDER BY steps.key",
                   ends[0], add_node, 0, error) ||
        !read_rows(&loader,
                   "SELECT key - ?1, id, text, attrs, label FROM nodes WHERE key BETWEEN ?2 AND ?3 AND ifnull(state, "
                   "'prior') = 'prior' ORDER BY key",
                   frontier ? ends[1] : 0, add_node, 1, error) ||
        !read_rows(&loader, "SELECT node, links, ?1 FROM links WHERE key BETWEEN ?2 AND ?3", ends[2], add_links, 2,
                   error))
        return nullptr;
    dataset_finish(dataset);
    if (loader.is_text_truncated)
        json_array_append_new(notes, json_string("To save memory, only the start of long texts was read."));
    if (loader.has_omitted_columns)
        json_array_append_new(notes, json_sprintf("Only the first %d attributes were read.", MAX_COLUMNS - 1));
    return g_steal_pointer(&dataset);
}
