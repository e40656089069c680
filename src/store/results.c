#include "store/results.h"

#include "base/text.h"
#include "graph/record.h"
#include "http/message.h"
#include "store/session_sql.h"
#include "store/text_query.h"

constexpr size_t LISTED_TEXT_BYTES = 400;
constexpr size_t TITLE_BYTES = 120;

#define AFTER(table) " WHERE " table ".key > ?1 + ?2 AND " table ".key <= ?1 + 0xffffffff"
#define NODE_OF(table) " JOIN nodes ON nodes.key = ?1 + " table ".node"

enum node_column : uint8_t { ID, TEXT, ATTRS, STATE, STEP, LABEL, AUTHOR, SCORE, MATCH_SCORE, NODE_KEY };
#define FETCHED_NODES                                                                                                  \
    "SELECT id, records.text, records.attrs, 'fetched', steps.key - ?1, steps.label, author, score, match_score, "     \
    "nodes.key"                                                                                                        \
    " FROM steps JOIN records USING (key)" NODE_OF("steps")
#define UNFETCHED_NODES                                                                                                \
    "SELECT id, text, attrs, iif(state IS 'merged', 'dropped', ifnull(state, 'frontier')), 0, label,"                  \
    " iif(label NOT NULL, 'person', NULL), NULL, NULL, key FROM nodes"

static json_t *read_optional_count(sqlite3_stmt *row, int column)
{
    int64_t count = sqlite3_column_int64(row, column);
    return count ? json_integer(count) : json_null();
}

static json_t *read_score(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? json_null()
                                                           : json_new_rounded(sqlite3_column_double(row, column));
}

static json_t *read_attrs(sqlite3_stmt *row)
{
    json_t *attrs = db_get_text(row, ATTRS) ? json_loads(db_get_text(row, ATTRS), JSON_ALLOW_NUL, nullptr) : nullptr;
    return attrs ? attrs : json_object();
}

/* The node's title, or else the first line of its text, or else its id. */
static json_t *make_title(const char *id, const char *text, const json_t *attrs)
{
    const char *title = json_string_value(attrs_get(attrs, "title"));
    if (title && *title)
        return json_string(title);
    if (!text || !*text)
        return json_string(id);
    g_autofree char *first_line =
        g_strndup(text, text_get_prefix_length(text, MIN(strcspn(text, "\n"), 2 * TITLE_BYTES)));
    g_autofree char *line = text_to_single_line(*first_line ? first_line : id, TITLE_BYTES);
    return json_string(line);
}

/* The reviewer's present decision, or null. A node without a label may still have a note. */
static json_t *read_decision(struct db *db, int64_t node_key)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT iif(kind = 'skip', 'skip', label), " CURRENT_NOTE("?1") ", at FROM decisions"
                                                                                 " WHERE key = " LATEST_DECISION("?1"),
                 "I", node_key);
    json_t *decision = db_next_row(db, row) && (db_get_text(row, 0) || db_get_text(row, 1))
                           ? json_pack("{ss?ss?so}", "label", db_get_text(row, 0), "note", db_get_text(row, 1), "at",
                                       json_new_time(sqlite3_column_int64(row, 2)))
                           : json_null();
    sqlite3_reset(row);
    return decision;
}

static void add_judgment(struct db *db, int64_t node_key, json_t *node)
{
    sqlite3_stmt *row = db_query(db, "SELECT " CURRENT_JUDGMENT("?1"), "I", node_key);
    json_t *judgment =
        db_next_row(db, row) && db_get_text(row, 0) ? json_loads(db_get_text(row, 0), 0, nullptr) : nullptr;
    sqlite3_reset(row);
    if (judgment)
        json_object_update_new(
            node, json_pack("{sO so}", "reason", json_object_get(judgment, "reason"), "judgment", judgment));
}

static json_t *read_node(struct db *db, sqlite3_stmt *row, bool is_whole, struct viewer viewer)
{
    const char *id = db_get_text(row, ID), *text = db_get_text(row, TEXT);
    json_t *attrs = read_attrs(row);
    json_t *node = json_pack(
        "{ss ss so ss? ss? so so so so so so}", "id", id, "state", db_get_text(row, STATE), "step",
        read_optional_count(row, STEP), "label", db_get_text(row, LABEL), "labelled_by", db_get_text(row, AUTHOR),
        "decision", read_decision(db, sqlite3_column_int64(row, NODE_KEY)), "score", read_score(row, SCORE),
        "match_score", read_score(row, MATCH_SCORE), "title", make_title(id, text, attrs), "text",
        text && !is_whole ? json_stringn(text, text_get_prefix_length(text, LISTED_TEXT_BYTES)) : json_pack("s?", text),
        "attrs", attrs);
    add_judgment(db, sqlite3_column_int64(row, NODE_KEY), node);
    votes_adapt_node(db, sqlite3_column_int64(row, NODE_KEY), viewer, node);
    return node;
}

