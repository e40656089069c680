/* The part of a graph that a session has discovered. It only grows: nodes, edges and each node's links keep their
 * indexes and their order. The engine writes it; strategies, judges and sources read it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "graph/words.h"

typedef uint32_t node_t;
#define NO_NODE UINT32_MAX

constexpr uint32_t ID_MAX_BYTES = 4096;

enum label { LABEL_NONE, LABEL_TARGET, LABEL_OTHER };

enum node_state {
    NODE_SEEN,      /* a neighbor that may not be fetched yet: too deep, or only non-targets link to it */
    NODE_FRONTIER,  /* may be selected */
    NODE_IN_FLIGHT, /* selected, and not yet recorded */
    NODE_FETCHED,
    NODE_PRIOR,   /* labelled before this session, and never fetched */
    NODE_DROPPED, /* missing, failed or skipped */
    NODE_MERGED,  /* a duplicate of `parent`, which has its links */
};

/* Seen from one end of a link. */
enum direction { DIRECTION_OUT = 1, DIRECTION_IN = 2, DIRECTION_BOTH = 3 };

/* The part of a web page that contains a link, most prominent first. Other sources use REGION_CONTENT. */
enum link_region : uint8_t {
    REGION_CONTENT,
    REGION_LIST,
    REGION_TABLE,
    REGION_HEADING,
    REGION_NAVIGATION,
    REGION_BOILERPLATE, /* outside the main content, and not marked up as navigation */
};

/* A link stores six bits: its region, and above that a class that is equal for links with the same DOM path. */
constexpr unsigned REGION_COUNT = 8;
constexpr unsigned PATH_CLASS_COUNT = 8;

static inline enum link_region link_region_add_path(enum link_region region, uint32_t dom_path_hash)
{
    return region + REGION_COUNT * (dom_path_hash % PATH_CLASS_COUNT);
}

struct link {
    node_t node;
    uint32_t edge; /* the same index at both ends, for per-edge arrays */
};

struct node {
    const char *id;
    struct link *links; /* undirected, without repeats or loops */
    uint32_t degree;
    uint32_t step;         /* from 1, once fetched */
    struct terms *preview; /* words known before the fetch, or nullptr */
    struct terms *text;    /* words of a fetched or prior node, or nullptr; may be the same pointer as preview */
    node_t parent;         /* the node it was reached from; NO_NODE for a seed, a prior or an import */
    uint32_t depth;
    uint32_t mark; /* private to network.c */
    uint8_t state; /* enum node_state */
    uint8_t label; /* enum label */
    bool seed;
    bool links_pending : 1; /* fetched, and its links are still to come */
    bool is_imported : 1;   /* its full text and its references were known before it was selected */
};

struct network {
    struct node *nodes;
    uint32_t node_count, edge_count;
    node_t *steps; /* fetched nodes in order: steps[0] is step 1 */
    uint32_t step_count;
    struct vocabulary *vocabulary;
    uint32_t feature_count;
    float *features;               /* feature_count numeric attributes per node, NAN where unknown */
    struct embeddings *embeddings; /* see embeddings.h; nullptr unless the session uses them */

    /* Private to network.c. */
    struct idmap *names;
    node_t *node_of_name;
    uint8_t *edge_traits;
    size_t node_capacity, edge_capacity, step_capacity, name_capacity, feature_capacity;
    node_t marked; /* its neighbors' `mark` is their index in its links */
};

struct network *network_new(uint32_t feature_count);
void network_free(struct network *network);

/* By id or alias, following merges; NO_NODE if unknown. */
node_t network_find(const struct network *network, const char *id);
/* The same, but may return a NODE_MERGED node. */
node_t network_find_exact(const struct network *network, const char *id);
node_t network_resolve_merges(const struct network *network, node_t node);
/* Adds a NODE_SEEN node under an id. Pointers into `nodes` do not survive it. */
node_t network_add(struct network *network, const char *id);
/* Makes `alias` another name of the node, and with `canonical` its id. */
void network_add_alias(struct network *network, node_t node, const char *alias, bool canonical);
/* Links two nodes, or adds the direction to their link. Returns what is new: directions, and LINK_MOVED
 * for a more prominent region. A run of calls with the same `from` costs its degree once. */
constexpr unsigned LINK_MOVED = 4;
unsigned network_add_link(struct network *network, node_t from, node_t to, enum direction direction,
                          enum link_region region);
void network_mark_fetched(struct network *network, node_t node);
/* Both take ownership of `terms`, and free the ones that they replace. */
void network_set_preview(struct network *network, node_t node, struct terms *terms);
void network_set_text(struct network *network, node_t node, struct terms *terms);

enum direction network_get_direction(const struct network *network, node_t from, struct link link);
/* The most prominent region in which either end shows the link, with its path class. */
enum link_region network_get_region(const struct network *network, struct link link);

/* The full text if it is known, else the preview or nullptr. */
static inline const struct terms *node_get_terms(const struct node *node)
{
    return node->text ? node->text : node->preview;
}

/* Whether it is or may become a candidate, and so needs a score. */
static inline bool node_is_open(const struct node *node)
{
    return node->state <= NODE_IN_FLIGHT;
}

/* "target", "other" or nullptr. */
const char *label_get_name(enum label label);
