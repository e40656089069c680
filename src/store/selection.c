#include "store/selection.h"

#include <math.h>

#include "base/array.h"
#include "journal/stored_link.h"
#include "store/enum_names.h"
#include "store/session_sql.h"

constexpr int CHUNK_STEPS = 4096;
constexpr size_t CHUNK_NODES = 256;
constexpr int CHUNK_LISTS = 4096;
constexpr size_t CHUNK_BYTES = 256 << 10;

/* It holds a few bytes for each node of the session, and reads the rest when it is needed. */
struct selection {
    struct db *db;
    int64_t session, base; /* the base of its keys */
    int since_run;
    GArray *fetched, *unread;
    uint8_t *members; /* a bit for each node */
    uint32_t *roots;  /* for each node that is a parent: the start of its path, plus one; 0 while unknown */
    size_t member_capacity, root_capacity;
    struct viewer viewer;
    bool has_votes, has_notes, has_merges, has_origins, has_judgments; /* if false, no node needs the query */
    GStringChunk *strings;                                             /* of the chunk */
    size_t chunk_bytes;
    node_t cached_root; /* whose id was last read for this chunk */
    const char *cached_seed_id;
};

struct selection *selection_new(struct db *db, int64_t session, struct viewer viewer, int since_run)
{
    struct selection *selection = g_new(struct selection, 1);
    *selection = (struct selection){db,
                                    session,
                                    make_session_key(session, 0),
                                    since_run,
                                    .fetched = g_array_new(FALSE, FALSE, sizeof(struct selected_node)),
                                    .unread = g_array_new(FALSE, FALSE, sizeof(struct selected_node)),
                                    .strings = g_string_chunk_new(1 << 16)};
#define HAS_ROWS(table, condition) "SELECT EXISTS (SELECT 1 FROM " table " WHERE" condition ")"
    selection->has_notes =
        db_run(db, HAS_ROWS("decisions", IN_SESSION("node_key") " AND author != 'judge'"), "I", selection->base);
    selection->viewer = viewer;
    selection->has_votes = db_run(db, HAS_ROWS("votes", IN_SESSION("key")), "I", selection->base);
    selection->has_merges = db_run(db, HAS_ROWS("merges", IN_SESSION("key")), "I", selection->base);
    selection->has_judgments =
        db_run(db, HAS_ROWS("decisions", IN_SESSION("node_key") " AND author = 'judge' AND note NOT NULL"), "I",
               selection->base);
    selection->has_origins = db_run(db, HAS_ROWS("origins", IN_SESSION("key")), "I", selection->base);
    return selection;
}

void selection_free(struct selection *selection)
{
    if (!selection)
        return;
    g_array_unref(selection->fetched);
    g_array_unref(selection->unread);
    g_string_chunk_free(selection->strings);
    g_free(selection->members);
    g_free(selection->roots);
    g_free(selection);
}

static bool is_member(const struct selection *selection, node_t node)
{
    return node / 8 < selection->member_capacity && selection->members[node / 8] >> node % 8 & 1;
}

/* Returns whether it is new. */
static bool add_member(struct selection *selection, node_t node)
{
    if (is_member(selection, node))
        return false;
    ARRAY_RESERVE(selection->members, selection->member_capacity, node / 8 + 1);
    selection->members[node / 8] |= 1U << node % 8;
    return true;
}

void selection_add_fetched(struct selection *selection, int label)
{
    for (int step = 0, previous_step = -CHUNK_STEPS; step == previous_step + CHUNK_STEPS;) {
        previous_step = step;
        sqlite3_stmt *rows = db_query(selection->db,
                                      "SELECT key - ?1, node, score, label, iif(?4, " CHANGE_SINCE(
                                          "?4") ", NULL) FROM steps"
                                                " WHERE key > ?1 + ?2 AND key <= ?1 + ?2 + ?3 ORDER BY key",
                                      "Iiii", selection->base, previous_step, CHUNK_STEPS, selection->since_run);
        while (db_next_row(selection->db, rows)) {
            step = sqlite3_column_int(rows, 0);
            struct selected_node node = {sqlite3_column_int(rows, 1), step, NAN, g_intern_string(db_get_text(rows, 4))};
            if (selection->since_run && !node.change)
                continue;
            if (sqlite3_column_type(rows, 2) != SQLITE_NULL)
                node.score = (float)sqlite3_column_double(rows, 2);
            bool is_selected =
                label < 0 || ((unsigned)label == READ_ENUM(label_names, rows, 3) &&
                              votes_are_visible(selection->db, selection->base + node.node, selection->viewer));
            if (is_selected && add_member(selection, node.node))
                g_array_append_val(selection->fetched, node);
        }
    }
}

