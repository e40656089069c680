/* What a session has crawled so far, as a whole graph. */
#pragma once

#include "analysis/progress.h"
#include "base/fields.h"
#include "graph/dataset.h"
#include "store/store.h"

/* The fetched nodes in order, with their attributes and LABEL_COLUMN, and the links among them. `frontier` adds the
 * unfetched nodes, with their previews. Long texts and attributes are cut. `notes` is told of cut texts and of
 * attributes that were left out. */
struct dataset *store_load_crawled_graph(struct store *store, int64_t session, bool frontier, json_t *notes,
                                         struct stage stage, GError **error);