static sqlite3_stmt *query_node(struct db *db, int64_t session, node_t node, uint32_t step)
{
    sqlite3_stmt *row =
        db_query(db, step ? FETCHED_NODES " WHERE steps.key = ?1 + ?2" : UNFETCHED_NODES " WHERE key = ?1 + ?2", "Ii",
                 make_session_key(session, 0), (int)(step ? step : node));
    return db_next_row(db, row) ? row : nullptr;
}

json_t *results_get_node(struct db *db, int64_t session, node_t node, uint32_t step, bool is_whole,
                         struct viewer viewer)
{
    sqlite3_stmt *row = query_node(db, session, node, step);
    return row ? read_node(db, row, is_whole, viewer) : json_object();
}

json_t *results_get_heading(struct db *db, int64_t session, node_t node, uint32_t step)
{
    sqlite3_stmt *row = query_node(db, session, node, step);
    if (!row)
        return json_object();
    g_autoptr(json_t) attrs = read_attrs(row);
    const json_t *retracted = attrs_get(attrs, "retracted");
    return json_pack("{sssosb}", "id", db_get_text(row, ID), "title",
                     make_title(db_get_text(row, ID), db_get_text(row, TEXT), attrs), "retracted",
                     json_is_true(retracted) || json_string_length(retracted));
}

/* Adds the item at `position`. Returns false once the page is full. */
static bool add_to_page(struct page *page, json_t *list, json_t *item, int64_t position)
{
    json_array_append_new(list, item);
    page->next = (int64_t)json_array_size(list) < page->limit ? 0 : position;
    return !page->next;
}

json_t *results_list_steps(struct db *db, int64_t session, struct viewer viewer, struct page *page)
{
    json_t *list = json_array();
    sqlite3_stmt *rows = db_query(
        db, "SELECT key - ?1, node_id, label, score, ?1 + node FROM steps" AFTER("steps") " ORDER BY steps.key", "II",
        make_session_key(session, 0), page->from);
    while (db_next_row(db, rows)) {
        bool is_visible = votes_are_visible(db, sqlite3_column_int64(rows, 4), viewer);
        json_t *step = json_pack("{sissss?so}", "step", sqlite3_column_int(rows, 0), "node", db_get_text(rows, 1),
                                 "label", is_visible ? db_get_text(rows, 2) : nullptr, "score", read_score(rows, 3));
        if (!add_to_page(page, list, step, sqlite3_column_int(rows, 0)))
            break;
    }
    return list;
}

/* In order of step a page starts after a step, and in order of match after a number of steps. */
static sqlite3_stmt *query_steps(struct db *db, int64_t session, struct node_filter filter, struct text_query *query,
                                 int64_t from)
{
#define ALL_STEPS "SELECT steps.key - ?1, iif(?4, " CHANGE_SINCE("?4") ", NULL) AS change FROM steps"
#define MATCHING_STEPS                                                                                                 \
    ALL_STEPS " CROSS JOIN records ON records.key = steps.key AND may_match_query(?5, signature)"                      \
              " AND matches_query(?5, node_id, attrs, text)"
#define WITH_LABEL " AND (?3 IS NULL OR ifnull(label, 'none') = ?3) AND (NOT ?4 OR change NOT NULL)"
#define BY_STEP AFTER("steps") WITH_LABEL " ORDER BY steps.key"
#define BY_MATCH " WHERE" IN_SESSION("steps.key") WITH_LABEL " ORDER BY match_score DESC, steps.key LIMIT -1 OFFSET ?2"
    static const char *const statements[2][2] = {{ALL_STEPS BY_STEP, ALL_STEPS BY_MATCH},
                                                 {MATCHING_STEPS BY_STEP, MATCHING_STEPS BY_MATCH}};
    sqlite3_stmt *steps = db_query(db, statements[query != nullptr][filter.sorts_by_match], "IIsi",
                                   make_session_key(session, 0), from, filter.label, filter.since_run);
    if (query)
        text_query_bind(query, steps, 5);
    return steps;
}