void selection_add_unread(struct selection *selection, GArray *nodes)
{
    struct selected_node *items = (struct selected_node *)nodes->data;
    unsigned added_count = 0;
    int64_t first_node = selection->since_run ? db_run(selection->db, "SELECT " RUN_START("node_count", "?2"), "Ii",
                                                       selection->base, selection->since_run)
                                              : 0;
    for (unsigned i = 0; i < nodes->len; i++) {
        items[i].change = selection->since_run ? "new" : nullptr;
        if (items[i].node >= first_node && add_member(selection, items[i].node))
            items[added_count++] = items[i];
    }
    g_array_unref(selection->unread);
    selection->unread = g_array_set_size(nodes, added_count);
}

static void begin_chunk(struct selection *selection)
{
    g_string_chunk_clear(selection->strings);
    selection->chunk_bytes = 0;
    selection->cached_root = NO_NODE;
    db_run(selection->db, "BEGIN", "");
}

/* A deleted session loses its progress row first, so a chunk that still sees that row is complete. */
static bool end_chunk(struct selection *selection, GError **error)
{
    bool exists = db_run(selection->db, "SELECT count(*) FROM progress WHERE session = ?", "I", selection->session);
    db_run(selection->db, "COMMIT", "");
    return db_check(selection->db, error) && (exists || error_set(error, ERROR_NOT_FOUND, "the session was deleted"));
}

static const char *copy_text(struct selection *selection, sqlite3_stmt *row, int column)
{
    const char *text = db_get_text(row, column);
    if (!text)
        return nullptr;
    selection->chunk_bytes += sqlite3_column_bytes(row, column);
    return g_string_chunk_insert_len(selection->strings, text, sqlite3_column_bytes(row, column));
}

/* The text that a query gives for a row number of this session, or nullptr. */
static const char *query_text(struct selection *selection, const char *sql, uint32_t number)
{
    sqlite3_stmt *row = db_query(selection->db, sql, "I", selection->base + number);
    const char *text = db_next_row(selection->db, row) ? copy_text(selection, row, 0) : nullptr;
    sqlite3_reset(row);
    return text;
}

static node_t find_root(struct selection *selection, node_t node)
{
    g_autoptr(GArray) path = nullptr;
    /* A visited node counts as its own root meanwhile, so that a cycle in a damaged database ends the loop. */
    while (node >= selection->root_capacity || !selection->roots[node]) {
        ARRAY_RESERVE(selection->roots, selection->root_capacity, (size_t)node + 1);
        selection->roots[node] = node + 1;
        path = g_array_append_vals(path ? path : g_array_new(FALSE, FALSE, sizeof node), &node, 1);
        int64_t parent_plus_one =
            db_run(selection->db, "SELECT parent + 1 FROM nodes WHERE key = ?", "I", selection->base + node);
        if (parent_plus_one > 0)
            node = parent_plus_one - 1;
    }
    for (unsigned i = 0; path && i < path->len; i++)
        selection->roots[g_array_index(path, node_t, i)] = selection->roots[node];
    return selection->roots[node] - 1;
}

/* nullptr for a path that starts elsewhere, as in a sitemap. */
static const char *find_seed_id(struct selection *selection, node_t parent)
{
    node_t root = find_root(selection, parent);
    if (root != selection->cached_root)
        selection->cached_seed_id =
            query_text(selection, "SELECT id FROM nodes WHERE key = ? AND is_seed", selection->cached_root = root);
    return selection->cached_seed_id;
}

/* The node ?2 and the copies that are merged into it, each with the kind of its merge. */
#define CLUSTER                                                                                                        \
    "WITH RECURSIVE cluster (member_key, merge_kind) AS (SELECT ?1 + ?2, NULL UNION SELECT ?1 + copy, kind"            \
    " FROM merges JOIN cluster ON survivor_key = member_key WHERE state = 'applied') "

/* The texts that a query gives for a node, as an array; nullptr if there are none. */
static json_t *query_strings(struct selection *selection, const char *sql, node_t node)
{
    json_t *strings = nullptr;
    sqlite3_stmt *rows = db_query(selection->db, sql, "Ii", selection->base, (int)node);
    while (db_next_row(selection->db, rows))
        if (db_get_text(rows, 0))
            json_array_append_new(strings = strings ? strings : json_array(), json_string(db_get_text(rows, 0)));
    return strings;
}

/* A merged record has the notes of all its copies. */
static const char *read_notes(struct selection *selection, node_t node)
{
    g_autoptr(json_t) notes =
        query_strings(selection, CLUSTER "SELECT DISTINCT " CURRENT_NOTE("member_key") " FROM cluster", node);
    g_auto(GStrv) lines = json_to_strings(notes);
    g_autofree char *text = notes ? g_strjoinv("\n", lines) : nullptr;
    return text ? g_string_chunk_insert(selection->strings, text) : nullptr;
}

