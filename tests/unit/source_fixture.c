#include "source_fixture.h"

#include "source/catalog.h"

struct definition_input {
    const char *text;
    bool is_trusted;
};

static char *find_definition(void *owner, const char *name, bool *is_trusted)
{
    const struct definition_input *input = owner;
    struct catalog *catalog = catalog_new();
    char *text = input->text ? g_strdup(input->text) : catalog_find(catalog, name, is_trusted);
    catalog_free(catalog);
    *is_trusted = input->is_trusted;
    return text;
}

struct source *open_definition(const char *spec, const char *text, bool is_trusted, GError **error)
{
    g_autoptr(json_t) parsed = parse_json(spec);
    struct source_context context = {.contact = "operator@example.org",
                                     .owner = &(struct definition_input){text, is_trusted},
                                     .find_definition = find_definition};
    return source_open(parsed, &context, error);
}

struct source_fixture fixture_open(const char *spec, const char *text)
{
    g_autoptr(GError) error = nullptr;
    struct source *source = open_definition(spec, text, true, &error);
    if (!source)
        fail_msg("%s", error->message);
    return (struct source_fixture){source, nullptr, parse_result_new()};
}

void fixture_close(struct source_fixture *fixture)
{
    source_close(fixture->source);
    request_free(fixture->request);
    parse_result_free(fixture->result);
}

static void select_next_request(struct source_fixture *fixture)
{
    request_free(fixture->request);
    fixture->request = fixture->result->requests->len ? request_copy(fixture->result->requests->pdata[0]) : nullptr;
}

static void plan_action(struct source_fixture *fixture, enum action_kind kind, const char *const *ids,
                        const char *payload)
{
    size_t count = g_strv_length((char **)ids);
    g_autofree struct fetch_item *nodes = g_new0(struct fetch_item, count);
    g_autofree char *json = payload ? g_strdelimit(g_strdup(payload), "'", '"') : nullptr;
    for (size_t i = 0; i < count; i++)
        nodes[i] = (struct fetch_item){ids[i], {.payload = json}};
    parse_result_clear(fixture->result);
    fixture->source->ops->plan(fixture->source, kind, nodes, count, fixture->result);
    select_next_request(fixture);
}

void plan_fetch(struct source_fixture *fixture, const char *const *ids)
{
    plan_action(fixture, ACTION_FETCH, ids, nullptr);
}

void plan_expansion(struct source_fixture *fixture, const char *const *ids, const char *payload)
{
    plan_action(fixture, ACTION_EXPAND, ids, payload);
}

void plan_search(struct source_fixture *fixture, const char *query)
{
    parse_result_clear(fixture->result);
    parse_result_add_request(fixture->result,
                             fixture->source->ops->search(fixture->source, &(struct search_query){query}, nullptr));
    select_next_request(fixture);
}

void parse_response(struct source_fixture *fixture, int status, const char *headers, const char *body)
{
    assert_non_null(fixture->request);
    struct response *response = response_new();
    response->status = status;
    response->received_at = 1700000000000;
    g_string_printf(response->headers, "HTTP/1.1 %d\n%s", status, headers);
    g_string_assign(response->body, body);
    g_autofree char *retry_after = response_get_header(response, "Retry-After");
    response->retry_after_ms = retry_after ? 1000 * g_ascii_strtoll(retry_after, nullptr, 10) : 0;
    parse_result_clear(fixture->result);
    source_parse_response(fixture->source, fixture->request, response, fixture->result);
    response_free(response);
    if (fixture->result->outcome.status == FETCH_OK)
        select_next_request(fixture);
}

void parse_json_response(struct source_fixture *fixture, const char *json)
{
    g_autofree char *body = g_strdelimit(g_strdup(json), "'", '"');
    parse_response(fixture, 200, "", body);
}

void parse_recorded_response(struct source_fixture *fixture, int status, const char *headers, const char *file)
{
    g_autofree char *directory = get_data_path("apis/replies"), *path = g_build_filename(directory, file, nullptr),
                    *body = nullptr;
    assert_true(g_file_get_contents(path, &body, nullptr, nullptr));
    parse_response(fixture, status, headers, body);
}

const struct record *get_record(const struct source_fixture *fixture, const char *id)
{
    const struct record *record = parse_result_find_record(fixture->result, id);
    const struct fetch_issue *issue =
        fixture->result->issues->len ? (struct fetch_issue *)fixture->result->issues->data : nullptr;
    if (!record)
        fail_msg("no record of %s: %s", id, issue ? issue->reason : fixture->result->outcome.reason);
    return record;
}

void assert_attribute(const struct record *record, const char *name, const char *json)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(json), "'", '"');
    g_autoptr(json_t) value = json_loads(quoted, JSON_DECODE_ANY, nullptr);
    g_autofree char *expected = json_to_text(value);
    g_autofree char *actual = json_to_text(json_object_get(record->attrs, name));
    assert_string_equal(actual ? actual : "null", expected);
}

void assert_alias(const struct source_fixture *fixture, const char *alias, const char *canonical)
{
    assert_string_equal(parse_result_resolve_alias(fixture->result, alias), canonical);
}

void assert_issue(const struct source_fixture *fixture, const char *id, enum issue_kind kind, const char *expected_text)
{
    ARRAY_FOREACH (struct fetch_issue, issue, fixture->result->issues) {
        if (g_str_equal(issue->id, id)) {
            assert_contains(issue->reason, expected_text);
            assert_string_equal(issue_kind_get_name(issue->kind), issue_kind_get_name(kind));
            return;
        }
    }
    fail_msg("no note on %s", id);
}

void assert_outcome(const struct source_fixture *fixture, enum fetch_status status, const char *expected_text)
{
    assert_contains(fixture->result->outcome.reason, expected_text);
    assert_int_equal(fixture->result->outcome.status, status);
}

void assert_contains(const char *text, const char *expected_text)
{
    if (!text || !strstr(text, expected_text))
        fail_msg("\"%s\" lacks \"%s\"", text ? text : "(null)", expected_text);
}