/* nullptr if the node has been merged into another. */
static sqlite3_stmt *query_unmerged_node(struct db *db, int64_t session, int step)
{
    sqlite3_stmt *row = db_query(db, FETCHED_NODES " WHERE steps.key = ?1 + ?2 AND state IS NULL", "Ii",
                                 make_session_key(session, 0), step);
    return db_next_row(db, row) ? row : nullptr;
}

json_t *results_search(struct db *db, int64_t session, struct node_filter filter, struct page *page)
{
    json_t *list = json_array();
    g_autoptr(TextQuery) query = text_query_new(filter.query);
    sqlite3_stmt *steps = query_steps(db, session, filter, query, page->from);
    for (int64_t offset = page->from + 1; db_next_row(db, steps); offset++) {
        int step = sqlite3_column_int(steps, 0);
        sqlite3_stmt *row = query_unmerged_node(db, session, step);
        if (!row || (filter.label && !votes_are_visible(db, sqlite3_column_int64(row, NODE_KEY), filter.viewer)))
            continue;
        json_t *node = read_node(db, row, false, filter.viewer);
        json_object_set_new(node, "change", json_string(db_get_text(steps, 1)));
        if (query) {
            g_autofree char *excerpt =
                text_query_make_excerpt(query, db_get_text(row, TEXT) ? db_get_text(row, TEXT) : "");
            json_object_set_new(node, "excerpt", json_string(excerpt));
        }
        if (!add_to_page(page, list, node, filter.sorts_by_match ? offset : step))
            break;
    }
    return list;
}

json_t *results_list_newest_targets(struct db *db, int64_t session, size_t limit)
{
    json_t *list = json_array();
    g_autoptr(GHashTable) listed_steps = g_hash_table_new(nullptr, nullptr);
    sqlite3_stmt *events =
        db_query(db,
                 "SELECT step, at FROM events CROSS JOIN steps ON steps.key = ?1 + step WHERE" IN_SESSION(
                     "events.key") " AND events.label = 'target' AND steps.label = 'target' ORDER BY events.key DESC",
                 "I", make_session_key(session, 0));
    while (json_array_size(list) < limit && db_next_row(db, events)) {
        int step = sqlite3_column_int(events, 0);
        sqlite3_stmt *row =
            g_hash_table_add(listed_steps, GINT_TO_POINTER(step)) ? query_unmerged_node(db, session, step) : nullptr;
        if (!row)
            continue;
        json_t *node = read_node(db, row, false, (struct viewer){});
        json_object_set_new(node, "labelled_at", json_new_time(sqlite3_column_int64(events, 1)));
        json_array_append_new(list, node);
    }
    return list;
}

json_t *results_list_issues(struct db *db, int64_t session, const char *kind, struct page *page)
{
    json_t *list = json_array();
    sqlite3_stmt *rows = db_query(
        db,
        "SELECT key - ?1, id, kind, reason FROM issues" AFTER("issues") " AND (?3 IS NULL OR kind = ?3) ORDER BY key",
        "IIs", make_session_key(session, 0), page->from, kind);
    while (db_next_row(db, rows)) {
        json_t *issue = json_pack("{ssssss}", "id", db_get_text(rows, 1), "kind", db_get_text(rows, 2), "reason",
                                  db_get_text(rows, 3));
        if (!add_to_page(page, list, issue, sqlite3_column_int64(rows, 0)))
            break;
    }
    return list;
}

static sqlite3_stmt *query_owner_decisions(struct db *db, int64_t session, int64_t before, bool only_latest)
{
#define LISTED_NOTE CURRENT_NOTE("listed.node_key")
#define IS_PRESENT_DECISION "(label NOT NULL OR kind = 'skip') AND key = " LATEST_DECISION("listed.node_key")
    /* The owner's reason is in the vote that was committed with the decision. */
    return db_query(db,
                    "SELECT key - ?1, node_key - ?1, (SELECT step FROM events WHERE key = ?1 + event), event,"
                    " iif(kind = 'skip', 'skip', label), iif(?3, " LISTED_NOTE ", nullif(note, '')), at,"
                    " (SELECT reason FROM votes WHERE node_key = listed.node_key AND reviewer = 0 AND at = listed.at"
                    "  AND choice = listed.label ORDER BY key DESC LIMIT 1)"
                    " FROM decisions AS listed INDEXED BY reviewer_decisions"
                    " WHERE author = 'person' AND key > ?1 AND key < ?1 + ?2"
                    " AND (NOT ?3 OR (" IS_PRESENT_DECISION ")) ORDER BY key DESC",
                    "IIi", make_session_key(session, 0), before, only_latest);
}