static void read_cluster(struct selection *selection, node_t number, struct export_node *node)
{
    bool is_visible = votes_are_visible(selection->db, selection->base + number, selection->viewer);
    if (!is_visible)
        node->label = node->labelled_by = nullptr;
    node->has_match_score &= is_visible;
    if (is_visible && selection->has_votes)
        node->decisions = votes_list_decisions(selection->db, selection->base + number);
    if (is_visible && selection->has_judgments) {
        g_autoptr(json_t) reasons =
            query_strings(selection, "SELECT " CURRENT_JUDGMENT("?1 + ?2") " ->> 'reason'", number);
        const char *reason = json_string_value(json_array_get(reasons, 0));
        node->reason = reason ? g_string_chunk_insert(selection->strings, reason) : nullptr;
    }
    /* A cluster's notes include those on copies that a blind reviewer has not decided. */
    if (!selection->viewer.is_blind && selection->has_notes)
        node->note = read_notes(selection, number);
    if (selection->has_merges)
        node->duplicates = query_strings(
            selection, CLUSTER "SELECT id FROM cluster JOIN nodes ON key = member_key WHERE merge_kind != 'lookup'",
            number);
    if (selection->has_origins)
        node->origins = query_strings(selection,
                                      CLUSTER "SELECT name FROM origins WHERE key IN (SELECT ?1 + origin FROM cluster"
                                              " JOIN origin_members ON node_key = member_key) ORDER BY key",
                                      number);
}

/* Returns false for a node that has been merged since it was selected, or that was fetched and then merged. */
static bool read_node(struct selection *selection, struct selected_node selected, struct export_node *node)
{
    enum column { ID, PARENT, DEPTH, IS_SEED, TEXT, ATTRS, LABEL, AUTHOR, MARKDOWN, MATCH_SCORE };
    struct db *db = selection->db;
    sqlite3_stmt *row =
        selected.step
            ? db_query(db,
                       "SELECT id, parent, depth, is_seed, records.text, records.attrs, steps.label, author, markdown,"
                       " match_score FROM steps JOIN records USING (key), nodes"
                       " WHERE steps.key = ? AND nodes.key = ? AND state IS NULL",
                       "II", selection->base + selected.step, selection->base + selected.node)
            : db_query(db,
                       "SELECT id, parent, depth, is_seed, text, attrs, label, iif(label NOT NULL, 'person', NULL),"
                       " NULL, NULL FROM nodes WHERE key = ?",
                       "I", selection->base + selected.node);
    if (!db_next_row(db, row))
        return false;
    *node = (struct export_node){
        .id = copy_text(selection, row, ID),
        .label = copy_text(selection, row, LABEL),
        .labelled_by = copy_text(selection, row, AUTHOR),
        .text = copy_text(selection, row, TEXT),
        .attrs = db_get_text(row, ATTRS) ? json_loads(db_get_text(row, ATTRS), JSON_ALLOW_NUL, nullptr) : nullptr,
        .step = selected.step,
        .depth = sqlite3_column_int(row, DEPTH),
        .score = selected.score,
        .change = selected.change,
        .markdown = copy_text(selection, row, MARKDOWN),
        .match_score = sqlite3_column_double(row, MATCH_SCORE),
        .has_match_score = sqlite3_column_type(row, MATCH_SCORE) != SQLITE_NULL,
    };
    selection->chunk_bytes += sqlite3_column_bytes(row, ATTRS);
    if (sqlite3_column_int(row, IS_SEED))
        node->seed = node->id;
    else if (sqlite3_column_type(row, PARENT) != SQLITE_NULL)
        node->seed = find_seed_id(selection, sqlite3_column_int(row, PARENT));
    sqlite3_reset(row);
    read_cluster(selection, selected.node, node);
    return true;
}

static struct selected_node get_selected_node(const struct selection *selection, size_t index)
{
    size_t fetched = selection->fetched->len;
    return index < fetched ? g_array_index(selection->fetched, struct selected_node, index)
                           : g_array_index(selection->unread, struct selected_node, index - fetched);
}

static bool visit_nodes(void *self, export_node_visitor *visit, void *data, GError **error)
{
    struct selection *selection = self;
    struct export_node nodes[CHUNK_NODES];
    size_t index = 0, total = (size_t)selection->fetched->len + selection->unread->len;
    bool is_read = true, is_visiting = true;
    do {
        size_t count = 0;
        begin_chunk(selection);
        for (; index < total && count < CHUNK_NODES && selection->chunk_bytes < CHUNK_BYTES; index++)
            count += read_node(selection, get_selected_node(selection, index), &nodes[count]);
        is_read = end_chunk(selection, error);
        for (size_t i = 0; i < count; i++) {
            is_visiting = is_read && is_visiting && visit(&nodes[i], data);
            json_decref(nodes[i].attrs);
            json_decref(nodes[i].duplicates);
            json_decref(nodes[i].origins);
            json_decref(nodes[i].decisions);
        }
    } while (is_read && is_visiting && index < total);
    return is_read;
}

