#include "source/definition/response_parser.h"

#include "base/text.h"
#include "format/references.h"
#include "source/definition/ini.h"
#include "source/definition/item_reader.h"
#include "source/definition/list_planner.h"
#include "source/definition/node_planner.h"
#include "source/definition/pagination.h"
#include "source/definition/response_rules.h"

constexpr int RECORD_MAX_PAGES = 100;
constexpr size_t PAGE_MAX_ITEMS = 1'000'000;
constexpr size_t MESSAGE_MAX_BYTES = 200;

struct response_parser {
    const struct request_builder *builder;
    const struct definition *definition;
    const struct operation *operation;
    const struct request *request;
    struct parse_result *out;
    json_t *variables;
    struct expression_scope scope; /* of the entire response */
};

static int64_t get_variable(const struct response_parser *parser, const char *name)
{
    return json_integer_value(json_object_get(parser->request->context, name));
}

static void report_subjects(const struct response_parser *parser, enum issue_kind kind, const char *reason)
{
    for (char **id = parser->request->subjects; id && *id && !parser->request->is_optional; id++)
        parse_result_add_issue(parser->out, *id, kind, "%s", reason);
}

/* An expression that ran out of time would do so again; any other may succeed on a better response. */
static void report_unusable(const struct response_parser *parser, const GError *error)
{
    bool is_permanent = sandbox_has_timed_out(parser->definition->sandbox);
    fetch_outcome_fail(&parser->out->outcome, is_permanent ? FETCH_FAILED : FETCH_UNREADABLE, "%s", error->message);
}

/* Fails the outcome if the body is an error object, which some services send with status 200. */
static bool detect_error_object(const struct response_parser *parser)
{
    g_autoptr(json_t) values = expression_set_evaluate(parser->definition->error_reader, &parser->scope, nullptr);
    g_autofree char *message = json_scalar_to_text(json_object_get(values, "error"));
    g_autofree char *line = message ? text_to_single_line(message, MESSAGE_MAX_BYTES) : nullptr;
    if (line)
        fetch_outcome_fail(&parser->out->outcome, FETCH_UNREADABLE, "the service answered with an error: %s", line);
    return line;
}

/* Returns at most `max_count` items as JSON texts. `content` holds the values of the content stage. */
static json_t *select_items(const struct response_parser *parser, const json_t *content, size_t max_count,
                            GError **error)
{
    const struct expression_set *stage = parser->operation->stages[STAGE_CONTENT];
    if (!expression_set_has_key(stage, "items"))
        return json_pack("[s*]",
                         expression_set_has_key(stage, "item") ? json_get_string(content, "item") : parser->scope.json);
    json_t *items = sandbox_get_members(parser->definition->sandbox, json_get_string(content, "items"), max_count);
    if (!items)
        ini_entry_set_error(error, json_object_get(parser->operation->settings, "items"),
                            "gave no list for this reply; if the service omits an empty one, write ifnull(PATH, '[]')");
    return items;
}

static json_t *evaluate_paging(const struct response_parser *parser, struct page *page, GError **error)
{
    json_int_t item_count = (json_int_t)json_array_size(page->items);
    page->seen_count = get_variable(parser, "seen") + item_count;
    json_object_update_new(parser->variables,
                           json_pack("{sIsI}", "found", item_count, "seen", (json_int_t)page->seen_count));
    json_t *values = expression_set_evaluate(parser->operation->stages[STAGE_PAGING], &parser->scope, error);
    page->values = values;
    return values;
}

static size_t get_max_item_count(const struct response_parser *parser)
{
    const struct operation *operation = parser->operation;
    int64_t max_count = operation->page_size * get_variable(parser, "max_pages");
    if (get_variable(parser, "max_results"))
        return MIN((size_t)(get_variable(parser, "max_results") - get_variable(parser, "seen")), PAGE_MAX_ITEMS);
    bool is_paged = expression_set_has_key(operation->stages[STAGE_PAGING], "next");
    return max_count && !is_paged ? MIN((size_t)max_count, PAGE_MAX_ITEMS) : PAGE_MAX_ITEMS;
}