json_t *results_list_decisions(struct db *db, int64_t session, uint32_t reviewer, bool only_latest, struct page *page)
{
    json_t *list = json_array();
    sqlite3_stmt *rows = reviewer ? votes_query_history(db, session, reviewer, page->from, only_latest)
                                  : query_owner_decisions(db, session, page->from, only_latest);
    while (db_next_row(db, rows)) {
        /* A seed is labelled before it has a step. */
        int step = sqlite3_column_int(rows, 2);
        if (!step)
            step = (int)db_run(db, "SELECT key - ?1 FROM steps WHERE" IN_SESSION("key") " AND node = ?2 LIMIT 1", "Ii",
                               make_session_key(session, 0), sqlite3_column_int(rows, 1));
        g_autoptr(json_t) heading = results_get_heading(db, session, sqlite3_column_int(rows, 1), step);
        json_t *decision = json_pack("{so sO? sO? sO? ss? ss? so ss?}", "event", read_optional_count(rows, 3), "node",
                                     json_object_get(heading, "id"), "title", json_object_get(heading, "title"),
                                     "retracted", json_object_get(heading, "retracted"), "label", db_get_text(rows, 4),
                                     "note", db_get_text(rows, 5), "at", json_new_time(sqlite3_column_int64(rows, 6)),
                                     "reason", db_get_text(rows, 7));
        if (!add_to_page(page, list, decision, sqlite3_column_int64(rows, 0)))
            break;
    }
    return list;
}

json_t *results_list_events(struct db *db, int64_t session, struct page *page)
{
    json_t *list = json_array();
    sqlite3_stmt *rows = db_query(db,
                                  "SELECT events.key - ?1, iif(kind = 'skip', 'label', kind), id, step, iif(kind = "
                                  "'skip', 'skip', events.label), author, detail, at"
                                  " FROM events" NODE_OF("events") AFTER("events") " ORDER BY events.key",
                                  "II", make_session_key(session, 0), page->from);
    while (db_next_row(db, rows)) {
        json_t *event =
            json_pack("{sI ss ss so ss? ss? ss? so}", "id", (json_int_t)sqlite3_column_int64(rows, 0), "kind",
                      db_get_text(rows, 1), "node", db_get_text(rows, 2), "step", read_optional_count(rows, 3), "label",
                      db_get_text(rows, 4), "author", db_get_text(rows, 5), "detail", db_get_text(rows, 6), "at",
                      json_new_time(sqlite3_column_int64(rows, 7)));
        if (!add_to_page(page, list, event, sqlite3_column_int64(rows, 0)))
            break;
    }
    return list;
}

static void add_urls(json_t *urls, const json_t *value)
{
    g_autofree char *origin = json_is_string(value) ? url_get_origin(json_string_value(value)) : nullptr;
    if (origin)
        json_object_set(urls, json_string_value(value), (json_t *)value);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_urls(urls, json_array_get(value, i));
}

json_t *results_list_target_urls(struct db *db, int64_t session, int64_t limit)
{
    g_autoptr(json_t) urls = json_object();
    sqlite3_stmt *rows =
        db_query(db, FETCHED_NODES " WHERE" IN_SESSION("steps.key") " AND steps.label = 'target' ORDER BY steps.key",
                 "I", make_session_key(session, 0));
    while ((int64_t)json_object_size(urls) < limit && db_next_row(db, rows)) {
        g_autoptr(json_t) attrs = read_attrs(rows);
        g_autoptr(json_t) id = json_string(db_get_text(rows, ID));
        /* An account's own page is of less use than the sites that it links to. */
        const json_t *linked_urls = attrs_get(attrs, "urls"), *own_url = attrs_get(attrs, "url");
        add_urls(urls, linked_urls ? linked_urls : own_url ? own_url : id);
    }
    json_t *list = json_array(), *url;
    const char *key;
    json_object_foreach (urls, key, url)
        json_array_append(list, url);
    return list;
}

void results_add_origin_times(struct db *db, int64_t session, json_t *origins)
{
    size_t index;
    json_t *origin;
    json_array_foreach (origins, index, origin) {
        int64_t key = make_session_key(session, json_get_integer(origin, "number", 0));
        json_object_set_new(origin, "at", json_new_time(db_run(db, "SELECT at FROM origins WHERE key = ?", "I", key)));
        json_object_del(origin, "number");
    }
}
