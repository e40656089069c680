/* GraphML and GEXF. Both declare the nodes' attributes, and then refer to them by id. */
#include "format/graph_builder.h"
#include "format/graph_readers.h"
#include "format/xml.h"

struct xml_graph {
    struct dataset *dataset;
    json_t *names, *defaults; /* of the attributes, by id */
    size_t graph_count;
};

static bool declare_attribute(struct xml_graph *graph, const char *id, const char *name, GError **error)
{
    json_object_set_new(graph->names, id, json_string(name));
    return graph_check_cell_count(graph->dataset, json_object_size(graph->names), error);
}

static bool set_value(struct xml_graph *graph, const struct xml_element *node, const char *name, const char *value,
                      GError **error)
{
    return graph_set_attribute(graph->dataset, dataset_find(graph->dataset, xml_get_attribute(node, "id")), name, value,
                               error);
}

static const char *get_name(const struct xml_graph *graph, const char *id)
{
    return id ? json_get_string(graph->names, id) : nullptr;
}

static bool start_node(struct xml_graph *graph, const struct xml_element *element, GError **error)
{
    if (graph_add_node(graph->dataset, xml_get_attribute(element, "id"), "node's id", error) == NO_NODE ||
        !set_value(graph, element, "label", xml_get_attribute(element, "label"), error))
        return false;
    const char *id;
    json_t *value;
    json_object_foreach (graph->defaults, id, value)
        if (!set_value(graph, element, get_name(graph, id), json_string_value(value), error))
            return false;
    return true;
}

static bool is_node(const struct xml_element *element)
{
    return xml_matches_path(element, "graph/node") || xml_matches_path(element, "nodes/node");
}

static bool start_element(void *data, const struct xml_element *element, GError **error)
{
    struct xml_graph *graph = data;
    if (is_node(element))
        return start_node(graph, element, error);
    if (xml_matches_path(element, "graph/edge") || xml_matches_path(element, "edges/edge")) {
        const char *source = xml_get_attribute(element, "source"), *target = xml_get_attribute(element, "target");
        bool is_mutual = g_strcmp0(xml_get_attribute(element, "type"), "mutual") == 0;
        return graph_add_edge(graph->dataset, source, target, error) &&
               (!is_mutual || graph_add_edge(graph->dataset, target, source, error));
    }
    if (xml_matches_path(element, "graph/hyperedge"))
        return error_set(error, ERROR_INVALID, "the graph has hyperedges, which Spoor does not read");
    if (xml_matches_path(element, "graphml/graph") && graph->graph_count++)
        return error_set(error, ERROR_INVALID, "the file has more than one graph; keep one");
    return true;
}

/* Returns the id if the element declares an attribute of nodes, or nullptr. */
static const char *get_declared_id(const struct xml_element *element)
{
    bool is_graphml = xml_matches_path(element, "graphml/key");
    if (!is_graphml && !xml_matches_path(element, "attributes/attribute"))
        return nullptr;
    const char *domain = is_graphml ? xml_get_attribute(element, "for") : xml_get_attribute(element->parent, "class");
    return !domain || g_str_equal(domain, "node") || g_str_equal(domain, "all") ? xml_get_attribute(element, "id")
                                                                                : nullptr;
}

static bool end_element(void *data, const struct xml_element *element, GError **error)
{
    struct xml_graph *graph = data;
    const struct xml_element *parent = element->parent;
    if (xml_matches_path(element, "data") && is_node(parent))
        return set_value(graph, parent, get_name(graph, xml_get_attribute(element, "key")), element->text, error);
    if (xml_matches_path(element, "attvalue") && is_node(parent->parent)) {
        const char *id =
            xml_get_attribute(element, "for") ? xml_get_attribute(element, "for") : xml_get_attribute(element, "id");
        return set_value(graph, parent->parent, get_name(graph, id) ? get_name(graph, id) : id,
                         xml_get_attribute(element, "value"), error);
    }
    if (xml_matches_path(element, "NodeLabel") && is_node(parent->parent->parent)) { /* yEd */
        g_autofree char *label = g_strstrip(g_strdup(element->text));
        return set_value(graph, parent->parent->parent, "label", label, error);
    }
    if (xml_matches_path(element, "default") && get_declared_id(parent))
        json_object_set_new(graph->defaults, get_declared_id(parent), json_string(element->text));
    const char *id = get_declared_id(element);
    if (!id || xml_get_attribute(element, "yfiles.type"))
        return true;
    const char *name = xml_get_attribute(element, xml_matches_path(element, "key") ? "attr.name" : "title");
    return declare_attribute(graph, id, name ? name : id, error);
}

bool graph_read_xml(struct graph_input *input, GError **error)
{
    g_autoptr(json_t) names = json_object(), defaults = json_object();
    const char *text = input->text + strspn(input->text, " \t\r\n");
    return xml_read(text, strlen(text), start_element, end_element,
                    &(struct xml_graph){input->dataset, names, defaults}, &input->line, error);
}
