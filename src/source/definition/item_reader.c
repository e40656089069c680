#include "source/definition/item_reader.h"

#include <xxhash.h>

#include "source/definition/ini.h"
#include "source/definition/node_planner.h"
#include "source/definition/record_values.h"
#include "source/title_id.h"

constexpr int RENAME_MAX_HOPS = 10;

struct item_reader {
    const struct request_builder *builder;
    const struct operation *operation;
    const struct request *request;
    const struct expression_scope *scope;
    struct sandbox *sandbox;
    struct parse_result *out;
    json_t *pending_ids;   /* as keys, the subjects that no item has accounted for */
    json_t *former_names;  /* an id -> the names that were renamed to it */
    json_t *unmatched_ids; /* from an id_only section, whose records must be read to know what they stand for */
    json_t *matched_ids;   /* likewise, but known to stand for a subject */
    struct item_summary summary;
    GError *error;
};

struct item {
    json_t *values; /* of the record stage */
    json_t *names;  /* its id, then its aliases */
    struct record record;
};

/* `renames` is a JSON list of {"from", "to"}, which may form chains. */
static json_t *invert_renames(const char *renames)
{
    g_autoptr(json_t) pairs = renames ? json_loads(renames, 0, nullptr) : nullptr, targets = json_object();
    json_t *former_names = json_object(), *pair, *to;
    size_t index;
    json_array_foreach (pairs, index, pair)
        if (json_string_length(json_object_get(pair, "from")) <= ID_MAX_BYTES && json_get_string(pair, "to"))
            json_object_set(targets, json_get_string(pair, "from"), json_object_get(pair, "to"));
    const char *from;
    json_object_foreach (targets, from, to) {
        for (int hop = 0; hop < RENAME_MAX_HOPS && json_object_get(targets, json_string_value(to)); hop++)
            to = json_object_get(targets, json_string_value(to));
        if (!json_object_get(former_names, json_string_value(to)))
            json_object_set_new(former_names, json_string_value(to), json_array());
        json_array_append_new(json_object_get(former_names, json_string_value(to)),
                              *from ? json_string(from) : nullptr);
    }
    return former_names;
}

struct item_reader *item_reader_new(const struct request_builder *builder, const struct operation *operation,
                                    const struct request *request, const struct expression_scope *scope,
                                    const char *renames, struct parse_result *out)
{
    struct item_reader *reader = g_new(struct item_reader, 1);
    *reader = (struct item_reader){.builder = builder,
                                   .operation = operation,
                                   .request = request,
                                   .scope = scope,
                                   .sandbox = request_builder_get_definition(builder)->sandbox,
                                   .out = out,
                                   .pending_ids = json_object(),
                                   .former_names = invert_renames(renames),
                                   .unmatched_ids = json_array(),
                                   .matched_ids = json_array()};
    for (char **id = request->subjects; id && *id; id++)
        json_object_set_new(reader->pending_ids, *id, json_true());
    return reader;
}

void item_reader_free(struct item_reader *reader)
{
    json_decref(reader->pending_ids);
    json_decref(reader->former_names);
    json_decref(reader->unmatched_ids);
    json_decref(reader->matched_ids);
    g_clear_error(&reader->error);
    g_free(reader);
}

static const json_t *get_context_value(const struct item_reader *reader, const char *key)
{
    return json_object_get(reader->request->context, key);
}

/* Also true for the records that follow an id_only search. */
static bool is_search(const struct item_reader *reader)
{
    return !reader->request->subjects || get_context_value(reader, "title");
}

static json_t *evaluate_item(struct item_reader *reader, const char *item)
{
    struct expression_scope scope = *reader->scope;
    scope.json = item;
    return expression_set_evaluate(reader->operation->stages[STAGE_RECORD], &scope,
                                   reader->error ? nullptr : &reader->error);
}

char *item_reader_evaluate_id(struct item_reader *reader, const char *item)
{
    g_autoptr(json_t) values = evaluate_item(reader, item);
    return json_scalar_to_text(json_object_get(values, "id"));
}

static void add_names(const struct item_reader *reader, const json_t *values, json_t *names)
{
    g_autoptr(json_t) aliases = sandbox_to_array(reader->sandbox, json_object_get(values, "aliases"));
    const json_t *id = json_object_get(values, "id");
    g_autofree char *id_text = json_scalar_to_text(id);
    json_array_append_new(names, record_values_to_id(id));
    for (size_t i = 0; i < json_array_size(aliases); i++)
        json_array_append_new(names, record_values_to_id(json_array_get(aliases, i)));
    if (id_text)
        json_array_extend(names, json_object_get(reader->former_names, id_text));
}

/* The id that was requested for the item at `index`, if the request determines it. */
static const json_t *get_requested_id(const struct item_reader *reader, size_t index)
{
    const struct operation *operation = reader->operation;
    bool is_single = operation->batch_size == 1 && !reader->summary.usable_count;
    if (operation->role != ROLE_NODE || !(operation->matches_by_position || is_single))
        return nullptr;
    return json_array_get(get_context_value(reader, "ids"), operation->matches_by_position ? index : 0);
}

