/* How the stateful parts of the website source read the session's network and store their own state. */
#pragma once

#include "source/source.h"
#include "source/website/url.h"

/* The node with this id, or nullptr. */
static inline const struct node *website_find_node(const struct source *source, const char *id)
{
    node_t node = source_find_node(source, id);
    return node == NO_NODE ? nullptr : &source->network->nodes[node];
}

static inline bool website_is_fetched(const struct source *source, const char *id)
{
    const struct node *node = website_find_node(source, id);
    return node && node->state == NODE_FETCHED;
}

/* The URL of a node. It is nullptr for NO_NODE, an imported record or a node of another source. */
static inline const char *website_get_node_url(const struct source *source, node_t node)
{
    const char *id = node == NO_NODE ? "" : source->network->nodes[node].id;
    if (source->id_prefix && g_str_has_prefix(id, source->id_prefix))
        id += strlen(source->id_prefix);
    return url_is_resolved(id) ? id : nullptr;
}

/* The key of a state entry is a prefix, which names the component that restores it, and a name. */
static inline void website_store_state(struct parse_result *result, const char *prefix, const char *name,
                                       const char *value)
{
    g_autofree char *key = g_strconcat(prefix, name, nullptr);
    parse_result_add_state(result, key, value);
}
