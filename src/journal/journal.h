/* Collects a session's changes between two commits. */
#pragma once

#include "journal/change.h"

enum journal_mode : uint8_t {
    JOURNAL_RECORDING,
    JOURNAL_REPLAYING, /* the changes come from the store, so they are discarded */
    JOURNAL_OFFLINE,   /* there is no store, so only cached records are retained */
};

struct journal;

struct journal *journal_new(enum journal_mode mode);
void journal_free(struct journal *journal);
void journal_set_mode(struct journal *journal, enum journal_mode mode);
enum journal_mode journal_get_mode(const struct journal *journal);

/* Copies what the change points to. */
void journal_add(struct journal *journal, struct change change);
/* Adds a change that carries a record. With `is_cached`, journal_find_record returns it until it is committed. */
void journal_add_record(struct journal *journal, struct change change, const struct record *record, bool is_cached);
const struct stored_record *journal_find_record(const struct journal *journal, node_t node);
/* If the next record's text is this JSON string's value, the string is retained instead of a copy. */
void journal_borrow_text(struct journal *journal, const json_t *string);

/* Returns the event's number. */
int64_t journal_add_event(struct journal *journal, node_t node, struct event event);
int64_t journal_get_last_event(const struct journal *journal);
void journal_set_last_event(struct journal *journal, int64_t number);

/* An array of struct change. */
const GArray *journal_get_changes(const struct journal *journal);
size_t journal_get_size(const struct journal *journal);

/* Moves the changes into a new journal, which any thread may read and free. One commit is under way at a time. */
struct journal *journal_take(struct journal *journal);
void journal_confirm_commit(struct journal *journal);