/* Sets the item's values, names and id. Returns false if it has no id. */
static bool identify_item(struct item_reader *reader, const char *text, size_t index, struct item *item)
{
    const json_t *requested_id = get_requested_id(reader, index);
    g_autoptr(json_t) predecessor = evaluate_item(reader, text);
    const char *successor = json_get_string(predecessor, "moved");
    if (successor && !expression_is_true(predecessor, "skip"))
        item->values = evaluate_item(reader, successor);
    else
        item->values = g_steal_pointer(&predecessor);
    bool has_id_key = expression_set_has_key(reader->operation->stages[STAGE_RECORD], "id");
    if (requested_id && !has_id_key)
        json_object_set_new(item->values, "id", json_deep_copy(requested_id));
    g_autoptr(json_t) id = record_values_to_id(json_object_get(item->values, "id"));
    if (!id) {
        if (requested_id && !reader->error && !reader->operation->matches_by_position &&
            !expression_is_true(item->values, "absent"))
            reader->summary.lacks_id = !ini_entry_set_error(
                &reader->error, json_object_get(reader->operation->settings, "id"), "gave no id for this reply");
        return false;
    }
    add_names(reader, item->values, item->names);
    add_names(reader, predecessor, item->names);
    json_array_append_new(item->names, json_deep_copy(requested_id));
    item->record.id = json_string_value(json_array_get(item->names, 0));
    reader->summary.usable_count += has_id_key || json_object_size(item->values) > 1;
    reader->summary.id_digest =
        XXH3_64bits_withSeed(item->record.id, strlen(item->record.id), reader->summary.id_digest);
    return true;
}

/* Returns whether the item is absent or skipped. Its issue goes under the requested name, if there is one. */
static bool exclude_item(struct item_reader *reader, const struct item *item)
{
    bool is_absent = expression_is_true(item->values, "absent");
    if (!is_absent && !expression_is_true(item->values, "skip"))
        return false;
    const char *reason = json_get_string(item->values, is_absent ? "absent" : "skip");
    reason = reason ? reason : is_absent ? "it does not exist" : "the definition skips it";
    for (size_t i = 0; reader->operation->role == ROLE_NODE && i < json_array_size(item->names); i++) {
        const char *name = json_string_value(json_array_get(item->names, i));
        if (!json_object_del(reader->pending_ids, name))
            parse_result_add_issue(reader->out, name, is_absent ? ISSUE_MISSING : ISSUE_SKIPPED, "%s", reason);
    }
    if (!is_absent && operation_is_list(reader->operation))
        parse_result_add_issue(reader->out, item->record.id, ISSUE_SKIPPED, "%s", reason);
    return true;
}

static void add_aliases(struct item_reader *reader, const struct item *item)
{
    g_autoptr(json_t) added_names = json_pack("{sb}", item->record.id, true);
    for (size_t i = 1; i < json_array_size(item->names); i++) {
        const char *name = json_string_value(json_array_get(item->names, i));
        if (!json_object_get(added_names, name))
            parse_result_add_alias(reader->out, name, item->record.id);
        json_object_set_new(added_names, name, json_true());
    }
}

static void add_preview(struct item_reader *reader, const struct item *item)
{
    const struct record *record = &item->record;
    add_aliases(reader, item);
    if (record->text || record->payload || json_object_size(record->attrs) || is_search(reader))
        parse_result_add_record(reader->out, record->id, record->text, json_incref(record->attrs), record->payload);
}

/* Removes the item's names from the pending ids, and returns whether any was among them. */
static bool match_subject(struct item_reader *reader, const struct item *item)
{
    bool is_subject = false;
    for (size_t i = 0; i < json_array_size(item->names); i++)
        is_subject |= !json_object_del(reader->pending_ids, json_string_value(json_array_get(item->names, i)));
    return is_subject;
}

static void add_bare_id(struct item_reader *reader, const struct item *item)
{
    bool is_subject = !is_search(reader) && match_subject(reader, item);
    if (is_subject)
        add_aliases(reader, item);
    json_array_append_new(is_subject ? reader->matched_ids : reader->unmatched_ids, json_string(item->record.id));
}

static void add_node(struct item_reader *reader, const struct item *item)
{
    if (!match_subject(reader, item) || reader->request->is_optional) {
        add_preview(reader, item);
        return;
    }
    add_aliases(reader, item);
    node_planner_complete_record(reader->builder, &item->record, reader->out);
}

static void add_link(struct item_reader *reader, const char *from, const char *to)
{
    enum direction direction = reader->operation->role == ROLE_IN ? DIRECTION_IN : DIRECTION_OUT;
    if (json_object_get(reader->pending_ids, from) && !g_str_equal(from, to))
        parse_result_add_link(reader->out, (struct parsed_link){from, to, nullptr, direction});
}

