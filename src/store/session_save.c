#include "store/enum_names.h"
#include "store/sessions.h"

/* The tables whose rows are numbered in the order of writing. */
enum appended_table : uint8_t {
    LINKS,
    ALIASES,
    DECISIONS,
    VOTES,
    ORIGIN_MEMBERS,
    SOURCE_STATES,
    RESPONSES,
    EMBEDDINGS,
    APPENDED_TABLE_COUNT
};

#define LAST_KEY(table) "SELECT key FROM " table " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff ORDER BY key DESC LIMIT 1"

struct writer {
    struct db *db;
    const struct session_commit *commit;
    int64_t first_key, last_keys[APPENDED_TABLE_COUNT];
};

static int64_t allocate_key(struct writer *writer, enum appended_table table)
{
    static const char *const queries[] = {LAST_KEY("links"),     LAST_KEY("aliases"),        LAST_KEY("decisions"),
                                          LAST_KEY("votes"),     LAST_KEY("origin_members"), LAST_KEY("source_states"),
                                          LAST_KEY("responses"), LAST_KEY("embeddings")};
    int64_t *last_key = &writer->last_keys[table];
    if (!*last_key && !(*last_key = db_run(writer->db, queries[table], "I", writer->first_key)))
        *last_key = writer->first_key;
    return ++*last_key;
}

/* NO_NODE is bound as -1, and NO_SOURCE as 255; the statements turn both into NULL. */
static void write_node(struct writer *writer, const struct change *change)
{
    const struct node_metadata *metadata = &change->metadata;
    const struct stored_record *record = &change->record;
    db_run(writer->db,
           change->kind == CHANGE_NODE ? "INSERT INTO nodes VALUES (?1, nullif(?2, -1), ?3, ?4, nullif(?5, 255), ?6, "
                                         "?7, NULL, ?8, ?9, ?10, ?11, ?12)"
                                       : "UPDATE nodes SET parent = nullif(?2, -1), depth = ?3, state = ?4, source = "
                                         "nullif(?5, 255), is_seed = ?6,"
                                         " is_imported = ?7, id = ?8, seed_input = ?9 WHERE key = ?1",
           change->kind == CHANGE_NODE ? "Iiisiiisssss" : "Iiisiiiss", writer->first_key + change->node,
           (int)metadata->parent, (int)metadata->depth, encode_enum(node_state_names, metadata->state),
           metadata->source, metadata->is_seed, metadata->is_imported, metadata->id, metadata->seed_input,
           record->attrs, record->text, record->payload);
}

static void write_preview(struct writer *writer, const struct change *change)
{
#define SET_RECORD                                                                                                     \
    " SET attrs = coalesce(?2, attrs), text = coalesce(?3, text), payload = coalesce(?4, payload) WHERE key = ?1"
    const struct stored_record *record = &change->record;
    if (change->kind == CHANGE_PREVIEW || !change->number)
        db_run(writer->db, "UPDATE nodes" SET_RECORD, "Isss", writer->first_key + change->node, record->attrs,
               record->text, record->payload);
    if (!change->number)
        return;
    db_run(writer->db, "UPDATE records" SET_RECORD, "Isss", writer->first_key + change->number, record->attrs,
           record->text, record->payload);
    if (record->markdown)
        db_run(writer->db, "UPDATE records SET markdown = ?2 WHERE key = ?1", "Is", writer->first_key + change->number,
               record->markdown);
    db_run(writer->db,
           "UPDATE steps SET signature = (SELECT make_signature(node_id, attrs, text) FROM records WHERE key = ?1)"
           " WHERE key = ?1",
           "I", writer->first_key + change->number);
}

static void write_step(struct writer *writer, const struct change *change)
{
    int64_t key = writer->first_key + change->number;
    const struct stored_record *record = &change->record;
    db_run(writer->db, "INSERT INTO steps VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, make_signature(?3, ?, ?))",
           "Iisddsssbss", key, (int)change->node, change->step.node_id, (double)change->step.score,
           (double)change->step.match_score, encode_enum(label_names, change->step.label),
           encode_enum(author_names, change->step.author), change->step.strategy, change->bytes, change->size,
           record->attrs, record->text);
    db_run(writer->db, "INSERT INTO records VALUES (?, ?, ?, ?, ?)", "Issss", key, record->attrs, record->text,
           record->payload, record->markdown);
}