struct link_cursor {
    int64_t key;  /* of the next row */
    size_t index; /* in its list */
    bool is_at_end;
};

static const char *query_id(struct selection *selection, node_t node)
{
    return query_text(selection, "SELECT id FROM nodes WHERE key = ?", node);
}

/* Appends the source and the target of each edge. Returns whether it reached the end of the row's list. */
static bool read_links(struct selection *selection, sqlite3_stmt *row, size_t *index, GPtrArray *ends)
{
    node_t node = sqlite3_column_int(row, 1);
    if (!is_member(selection, node))
        return true;
    const void *links = sqlite3_column_blob(row, 2);
    const char *id = query_id(selection, node);
    for (size_t count = sqlite3_column_bytes(row, 2) / STORED_LINK_BYTES; *index < count; ++*index) {
        if (selection->chunk_bytes >= CHUNK_BYTES)
            return false;
        struct stored_link link = stored_link_read(links, *index);
        const char *other =
            link.directions && is_member(selection, link.node) ? query_id(selection, link.node) : nullptr;
        for (unsigned direction = DIRECTION_OUT; id && other && direction <= DIRECTION_IN; direction++) {
            if (link.directions & direction) {
                g_ptr_array_add(ends, (char *)(direction == DIRECTION_OUT ? id : other));
                g_ptr_array_add(ends, (char *)(direction == DIRECTION_OUT ? other : id));
            }
        }
    }
    return true;
}

static void read_link_chunk(struct selection *selection, struct link_cursor *cursor, int64_t last_key, GPtrArray *ends)
{
    sqlite3_stmt *rows =
        db_query(selection->db, "SELECT key, node, links FROM links WHERE key BETWEEN ? AND ? ORDER BY key", "II",
                 cursor->key, last_key);
    for (int count = 0; count < CHUNK_LISTS && !(cursor->is_at_end = !db_next_row(selection->db, rows)); count++) {
        cursor->key = sqlite3_column_int64(rows, 0);
        if (!read_links(selection, rows, &cursor->index, ends))
            break;
        *cursor = (struct link_cursor){cursor->key + 1};
    }
    sqlite3_reset(rows);
}

static bool visit_edges(void *self, export_edge_visitor *visit, void *data, GError **error)
{
    struct selection *selection = self;
    int64_t last_key = db_run(selection->db, "SELECT max(key) FROM links WHERE key BETWEEN ?1 AND ?1 + 0xffffffff", "I",
                              selection->base);
    for (struct link_cursor cursor = {selection->base}; !cursor.is_at_end;) {
        g_autoptr(GPtrArray) ends = g_ptr_array_new();
        begin_chunk(selection);
        read_link_chunk(selection, &cursor, last_key, ends);
        if (!end_chunk(selection, error))
            return false;
        for (unsigned i = 0; i < ends->len; i += 2)
            if (!visit(ends->pdata[i], ends->pdata[i + 1], data))
                return true;
    }
    return true;
}

struct export_input selection_get_input(struct selection *selection)
{
    return (struct export_input){selection, visit_nodes, visit_edges};
}

bool store_read_history(struct db *db, int64_t session, struct search_report *report, json_t *strategies,
                        GError **error)
{
#define FETCH_TIMES "SELECT at FROM events WHERE" IN_SESSION("key") " AND kind = 'fetch' ORDER BY key"
    int64_t base = make_session_key(session, 0);
    report->first_fetch_ms = db_run(db, FETCH_TIMES " LIMIT 1", "I", base);
    report->last_fetch_ms = db_run(db, FETCH_TIMES " DESC LIMIT 1", "I", base);
    report->max_depth =
        db_run(db, "SELECT max(depth) FROM steps JOIN nodes ON nodes.key = ?1 + node WHERE" IN_SESSION("steps.key"),
               "I", base);
    report->reviewer_label_count =
        db_run(db, "SELECT count(*) FROM steps WHERE" IN_SESSION("key") " AND author = 'person'", "I", base);
    report->reviewer_skip_count = db_run(db,
                                         "SELECT count(*) FROM (SELECT max(key), kind FROM decisions WHERE" IN_SESSION(
                                             "key") " AND author = 'person' GROUP BY node_key) WHERE kind = 'skip'",
                                         "I", base);
    sqlite3_stmt *rows = db_query(db,
                                  "SELECT strategy FROM steps WHERE" IN_SESSION(
                                      "key") " AND strategy NOT NULL GROUP BY strategy ORDER BY min(key)",
                                  "I", base);
    while (db_next_row(db, rows))
        json_array_append_new(strategies, json_string(db_get_text(rows, 0)));
    report->strategies = strategies;
    return db_check(db, error);
}
