/* The source that runs a definition. */
#include "base/lock.h"
#include "base/text.h"
#include "source/definition/ini.h"
#include "source/definition/list_planner.h"
#include "source/definition/node_planner.h"
#include "source/definition/preview_planner.h"
#include "source/definition/response_parser.h"
#include "source/title_id.h"

constexpr size_t QUOTE_MAX_BYTES = 80;

struct definition_source {
    struct source source;
    pthread_mutex_t sandbox_mutex; /* `parse` runs on other threads than the rest */
    struct definition *definition;
    struct request_builder *builder;
    struct preview_planner *preview_planner;
};

/* Declares `self`, locks its sandbox to the end of the block, and resets the sandbox's limits. */
#define ENTER_SANDBOX(source, response)                                                                                \
    struct definition_source *self = (struct definition_source *)(source);                                             \
    LOCK_GUARD(&self->sandbox_mutex);                                                                                  \
    sandbox_begin(self->definition->sandbox, response)

static bool open_definition(struct source *source, const json_t *spec, const struct source_context *context,
                            GError **error)
{
    struct definition_source *self = (struct definition_source *)source;
    pthread_mutex_init(&self->sandbox_mutex, nullptr);
    bool is_trusted = false;
    const char *name = json_get_string(spec, "type");
    const char *contact = context->contact && *context->contact ? context->contact : nullptr;
    g_autofree char *text = context->find_definition(context->owner, name, &is_trusted);
    if (!text)
        return error_set(error, ERROR_INVALID, "the source \"%s\" has been deleted", name);
    const struct definition *definition = self->definition = definition_new(text, error);
    if (!definition || !(self->builder = request_builder_new(source, definition, is_trusted, contact, error)))
        return false;
    if (definition->needs_contact && request_builder_has_own_url(self->builder) && context->network && !contact)
        return error_set(error, ERROR_INVALID,
                         "%s needs a contact address of the person who runs Spoor, and none is set; set \"contact\" in "
                         "spoord.conf or in the dashboard's settings",
                         definition->name);

    self->preview_planner = preview_planner_new(self->builder, source);
    source->has_list_requests = source->caches_payloads = true;
    source->targets_only = definition->expands_targets_only;
    source->expand_batch = list_planner_get_batch_size(self->builder);
    source->fetch_batch = definition_get_node_batch_size(definition);
    source->can_search = definition_find_role(definition, ROLE_SEARCH);
    return true;
}

static void close_definition(struct source *source)
{
    struct definition_source *self = (struct definition_source *)source;
    preview_planner_free(self->preview_planner);
    request_builder_free(self->builder);
    definition_free(self->definition);
    pthread_mutex_destroy(&self->sandbox_mutex);
}

static char *normalize_id(const struct source *source, const char *raw_id, GError **error)
{
    ENTER_SANDBOX(source, nullptr);
    const struct definition *definition = self->definition;
    if (!expression_set_has_key(definition->id_normalizer, "pasted") ||
        (title_id_parse(raw_id, nullptr) && source->can_search))
        return g_strdup(raw_id);

    g_autoptr(json_t) variables = json_pack("{ss}", "id", raw_id);
    g_autoptr(GError) cause = nullptr;
    struct expression_scope scope = {.variables = variables, .options = request_builder_get_options(self->builder)};
    g_autoptr(json_t) values = expression_set_evaluate(definition->id_normalizer, &scope, &cause);
    g_autofree char *id = json_scalar_to_text(json_object_get(values, "pasted"));
    if (id && *id && strlen(id) <= ID_MAX_BYTES)
        return g_steal_pointer(&id);

    g_autofree char *quoted = text_to_single_line(raw_id, QUOTE_MAX_BYTES);
    const char *id_forms = ini_get_text(definition->source_section, "ids");
    if (cause)
        error_set(error, ERROR_INVALID, "\"%s\": %s", quoted, strstr(cause->message, ": ") + 2);
    else
        error_set(error, ERROR_INVALID, "\"%s\" is not an id of %s%s%s", quoted, definition->name,
                  id_forms ? ", which takes: " : "", id_forms ? id_forms : "");
    return nullptr;
}

static void plan_requests(struct source *source, enum action_kind kind, const struct fetch_item *nodes, size_t count,
                          struct parse_result *out)
{
    ENTER_SANDBOX(source, nullptr);
    if (kind != ACTION_EXPAND) {
        node_planner_plan(self->builder, nodes, count, kind == ACTION_FETCH, out);
        return;
    }
    list_planner_plan(self->builder, source, nodes, count, out);
    preview_planner_defer(self->preview_planner, out);
}

static void parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *out)
{
    ENTER_SANDBOX(source, response);
    if (request->url)
        response_parser_parse(self->builder, request, response, out);
}

static void postprocess_result(struct source *source, const struct request *request, struct parse_result *result)
{
    ENTER_SANDBOX(source, nullptr);
    preview_planner_plan(self->preview_planner, request, result);
}

static struct request *plan_search(const struct source *source, const struct search_query *query, GError **error)
{
    ENTER_SANDBOX(source, nullptr);
    return node_planner_search(self->builder, query, error);
}

static void split_request(struct source *source, const struct request *request, struct parse_result *out)
{
    ENTER_SANDBOX(source, nullptr);
    response_parser_split(self->builder, request, out);
}

static const char *explain_withheld_secret(const struct source *source, const struct request *request)
{
    const struct definition_source *self = (const struct definition_source *)source;
    const struct operation *operation = definition_find_operation(self->definition, request);
    return operation ? request_builder_explain_withheld_secret(self->builder, operation->service_index) : nullptr;
}

const struct source_ops source_definition = {
    .name = "definition",
    .size = sizeof(struct definition_source),
    .open = open_definition,
    .close = close_definition,
    .normalize = normalize_id,
    .plan = plan_requests,
    .parse = parse_response,
    .postprocess = postprocess_result,
    .search = plan_search,
    .split = split_request,
    .explain_withheld_secret = explain_withheld_secret,
};