static void report_truncation(const struct response_parser *parser, const char *reason, bool is_retryable)
{
    parser->out->is_search_incomplete = !parser->request->subjects;
    report_subjects(parser, ISSUE_CUT_SHORT, reason);
    ARRAY_FOREACH (struct fetch_issue, issue, parser->out->issues)
        issue->is_retryable = is_retryable && issue->kind == ISSUE_CUT_SHORT;
}

/* Reads a page of links or of search results. Returns false, with `error`, if the page is unusable. */
static bool read_page(const struct response_parser *parser, struct item_reader *reader, const json_t *content,
                      GError **error)
{
    size_t max_count = get_max_item_count(parser);
    g_autoptr(json_t) items = select_items(parser, content, max_count + 1, error);
    if (!items)
        return false;
    bool has_excess = !json_array_remove(items, max_count);
    struct page page = {items};
    g_autoptr(json_t) paging = evaluate_paging(parser, &page, error);
    if (!paging)
        return false;
    g_autofree char *hit_count = json_scalar_to_text(json_object_get(paging, "hit_count"));
    parser->out->hit_count = hit_count ? MAX(g_ascii_strtoll(hit_count, nullptr, 10), 0) : 0;

    item_reader_read_items(reader, items);
    struct item_summary summary = item_reader_get_summary(reader);
    page.id_digest = summary.id_digest;
    g_autoptr(GError) reason = nullptr;
    enum page_status status = PAGE_TRUNCATED;
    if (has_excess && parser->request->subjects)
        error_set(&reason, ERROR_TOO_LARGE, "only the first %zu links were read", max_count);
    else
        status = pagination_advance(parser->builder, parser->operation, parser->request, &page, parser->out, &reason);
    if (status == PAGE_UNREADABLE)
        g_propagate_error(error, g_steal_pointer(&reason));
    else if (summary.error || status == PAGE_TRUNCATED || status == PAGE_INCOMPLETE)
        report_truncation(parser, (summary.error ? summary.error : reason)->message, status == PAGE_INCOMPLETE);
    else if (status == PAGE_WITHHELD)
        report_subjects(parser, ISSUE_WITHHELD, reason->message);
    return status != PAGE_UNREADABLE;
}

/* Concatenates the arrays of two JSON objects, and otherwise prefers `later`. */
static char *merge_items(const char *earlier, const char *later)
{
    g_autoptr(json_t) merged = json_loads(earlier, 0, nullptr), addition = json_loads(later, 0, nullptr);
    const char *key;
    json_t *value;
    json_object_foreach (addition, key, value)
        if (json_array_extend(json_object_get(merged, key), value))
            json_object_set(merged, key, value);
    return merged ? json_to_text(merged) : g_strdup(later);
}

/* Returns the items of this page and the earlier ones by id, since one record may span several pages. */
static json_t *merge_partial_items(const struct response_parser *parser, struct item_reader *reader,
                                   const json_t *items)
{
    const json_t *earlier_items = json_object_get(parser->request->context, "partial_items");
    json_t *merged_items = earlier_items ? json_deep_copy(earlier_items) : json_object();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *item = json_string_value(json_array_get(items, i));
        g_autofree char *id = item_reader_evaluate_id(reader, item);
        const char *earlier = json_get_string(merged_items, id ? id : "");
        g_autofree char *merged = earlier ? merge_items(earlier, item) : g_strdup(item);
        json_object_set_new(merged_items, id ? id : "", json_string(merged));
    }
    return merged_items;
}