static void write_label(struct writer *writer, const struct change *change)
{
    const char *label = encode_enum(label_names, change->step.label);
    if (change->number)
        db_run(writer->db, "UPDATE steps SET label = ?2, author = ?3 WHERE key = ?1", "Iss",
               writer->first_key + change->number, label, encode_enum(author_names, change->step.author));
    else
        db_run(writer->db, "UPDATE nodes SET label = ?2 WHERE key = ?1", "Is", writer->first_key + change->node, label);
}

static void write_decision(struct writer *writer, const struct change *change)
{
    const struct decision *decision = &change->decision;
    db_run(writer->db, "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, nullif(?, 0), ?)", "IIsssdsII",
           allocate_key(writer, DECISIONS), writer->first_key + change->node,
           encode_enum(author_names, decision->author), decision_kind_names[decision->kind],
           encode_enum(label_names, decision->label), (double)decision->score, decision->note, decision->event,
           writer->commit->at);
}

/* The time of a query is that of its latest run. */
static void write_origin(struct writer *writer, int64_t key, const struct origin *origin)
{
    db_run(writer->db, "REPLACE INTO origins VALUES (?, ?, ?, nullif(?, 255), ?, ?, ?, ?, ?)", "IssisiIII", key,
           origin_kind_names[origin->kind], origin_state_names[origin->state], origin->source, origin->name,
           (int)origin->step, origin->max_results, origin->hit_count, writer->commit->at);
}

