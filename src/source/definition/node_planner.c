#include "source/definition/node_planner.h"

#include "source/title_id.h"

constexpr int TITLE_CANDIDATE_COUNT = 20;

static void report_failure(const json_t *ids, const json_t *purpose, const char *reason, struct parse_result *out)
{
    if (json_array_size(ids) && json_object_get(purpose, "targets"))
        fetch_outcome_fail(&out->outcome, FETCH_FAILED, "%s", reason);
    for (size_t i = 0; !purpose && i < json_array_size(ids); i++)
        parse_result_add_issue(out, json_string_value(json_array_get(ids, i)), ISSUE_FAILED, "%s", reason);
}

static void add_request(const struct request_builder *builder, const struct operation *operation, const json_t *ids,
                        const json_t *extra_context, const json_t *purpose, struct parse_result *out)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) context = request_context_new(ids, extra_context);
    struct request *request = request_builder_build(builder, operation, context, &error);
    if (request)
        parse_result_add_request(out, request);
    else
        report_failure(ids, purpose, error->message, out);
}

/* Returns false unless `id` is a title and the definition can search. */
static bool request_title(const struct request_builder *builder, const char *id, struct parse_result *out)
{
    int year;
    const char *title = title_id_parse(id, &year);
    const struct operation *search = definition_find_role(request_builder_get_definition(builder), ROLE_SEARCH);
    if (!title || !search)
        return false;
    /* Lower case and without punctuation, so that the service sees no operators. */
    g_autofree char *query = g_strstrip(g_strdelimit(g_utf8_strdown(title, -1), "!\"#$%&()*+,/:;<=>?@[\\]^`{|}~", ' '));
    g_autoptr(json_t) ids = json_pack("[s]", id);
    g_autoptr(json_t) variables = json_pack("{sssisssbsbsi}", "title", title, "year", year, "query", query, "by_title",
                                            true, "plain_words", true, "limit", TITLE_CANDIDATE_COUNT);
    add_request(builder, search, ids, variables, nullptr, out);
    return true;
}

/* Returns the ids that it leaves to later sections. */
static json_t *request_section(const struct request_builder *builder, const struct operation *operation,
                               const json_t *ids, const json_t *purpose, struct parse_result *out)
{
    g_autoptr(json_t) accepted = json_array();
    json_t *remaining = json_array(), *id;
    size_t index;
    json_array_foreach (ids, index, id) {
        g_autoptr(GError) error = nullptr;
        bool is_accepted = request_builder_accepts_id(builder, operation, json_string_value(id), nullptr, &error);
        g_autoptr(json_t) failed = error ? slice_ids(ids, index, 1) : nullptr;
        if (error)
            report_failure(failed, purpose, error->message, out);
        else
            json_array_append(is_accepted ? accepted : remaining, id);
    }
    for (index = 0; json_array_size(accepted) - index >= (size_t)operation->min_batch_size;) {
        g_autoptr(json_t) batch =
            slice_ids(accepted, index, request_builder_fit_batch(builder, operation, accepted, index));
        add_request(builder, operation, batch, purpose, purpose, out);
        index += json_array_size(batch);
    }
    while (index < json_array_size(accepted))
        json_array_append(remaining, json_array_get(accepted, index++));
    return remaining;
}

void node_planner_request_records(const struct request_builder *builder, const json_t *ids, const json_t *purpose,
                                  struct parse_result *out)
{
    const struct definition *definition = request_builder_get_definition(builder);
    bool is_preview = json_object_get(purpose, "is_preview");
    g_autoptr(json_t) remaining = json_array();
    size_t index;
    json_t *id;
    json_array_foreach (ids, index, id)
        if (purpose || !request_title(builder, json_string_value(id), out))
            json_array_append(remaining, id);
    for (unsigned i = 0; i < definition->operation_count; i++) {
        const struct operation *operation = &definition->operations[i];
        if (operation->role != ROLE_NODE || (is_preview && !operation->provides_previews) ||
            (purpose && operation->is_id_only))
            continue;
        g_autoptr(json_t) candidates = remaining;
        remaining = request_section(builder, operation, candidates, purpose, out);
    }
    report_failure(remaining, purpose, "no [node] section of the definition takes this id", out);
}

void node_planner_complete_record(const struct request_builder *builder, const struct record *record,
                                  struct parse_result *out)
{
    const struct operation *more = definition_find_role(request_builder_get_definition(builder), ROLE_MORE);
    g_autoptr(GError) error = nullptr;
    if (more && request_builder_accepts_id(builder, more, record->id, record->attrs, &error)) {
        g_autoptr(json_t) ids = json_pack("[s]", record->id);
        g_autoptr(json_t) variables =
            json_pack("{ss*sO*ss*}", "text", record->text, "attrs", record->attrs, "payload", record->payload);
        add_request(builder, more, ids, variables, nullptr, out);
    } else if (error) {
        parse_result_add_issue(out, record->id, ISSUE_FAILED, "%s", error->message);
    } else {
        parse_result_add_record(out, record->id, record->text, json_copy(record->attrs), record->payload);
    }
}

void node_planner_plan(const struct request_builder *builder, const struct fetch_item *nodes, size_t count,
                       bool uses_cache, struct parse_result *out)
{
    g_autoptr(json_t) uncached_ids = json_array();
    for (size_t i = 0; i < count; i++) {
        struct record cached = nodes[i].known;
        cached.id = nodes[i].id;
        if (cached.payload && uses_cache)
            node_planner_complete_record(builder, &cached, out);
        else
            json_array_append_new(uncached_ids, json_string(cached.id));
    }
    node_planner_request_records(builder, uncached_ids, nullptr, out);
}

bool node_planner_split(const struct request_builder *builder, const struct request *request, struct parse_result *out)
{
    const json_t *context = request->context, *ids = json_object_get(context, "ids");
    size_t count = json_array_size(ids);
    if (count < 2 || request->is_optional)
        return false;
    g_autoptr(json_t) purpose =
        json_object_get(context, "targets")
            ? json_pack("{so so* so*}", "targets", json_deep_copy(json_object_get(context, "targets")), "title",
                        json_deep_copy(json_object_get(context, "title")), "year",
                        json_deep_copy(json_object_get(context, "year")))
            : nullptr;
    g_autoptr(json_t) first = slice_ids(ids, 0, count / 2), second = slice_ids(ids, count / 2, count - count / 2);
    node_planner_request_records(builder, first, purpose, out);
    node_planner_request_records(builder, second, purpose, out);
    return true;
}

struct request *node_planner_search(const struct request_builder *builder, const struct search_query *query,
                                    GError **error)
{
    const struct definition *definition = request_builder_get_definition(builder);
    const struct operation *search = definition_find_role(definition, ROLE_SEARCH);
    if (!search) {
        error_set(error, ERROR_INVALID, "the source %s cannot search", definition->name);
        return nullptr;
    }
    json_int_t page_size = operation_get_search_page_size(search);
    json_int_t max_results = query->max_results > 0 ? query->max_results : page_size;
    g_autoptr(json_t) variables =
        json_pack("{ss sb sb sI sI ss* ss*}", "query", query->text, "by_title", false, "plain_words",
                  query->is_plain_words, "limit", MIN(page_size, max_results), "max_results", max_results,
                  "published_from", query->published_from, "published_to", query->published_to);
    g_autoptr(json_t) context = request_context_new(nullptr, variables);
    return request_builder_build(builder, search, context, error);
}
