/* Writers of a session's results. They stream, so memory does not grow with the size of the nodes. */
#pragma once

#include <stdio.h>

#include "base/fields.h"

/* Every pointer but `id` may be nullptr. */
struct export_node {
    const char *id, *label, *labelled_by, *note;
    const char *seed; /* from which the node was reached */
    const char *text;
    json_t *attrs;
    uint32_t step; /* 0 if the node was not fetched */
    uint32_t depth;
    double score;         /* NAN if it has none */
    json_t *duplicates;   /* the ids of the records that were merged into this one */
    json_t *origins;      /* the names of the files, queries and sources that provided it */
    const char *change;   /* "new", "changed" or "gone", in an export since some run */
    const char *markdown; /* of a web page */
    double match_score;   /* the judge's score, if has_match_score */
    bool has_match_score;
    const char *reason; /* the judge's */
    json_t *decisions;  /* each reviewer's {"reviewer", "label", "reason", "note"} */
};

/* A visitor returns false to end the iteration, which is not an error. */
typedef bool export_node_visitor(const struct export_node *node, void *data);
typedef bool export_edge_visitor(const char *source, const char *target, void *data);

/* A writer may iterate over the nodes several times. Edges are directed, and connect only those nodes. */
struct export_input {
    void *self;
    bool (*for_each_node)(void *self, export_node_visitor *visit, void *data, GError **error);
    bool (*for_each_edge)(void *self, export_edge_visitor *visit, void *data, GError **error);
};

/* A writer stops when `out` has an error. The caller checks the stream. */
typedef bool export_writer(const struct export_input *input, FILE *out, GError **error);

export_writer export_csv, export_jsonl, export_ris, export_bibtex, export_graphml, export_graph_archive,
    export_markdown;