static void request_record_page(const struct response_parser *parser, const struct page *page, json_t *partial_items)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) context = pagination_make_next_context(parser->request, page);
    json_object_set(context, "partial_items", partial_items);
    struct request *request = nullptr;
    if (get_variable(parser, "page") >= RECORD_MAX_PAGES)
        error_set(&error, ERROR_TOO_LARGE, "its record spans more than %d pages", RECORD_MAX_PAGES);
    else
        request = request_builder_build(parser->builder, parser->operation, context, &error);
    if (request)
        parse_result_add_request(parser->out, request);
    else
        report_subjects(parser, ISSUE_FAILED, error->message);
}

/* Reads the records of nodes, or the candidates for a title. Returns false, with `error`, if they are unusable. */
static bool read_records(const struct response_parser *parser, struct item_reader *reader, const json_t *content,
                         GError **error)
{
    g_autoptr(json_t) items = select_items(parser, content, PAGE_MAX_ITEMS + 1, error);
    if (json_array_size(items) > PAGE_MAX_ITEMS) {
        fetch_outcome_fail(&parser->out->outcome, FETCH_FAILED,
                           "the response has more than %zu items, which is the limit", PAGE_MAX_ITEMS);
        return true;
    }
    struct page page = {items};
    g_autoptr(json_t) paging = items ? evaluate_paging(parser, &page, error) : nullptr;
    if (!paging)
        return false;
    bool has_next = parser->operation->role == ROLE_NODE && expression_is_true(paging, "next");
    if (has_next || json_object_get(parser->request->context, "partial_items")) {
        g_autoptr(json_t) partial_items = merge_partial_items(parser, reader, items);
        if (has_next) {
            request_record_page(parser, &page, partial_items);
            return true;
        }
        const char *id;
        json_t *item;
        json_array_clear(items);
        json_object_foreach (partial_items, id, item)
            json_array_append(items, item);
    }

    item_reader_read_items(reader, items);
    struct item_summary summary = item_reader_get_summary(reader);
    if (summary.lacks_id)
        return error_set(error, ERROR_UPSTREAM, "%s", summary.error->message);
    if (summary.error) {
        item_reader_report_pending(reader, ISSUE_FAILED, summary.error->message);
        parser->out->is_search_incomplete = !parser->request->subjects;
    } else if (!json_object_get(parser->request->context, "targets")) { /* a sibling request may yet find a target */
        item_reader_report_pending(reader, ISSUE_MISSING,
                                   parser->operation->role == ROLE_SEARCH ? "no result has this title"
                                                                          : "the service does not know it");
    } else if (!parser->request->subjects && !json_array_size(items)) {
        return error_set(error, ERROR_UPSTREAM, "the service gave no record for the results of its search");
    }
    return true;
}

/* Adds the record that a [more] request carries, with `text` instead of its own unless that is nullptr. */
static void add_extended_record(const struct response_parser *parser, const char *text)
{
    const json_t *context = parser->request->context;
    parse_result_add_record(parser->out, parser->request->subject, text ? text : json_get_string(context, "text"),
                            json_deep_copy(json_object_get(context, "attrs")), json_get_string(context, "payload"));
}

static void read_content(const struct response_parser *parser)
{
    const struct operation *operation = parser->operation;
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) values = expression_set_evaluate(
        operation->stages[operation->role == ROLE_MORE ? STAGE_RECORD : STAGE_CONTENT], &parser->scope, &error);
    size_t usable_count = 0;
    if (values && operation->role == ROLE_MORE) {
        add_extended_record(parser, json_get_string(values, "text"));
    } else if (values) {
        g_autoptr(ItemReader) reader = item_reader_new(parser->builder, operation, parser->request, &parser->scope,
                                                       json_get_string(values, "renames"), parser->out);
        if ((parser->request->page ? read_page : read_records)(parser, reader, values, &error))
            usable_count = item_reader_get_summary(reader).usable_count;
    }
    if ((usable_count || !detect_error_object(parser)) && error)
        report_unusable(parser, error);
}

