#include "base/api_schema.h"

#include <pthread.h>
#include <yaml.h>

#include "base/json_schema.h"

static const unsigned char source_text[] = {
#embed "../api/openapi.yaml"
};

/* Both are written once and never freed. */
static char *document_text;
static json_t *resolved_document;

static json_t *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    /* An unquoted number, true, false or null is written as in JSON. */
    json_t *literal =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? json_loads(text, JSON_DECODE_ANY, nullptr) : nullptr;
    return literal ? literal : json_string(text);
}

static json_t *convert_node(yaml_document_t *yaml, const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE)
        return convert_scalar(node);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (auto item = node->data.sequence.items.start; item < node->data.sequence.items.top; item++)
            json_array_append_new(array, convert_node(yaml, yaml_document_get_node(yaml, *item)));
        return array;
    }
    json_t *object = json_object();
    for (auto pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++)
        json_object_set_new(object, (const char *)yaml_document_get_node(yaml, pair->key)->data.scalar.value,
                            convert_node(yaml, yaml_document_get_node(yaml, pair->value)));
    return object;
}

static json_t *parse_source_text(void)
{
    yaml_parser_t parser;
    yaml_document_t yaml;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, source_text, sizeof source_text);
    if (!yaml_parser_load(&parser, &yaml))
        g_error("openapi.yaml, line %zu: %s", parser.problem_mark.line + 1, parser.problem);
    json_t *document = convert_node(&yaml, yaml_document_get_root_node(&yaml));
    yaml_document_delete(&yaml);
    yaml_parser_delete(&parser);
    return document;
}

static json_t *find_reference_target(const char *reference)
{
    g_auto(GStrv) keys = g_strsplit(reference + strlen("#/"), "/", 0);
    json_t *target = resolved_document;
    for (char **key = keys; *key; key++)
        if (!(target = json_object_get(target, *key)))
            g_error("openapi.yaml has no %s", reference);
    return target;
}

/* Replaces each reference inside `value` with its target, and returns what replaces `value` itself.
 * No schema may refer to itself. */
static json_t *resolve_references(json_t *value)
{
    const char *reference = json_get_string(value, "$ref");
    if (reference)
        return resolve_references(find_reference_target(reference));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set(value, i, resolve_references(json_array_get(value, i)));
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        json_object_iter_set(value, member, resolve_references(json_object_iter_value(member)));
    return value;
}

static void load_document(void)
{
    resolved_document = parse_source_text();
    document_text = json_to_text(resolved_document);
    resolve_references(resolved_document);
}

static const json_t *get_resolved_document(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_document);
    return resolved_document;
}

const char *api_schema_get_document(void)
{
    get_resolved_document();
    return document_text;
}

const json_t *api_schema_find_path(const char *path_template)
{
    return json_object_get(json_object_get(get_resolved_document(), "paths"), path_template);
}

bool api_schema_validate(const char *schema_name, const json_t *value, const char *value_name, GError **error)
{
    const json_t *schemas = json_object_get(json_object_get(get_resolved_document(), "components"), "schemas");
    const json_t *schema = json_object_get(schemas, schema_name);
    if (!schema)
        return error_set(error, ERROR_INTERNAL, "openapi.yaml has no schema \"%s\"", schema_name);
    return json_schema_validate(schema, value ? value : json_null(), value_name, error);
}
