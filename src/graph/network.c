#include "graph/network.h"

#include <math.h>

#include "base/array.h"
#include "graph/embeddings.h"
#include "graph/idmap.h"

/* An edge's traits byte holds its direction as seen from the lower node index, and above that its region. */
constexpr unsigned DIRECTION_BITS = 2;

struct network *network_new(uint32_t feature_count)
{
    struct network *network = g_new0(struct network, 1);
    network->vocabulary = vocabulary_new();
    network->names = idmap_new();
    network->feature_count = feature_count;
    network->marked = NO_NODE;
    return network;
}

void network_free(struct network *network)
{
    if (!network)
        return;
    for (node_t node = 0; node < network->node_count; node++) {
        network_set_text(network, node, nullptr);
        network_set_preview(network, node, nullptr);
        g_free(network->nodes[node].links);
    }
    vocabulary_free(network->vocabulary);
    embeddings_free(network->embeddings);
    idmap_free(network->names);
    g_free(network->nodes);
    g_free(network->steps);
    g_free(network->features);
    g_free(network->node_of_name);
    g_free(network->edge_traits);
    g_free(network);
}

node_t network_resolve_merges(const struct network *network, node_t node)
{
    while (network->nodes[node].state == NODE_MERGED)
        node = network->nodes[node].parent;
    return node;
}

node_t network_find_exact(const struct network *network, const char *id)
{
    uint32_t name = idmap_find(network->names, id, strlen(id));
    return name == IDMAP_NONE ? NO_NODE : network->node_of_name[name];
}

node_t network_find(const struct network *network, const char *id)
{
    node_t node = network_find_exact(network, id);
    return node == NO_NODE ? NO_NODE : network_resolve_merges(network, node);
}

void network_add_alias(struct network *network, node_t node, const char *alias, bool canonical)
{
    uint32_t name = idmap_add(network->names, alias, strlen(alias));
    ARRAY_RESERVE(network->node_of_name, network->name_capacity, name + 1);
    network->node_of_name[name] = node;
    if (canonical)
        network->nodes[node].id = idmap_get_name(network->names, name);
}

node_t network_add(struct network *network, const char *id)
{
    node_t node = network->node_count++;
    ARRAY_RESERVE(network->nodes, network->node_capacity, node + 1);
    network->nodes[node].parent = NO_NODE;
    network_add_alias(network, node, id, true);

    size_t first = (size_t)node * network->feature_count;
    ARRAY_RESERVE(network->features, network->feature_capacity, first + network->feature_count);
    for (size_t i = 0; i < network->feature_count; i++)
        network->features[first + i] = NAN;
    return node;
}

static void append_link(struct node *node, struct link link)
{
    /* The capacity follows from the degree, so it is not stored: the next number with at most three significant
     * bits, made odd because malloc's usable sizes are odd multiples of 8 bytes. */
    uint32_t step = MAX(1U << g_bit_storage(node->degree) >> 3, 2);
    if (node->degree == 0 || (node->degree > 1 && node->degree % step == 1))
        node->links = g_renew(struct link, node->links, node->degree ? (size_t)node->degree + step : 3);
    node->links[node->degree++] = link;
}

static unsigned orient_directions(unsigned directions, node_t from, node_t to)
{
    return from < to ? directions : (directions >> 1 | directions << 1) & DIRECTION_BOTH;
}

unsigned network_add_link(struct network *network, node_t from, node_t to, enum direction direction,
                          enum link_region region)
{
    if (from == to)
        return 0;
    struct node *source = &network->nodes[from], *target = &network->nodes[to];
    if (network->marked != from) {
        network->marked = from;
        for (uint32_t i = 0; i < source->degree; i++)
            network->nodes[source->links[i].node].mark = i;
    }

    if (target->mark < source->degree && source->links[target->mark].node == to) {
        struct link link = source->links[target->mark];
        unsigned directions = network_get_direction(network, from, link);
        bool is_moved = region % REGION_COUNT < network_get_region(network, link) % REGION_COUNT;
        region = is_moved ? region : network_get_region(network, link);
        network->edge_traits[link.edge] = orient_directions(directions | direction, from, to) | region
                                                                                                    << DIRECTION_BITS;
        return (direction & ~directions) | (is_moved ? LINK_MOVED : 0);
    }
    uint32_t edge = network->edge_count++;
    ARRAY_RESERVE(network->edge_traits, network->edge_capacity, edge + 1);
    network->edge_traits[edge] = orient_directions(direction, from, to) | region << DIRECTION_BITS;
    target->mark = source->degree;
    append_link(source, (struct link){to, edge});
    append_link(target, (struct link){from, edge});
    return direction;
}

void network_mark_fetched(struct network *network, node_t node)
{
    ARRAY_RESERVE(network->steps, network->step_capacity, network->step_count + 1);
    network->steps[network->step_count++] = node;
    network->nodes[node].step = network->step_count;
    network->nodes[node].state = NODE_FETCHED;
}

static void replace_terms(struct terms **field, const struct terms *shared_terms, struct terms *terms)
{
    if (*field != shared_terms && *field != terms)
        g_free(*field);
    *field = terms;
}

void network_set_preview(struct network *network, node_t node, struct terms *terms)
{
    replace_terms(&network->nodes[node].preview, network->nodes[node].text, terms);
}

void network_set_text(struct network *network, node_t node, struct terms *terms)
{
    struct terms *preview = network->nodes[node].preview;
    if (terms != preview && terms_equal(terms, preview)) {
        g_free(terms);
        terms = preview;
    }
    replace_terms(&network->nodes[node].text, preview, terms);
}

enum direction network_get_direction(const struct network *network, node_t from, struct link link)
{
    return orient_directions(network->edge_traits[link.edge] & DIRECTION_BOTH, from, link.node);
}

enum link_region network_get_region(const struct network *network, struct link link)
{
    return network->edge_traits[link.edge] >> DIRECTION_BITS;
}

const char *label_get_name(enum label label)
{
    return label == LABEL_TARGET ? "target" : label == LABEL_OTHER ? "other" : nullptr;
}
