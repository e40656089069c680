/* A record that owns its fields, as it is read back from the journal or the store. */
#pragma once

#include "journal/change.h"

typedef struct loaded_record {
    char *text, *payload;
    json_t *attrs;
} LoadedRecord;

static inline struct loaded_record loaded_record_copy(const struct stored_record *stored)
{
    return (struct loaded_record){g_strdup(stored->text), g_strdup(stored->payload),
                                  stored->attrs ? json_loads(stored->attrs, JSON_ALLOW_NUL, nullptr) : nullptr};
}

static inline void loaded_record_clear(struct loaded_record *loaded)
{
    g_free(loaded->text);
    g_free(loaded->payload);
    json_decref(loaded->attrs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedRecord, loaded_record_clear)

static inline struct record loaded_record_borrow(const struct loaded_record *loaded, const char *id)
{
    return (struct record){id, loaded->text, loaded->attrs, loaded->payload};
}
