/* Turns the items of one response into records, aliases and links, and tracks which subjects they account for. */
#pragma once

#include "source/definition/request_builder.h"

struct item_reader;

/* All arguments outlive the reader. `renames` is the value of that key, or nullptr. */
struct item_reader *item_reader_new(const struct request_builder *builder, const struct operation *operation,
                                    const struct request *request, const struct expression_scope *scope,
                                    const char *renames, struct parse_result *out);
void item_reader_free(struct item_reader *reader);

typedef struct item_reader ItemReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ItemReader, item_reader_free)

/* `items` is an array of JSON texts. */
void item_reader_read_items(struct item_reader *reader, const json_t *items);
/* Adds nothing to the result. The caller frees the id, which may be nullptr. */
char *item_reader_evaluate_id(struct item_reader *reader, const char *item);
/* Adds an issue for each subject that no item has accounted for; in a list, for all subjects. */
void item_reader_report_pending(struct item_reader *reader, enum issue_kind kind, const char *reason);

struct item_summary {
    size_t usable_count; /* items with an id, or with text if the section has no `id` */
    uint64_t id_digest;
    const GError *error; /* of the first item that could not be evaluated, or nullptr */
    bool lacks_id;       /* the error is that a single record has no id */
};

struct item_summary item_reader_get_summary(const struct item_reader *reader);
