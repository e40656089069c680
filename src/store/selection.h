/* The nodes of one export. They are selected first, so that every pass visits the same ones while the crawl goes on.
 * They are then read in short transactions, none of which is open while a visitor waits for a slow client. */
#pragma once

#include "format/export.h"
#include "format/export_report.h"
#include "graph/network.h"
#include "store/db.h"
#include "store/votes.h"

struct selected_node {
    node_t node;
    uint32_t step; /* 0 if unread */
    float score;   /* or NAN */
    const char *change;
};

struct selection;

/* Borrows the reader. Unless `since_run` is 0, it takes only nodes that are new or changed in that run or later. */
struct selection *selection_new(struct db *db, int64_t session, struct viewer viewer, int since_run);
void selection_free(struct selection *selection);
typedef struct selection Selection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* In order of step. `label` -1 is any. Errors stay in the reader, and fail the first pass. */
void selection_add_fetched(struct selection *selection, int label);
/* Takes over an array of struct selected_node, and appends those that do not belong yet. Call it once, and last. */
void selection_add_unread(struct selection *selection, GArray *nodes);

struct export_input selection_get_input(struct selection *selection);

/* Fills in the dates, the depth and the counts of a reviewer's labels and skips, and appends the strategies used to an
 * array. */
bool store_read_history(struct db *db, int64_t session, struct search_report *report, json_t *strategies,
                        GError **error);