/* An item of a batched list is a neighbor of the subjects that its list of the opposite direction names. An item that
 * is itself a subject may carry its whole list. */
static void add_neighbor(struct item_reader *reader, const struct item *item, const json_t *payload)
{
    bool is_incoming = reader->operation->role == ROLE_IN;
    const json_t *ids = get_context_value(reader, "ids");
    const json_t *subjects = json_array_size(ids) == 1 ? ids : json_object_get(payload, is_incoming ? "out" : "in");
    const json_t *own_list = json_object_get(payload, is_incoming ? "in" : "out");
    if (!json_object_get(reader->pending_ids, item->record.id))
        add_preview(reader, item);
    for (size_t i = 0; i < json_array_size(subjects); i++)
        add_link(reader, json_string_value(json_array_get(subjects, i)), item->record.id);
    for (size_t i = 0; i < json_array_size(own_list); i++)
        add_link(reader, item->record.id, json_string_value(json_array_get(own_list, i)));
}

static void add_search_result(struct item_reader *reader, const struct item *item)
{
    const char *title = json_string_value(get_context_value(reader, "title")), *title_id = reader->request->subject;
    if (!title) {
        add_preview(reader, item);
        return;
    }
    if (!title_matches_record(title, (int)json_integer_value(get_context_value(reader, "year")), &item->record) ||
        json_object_del(reader->pending_ids, title_id))
        return;
    json_array_append_new(item->names, json_string(title_id));
    add_aliases(reader, item);
    g_autoptr(json_t) ids = json_pack("[s]", item->record.id);
    if (item->record.payload)
        node_planner_complete_record(reader->builder, &item->record, reader->out);
    else if (!title_id_parse(item->record.id, nullptr))
        node_planner_request_records(reader->builder, ids, nullptr, reader->out);
}

static void read_item(struct item_reader *reader, const char *text, size_t index)
{
    const struct operation *operation = reader->operation;
    g_autoptr(json_t) names = json_array();
    struct item item = {.names = names};
    if (!g_str_equal(text, "null") && identify_item(reader, text, index, &item) && !exclude_item(reader, &item)) {
        g_autoptr(json_t) attrs = record_values_make_attrs(reader->sandbox, item.values);
        g_autoptr(json_t) payload = record_values_make_payload(reader->sandbox, item.values);
        g_autofree char *record_text = record_values_make_text(operation, item.values, attrs);
        g_autofree char *payload_text = operation->has_complete_records ? json_to_text(payload) : nullptr;
        item.record = (struct record){item.record.id, record_text, attrs, payload_text};
        if (operation_is_list(operation))
            add_neighbor(reader, &item, payload);
        else if (operation->is_id_only)
            add_bare_id(reader, &item);
        else if (is_search(reader))
            add_search_result(reader, &item);
        else
            add_node(reader, &item);
    }
    json_decref(item.values);
}

/* Requests the records of the ids that an id_only section found. Those requests take over the pending subjects. */
static void request_found_records(struct item_reader *reader)
{
    g_autoptr(json_t) subjects = json_array();
    const char *id;
    json_t *value;
    size_t index;
    json_array_foreach (reader->matched_ids, index, value) {
        g_autoptr(json_t) ids = json_pack("[O]", value), purpose = json_pack("{sO}", "targets", ids);
        node_planner_request_records(reader->builder, ids, purpose, reader->out);
    }
    json_object_foreach (reader->pending_ids, id, value)
        json_array_append_new(subjects, json_string(id));
    if (!json_array_size(reader->unmatched_ids) || (reader->request->subjects && !json_array_size(subjects)))
        return;
    g_autoptr(json_t) purpose =
        json_pack("{sO so* so*}", "targets", subjects, "title", json_deep_copy(get_context_value(reader, "title")),
                  "year", json_deep_copy(get_context_value(reader, "year")));
    node_planner_request_records(reader->builder, reader->unmatched_ids, purpose, reader->out);
    json_object_clear(reader->pending_ids);
}

void item_reader_read_items(struct item_reader *reader, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items) && !sandbox_has_timed_out(reader->sandbox); i++)
        read_item(reader, json_string_value(json_array_get(items, i)), i);
    if (sandbox_has_timed_out(reader->sandbox) && !reader->error)
        error_set(&reader->error, ERROR_INVALID, "parsing the response: %s",
                  sandbox_get_error_message(reader->sandbox));
    if (reader->operation->is_id_only)
        request_found_records(reader);
}

void item_reader_report_pending(struct item_reader *reader, enum issue_kind kind, const char *reason)
{
    const char *id;
    json_t *value;
    json_object_foreach (reader->request->is_optional ? nullptr : reader->pending_ids, id, value)
        parse_result_add_issue(reader->out, id, kind, "%s", reason);
    json_object_clear(reader->pending_ids);
}

struct item_summary item_reader_get_summary(const struct item_reader *reader)
{
    struct item_summary summary = reader->summary;
    summary.error = reader->error;
    return summary;
}
