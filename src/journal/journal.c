#include "journal/journal.h"

/* The changes of one commit. The writer thread and the record cache share it. */
struct batch {
    GArray *changes;
    GStringChunk *strings;
    GPtrArray *text_owners;
    GHashTable *cached_records; /* node -> index of its change, plus one */
    size_t size;
};

struct journal {
    enum journal_mode mode;
    struct batch *pending, *committing;
    const char *borrowed_text;
    int64_t last_event;
};

static struct batch *batch_new(void)
{
    struct batch *batch = g_atomic_rc_box_new(struct batch);
    *batch =
        (struct batch){g_array_new(FALSE, FALSE, sizeof(struct change)), g_string_chunk_new(1 << 15),
                       g_ptr_array_new_with_free_func((GDestroyNotify)json_decref), g_hash_table_new(nullptr, nullptr)};
    return batch;
}

static void batch_clear(void *data)
{
    struct batch *batch = data;
    g_array_unref(batch->changes);
    g_string_chunk_free(batch->strings);
    g_ptr_array_unref(batch->text_owners);
    g_hash_table_unref(batch->cached_records);
}

static void batch_unref(struct batch *batch)
{
    g_atomic_rc_box_release_full(batch, batch_clear);
}

struct journal *journal_new(enum journal_mode mode)
{
    return g_memdup2(&(struct journal){mode, batch_new()}, sizeof(struct journal));
}

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    batch_unref(journal->pending);
    journal_confirm_commit(journal);
    g_free(journal);
}

void journal_set_mode(struct journal *journal, enum journal_mode mode)
{
    journal->mode = mode;
}

enum journal_mode journal_get_mode(const struct journal *journal)
{
    return journal->mode;
}

static const char *copy_bytes(struct batch *batch, const void *bytes, size_t size)
{
    batch->size += size;
    return g_string_chunk_insert_len(batch->strings, bytes, (gssize)size);
}

static void copy_string(struct batch *batch, const char **text)
{
    if (*text)
        *text = copy_bytes(batch, *text, strlen(*text));
}

static void copy_union_strings(struct batch *batch, struct change *change)
{
    switch (change->kind) {
    case CHANGE_NODE:
    case CHANGE_METADATA:
        copy_string(batch, &change->metadata.id);
        copy_string(batch, &change->metadata.seed_input);
        break;
    case CHANGE_ALIAS:
    case CHANGE_SOURCE_STATE:
    case CHANGE_RUN:
    case CHANGE_CHECKPOINT:
        copy_string(batch, &change->entry.key);
        copy_string(batch, &change->entry.value);
        break;
    case CHANGE_STEP:
        copy_string(batch, &change->step.node_id);
        break;
    case CHANGE_DECISION:
        copy_string(batch, &change->decision.note);
        break;
    case CHANGE_VOTE:
        copy_string(batch, &change->vote.reason);
        copy_string(batch, &change->vote.note);
        break;
    case CHANGE_EVENT:
        copy_string(batch, &change->event.detail);
        break;
    case CHANGE_ISSUE:
        copy_string(batch, &change->issue.id);
        copy_string(batch, &change->issue.reason);
        break;
    case CHANGE_ORIGIN:
        copy_string(batch, &change->origin.name);
        break;
    case CHANGE_ACTION:
        copy_string(batch, &change->action.request);
        break;
    case CHANGE_RESPONSE:
        copy_string(batch, &change->response.url);
        copy_string(batch, &change->response.headers);
        break;
    default: /* a strategy's name is a constant */
        break;
    }
}

static void append_change(struct batch *batch, struct change *change)
{
    change->bytes = change->size ? copy_bytes(batch, change->bytes, change->size) : nullptr;
    copy_union_strings(batch, change);
    batch->size += sizeof *change;
    g_array_append_vals(batch->changes, change, 1);
}

void journal_add(struct journal *journal, struct change change)
{
    if (journal->mode == JOURNAL_RECORDING)
        append_change(journal->pending, &change);
}

void journal_add_record(struct journal *journal, struct change change, const struct record *record, bool is_cached)
{
    if (journal->mode == JOURNAL_REPLAYING || (journal->mode == JOURNAL_OFFLINE && !is_cached))
        return;
    struct batch *batch = journal->pending;
    g_autofree char *attrs = record->attrs ? json_to_text(record->attrs) : nullptr;
    change.record = (struct stored_record){record->text, attrs, record->payload, record->markdown};
    if (record->text != g_steal_pointer(&journal->borrowed_text))
        copy_string(batch, &change.record.text);
    copy_string(batch, &change.record.attrs);
    copy_string(batch, &change.record.payload);
    copy_string(batch, &change.record.markdown);
    append_change(batch, &change);
    if (is_cached)
        g_hash_table_insert(batch->cached_records, GUINT_TO_POINTER(change.node),
                            GUINT_TO_POINTER(batch->changes->len));
}

static const struct stored_record *find_in_batch(const struct batch *batch, node_t node)
{
    unsigned position =
        batch ? GPOINTER_TO_UINT(g_hash_table_lookup(batch->cached_records, GUINT_TO_POINTER(node))) : 0;
    return position ? &g_array_index(batch->changes, struct change, position - 1).record : nullptr;
}

const struct stored_record *journal_find_record(const struct journal *journal, node_t node)
{
    const struct stored_record *record = find_in_batch(journal->pending, node);
    return record ? record : find_in_batch(journal->committing, node);
}

void journal_borrow_text(struct journal *journal, const json_t *string)
{
    journal->borrowed_text = json_string_value(string);
    g_ptr_array_add(journal->pending->text_owners, json_incref((json_t *)string));
}

int64_t journal_add_event(struct journal *journal, node_t node, struct event event)
{
    journal_add(journal, (struct change){CHANGE_EVENT, node, ++journal->last_event, .event = event});
    return journal->last_event;
}

int64_t journal_get_last_event(const struct journal *journal)
{
    return journal->last_event;
}

void journal_set_last_event(struct journal *journal, int64_t number)
{
    journal->last_event = number;
}

const GArray *journal_get_changes(const struct journal *journal)
{
    return journal->pending->changes;
}

size_t journal_get_size(const struct journal *journal)
{
    return journal->pending->size;
}

struct journal *journal_take(struct journal *journal)
{
    struct journal taken = {JOURNAL_RECORDING, g_atomic_rc_box_acquire(journal->pending)};
    journal->committing = journal->pending;
    journal->pending = batch_new();
    return g_memdup2(&taken, sizeof taken);
}

void journal_confirm_commit(struct journal *journal)
{
    g_clear_pointer(&journal->committing, batch_unref);
}