static void handle_error(const struct response_parser *parser, enum response_class class, int status,
                         const char *reason)
{
    const struct operation *operation = parser->operation;
    bool is_list = operation_is_list(operation),
         is_unavailable = class == RESPONSE_WITHHELD || class == RESPONSE_MISSING;
    bool is_single = json_array_size(json_object_get(parser->request->context, "ids")) == 1;
    bool may_split = class == RESPONSE_REJECTED || (class != RESPONSE_FAILED && !is_single);
    if (is_list && class == RESPONSE_WITHHELD) {
        report_subjects(parser, ISSUE_WITHHELD, reason);
        return;
    }
    /* One bad id can make a service reject a whole batch, and halving isolates it. */
    if (may_split && response_parser_split(parser->builder, parser->request, parser->out))
        return;
    is_unavailable |= class == RESPONSE_NOT_FOUND && operation->batch_size == 1 && !is_list;
    if (is_unavailable && operation->role == ROLE_MORE)
        add_extended_record(parser, nullptr);
    else if (is_unavailable && operation->role == ROLE_NODE && json_object_get(parser->request->context, "targets"))
        return;
    else if (is_unavailable && operation->role == ROLE_NODE)
        report_subjects(parser, class == RESPONSE_WITHHELD ? ISSUE_SKIPPED : ISSUE_MISSING, reason);
    else if (is_unavailable && is_list)
        report_subjects(parser, ISSUE_CUT_SHORT, reason);
    else
        fetch_outcome_fail(&parser->out->outcome,
                           parser->request->page && status / 100 == 2 ? FETCH_UNREADABLE : FETCH_FAILED, "%s", reason);
}

/* Returns the body as JSON text, or nullptr. */
static char *decode_body(const struct response_parser *parser, const struct response *response)
{
    g_autofree char *body = text_decode(response->body->str, response->body->len, "UTF-8", nullptr);
    if (body && sandbox_is_json(parser->definition->sandbox, body))
        return g_steal_pointer(&body);
    if (!parser->operation->returns_references || response->status / 100 != 2)
        return nullptr;
    g_autoptr(json_t) references = references_read(response->body->str, response->body->len, nullptr);
    return references ? json_to_text(references) : nullptr;
}

void response_parser_parse(const struct request_builder *builder, const struct request *request,
                           const struct response *response, struct parse_result *out)
{
    const struct definition *definition = request_builder_get_definition(builder);
    struct response_parser parser = {builder, definition, definition_find_operation(definition, request), request, out};
    if (!parser.operation) {
        fetch_outcome_fail(&out->outcome, FETCH_FAILED, "the definition has changed since the request was planned");
        return;
    }
    g_autofree char *json = decode_body(&parser, response), *reason = nullptr;
    g_autoptr(json_t) variables = parser.variables = json_deep_copy(request->context);
    json_object_set_new(variables, "status", json_integer(response->status));
    json_object_set_new(variables, "has_secret", json_boolean(response->has_secret));
    parser.scope = (struct expression_scope){json, json, variables, request_builder_get_options(builder)};

    enum response_class class =
        response_rules_classify(builder, parser.operation, request, response, &parser.scope, out, &reason);
    if (class == RESPONSE_CONTENT && json)
        read_content(&parser);
    else if (class == RESPONSE_CONTENT)
        fetch_outcome_fail(&out->outcome, FETCH_UNREADABLE, "the response is not %s",
                           parser.operation->returns_references ? "a reference file" : "JSON");
    else if (class != RESPONSE_HANDLED)
        handle_error(&parser, class, response->status, reason);
}

bool response_parser_split(const struct request_builder *builder, const struct request *request,
                           struct parse_result *out)
{
    const struct operation *operation = definition_find_operation(request_builder_get_definition(builder), request);
    if (operation && operation_is_list(operation))
        return list_planner_split(builder, operation, request, out);
    return operation && operation->role == ROLE_NODE && node_planner_split(builder, request, out);
}