static void write_change(struct writer *writer, const struct change *change)
{
    struct db *db = writer->db;
    int64_t key = writer->first_key + change->number, node_key = writer->first_key + change->node;
    switch (change->kind) {
    case CHANGE_NODE:
    case CHANGE_METADATA:
        write_node(writer, change);
        break;
    case CHANGE_PREVIEW:
    case CHANGE_RECORD:
        write_preview(writer, change);
        break;
    case CHANGE_ANCHOR:
        db_run(db, "UPDATE nodes SET text = coalesce(text || char(10), '') || ?2 WHERE key = ?1", "Is", node_key,
               change->record.text);
        break;
    case CHANGE_ALIAS:
        db_run(db, "INSERT INTO aliases VALUES (?, ?, ?)", "Iis", allocate_key(writer, ALIASES), (int)change->node,
               change->entry.key);
        break;
    case CHANGE_LINKS:
        db_run(db, "INSERT INTO links VALUES (?, ?, ?)", "Iib", allocate_key(writer, LINKS), (int)change->node,
               change->bytes, change->size);
        break;
    case CHANGE_EMBEDDINGS:
        db_run(db, "INSERT INTO embeddings VALUES (?, ?, ?)", "Iib", allocate_key(writer, EMBEDDINGS),
               (int)change->number, change->bytes, change->size);
        break;
    case CHANGE_STEP:
        write_step(writer, change);
        break;
    case CHANGE_DECISION:
        write_decision(writer, change);
        break;
    case CHANGE_VOTE:
        db_run(db, "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "IIiisssI", allocate_key(writer, VOTES),
               writer->first_key + change->node, (int)change->number, (int)change->vote.reviewer,
               encode_enum(vote_choice_names, change->vote.choice), change->vote.reason, change->vote.note,
               writer->commit->at);
        break;
    case CHANGE_LABEL:
        write_label(writer, change);
        break;
    case CHANGE_EVENT:
        db_run(db, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "IsiissIs", key,
               event_kind_names[change->event.kind], (int)change->node, (int)change->event.step,
               encode_enum(label_names, change->event.label), encode_enum(author_names, change->event.author),
               writer->commit->at, change->event.detail);
        break;
    case CHANGE_ISSUE:
        db_run(db, "REPLACE INTO issues VALUES (?, ?, ?, ?, ?)", "Issss", key,
               stored_issue_kind_names[change->issue.kind], issue_state_names[change->issue.state], change->issue.id,
               change->issue.reason);
        break;
    case CHANGE_ISSUE_REMOVED:
        db_run(db, "DELETE FROM issues WHERE key = ?", "I", key);
        break;
    case CHANGE_MERGE:
        db_run(db, "REPLACE INTO merges VALUES (?, ?, ?, nullif(?, -1), ?, ?)", "IiIiss", key, (int)change->merge.copy,
               writer->first_key + change->merge.survivor, (int)change->merge.former_parent,
               merge_kind_names[change->merge.kind], merge_state_names[change->merge.state]);
        break;
    case CHANGE_ORIGIN:
        write_origin(writer, key, &change->origin);
        break;
    case CHANGE_ORIGIN_MEMBER:
        db_run(db, "INSERT INTO origin_members VALUES (?, ?, ?)", "IiI", allocate_key(writer, ORIGIN_MEMBERS),
               (int)change->number, node_key);
        break;
    case CHANGE_PLAN:
        db_run(db, "REPLACE INTO plans VALUES (?, ?, ?)", "Iii", node_key, change->plan.is_expanded,
               change->plan.lookup_mask);
        break;
    case CHANGE_ACTION:
        db_run(db, "INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?)", "Isiibs", key,
               action_kind_names[change->action.kind], change->action.source, (int)change->action.origin, change->bytes,
               change->size, change->action.request);
        break;
    case CHANGE_ACTION_REMOVED:
        db_run(db, "DELETE FROM actions WHERE key = ?", "I", key);
        break;
    case CHANGE_SOURCE_STATE:
        db_run(db, "INSERT INTO source_states VALUES (?, ?, ?, ?)", "Issi", allocate_key(writer, SOURCE_STATES),
               change->entry.key, change->entry.value, (int)change->number);
        break;
    case CHANGE_RESPONSE:
        db_run(db, "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?)", "IIissb", allocate_key(writer, RESPONSES),
               change->response.received_at, change->response.is_partial, change->response.url,
               change->response.headers, change->bytes, change->size);
        break;
    case CHANGE_STRATEGY:
        db_run(db, "REPLACE INTO models VALUES (?, ?, ?)", "Isb", writer->commit->session, change->step.strategy,
               change->bytes, change->size);
        break;
    case CHANGE_VISIT:
        db_run(db, "REPLACE INTO visits VALUES (?, ?, ?, ?, ?, ?)", "Iiiiii", node_key, (int)change->visit.checked_run,
               (int)change->visit.changed_run, (int)change->visit.change_count, change->visit.is_gone,
               change->visit.has_read_lists);
        break;
    case CHANGE_RUN:
        db_run(db, "REPLACE INTO runs VALUES (?, ?)", "Is", key, change->entry.value);
        break;
    case CHANGE_CHECKPOINT:
        db_run(db, "REPLACE INTO checkpoints VALUES (?, ?)", "Is", writer->commit->session, change->entry.value);
        break;
    }
}

void store_save_session(struct db *db, void *data)
{
    struct session_commit *commit = data;
    g_autofree char *status = json_to_text(commit->status);
    if (commit->is_new) {
        commit->session = db_run(db, "INSERT INTO sessions (spec) VALUES (?) RETURNING id", "s", commit->spec);
        db_run(db, "INSERT INTO progress VALUES (?, 0, 0, '', 0)", "I", commit->session);
    }
    db_run(db,
           "UPDATE progress SET reserved_requests = ?2, reserved_credits = ?3, status = ?4,"
           " reserved_tokens = ?5 WHERE session = ?1",
           "IIIsI", commit->session, commit->reservation.requests, commit->reservation.credits, status,
           commit->reservation.tokens);
    if (!sqlite3_changes(db->handle))
        return; /* the session has been deleted */
    if (commit->spec && !commit->is_new)
        db_run(db, "UPDATE sessions SET spec = ?2 WHERE id = ?1", "Is", commit->session, commit->spec);

    struct writer writer = {db, commit, make_session_key(commit->session, 0)};
    ARRAY_FOREACH (struct change, change, journal_get_changes(commit->journal))
        write_change(&writer, change);
}
