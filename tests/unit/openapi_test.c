/* Request validation, and the agreement of the router with openapi.yaml. test_openapi.py checks the responses. */
#include "api/router.h"
#include "api/validation.h"
#include "base/api_schema.h"
#include "base/json_schema.h"
#include "base/near_miss.h"
#include "support.h"

static void remove_operation(json_t *paths, const struct route *route)
{
    g_autofree char *path = g_strconcat(*route->path == '/' ? "" : "/api/v1/", route->path, nullptr);
    g_autofree char *method = g_ascii_strdown(route->method, -1);
    json_t *path_item = json_object_get(paths, path), *operation = json_object_get(path_item, method);
    if (!operation)
        fail_msg("openapi.yaml does not describe %s %s", route->method, route->path);
    assert_int_equal(!json_object_get(operation, "security"), !(route->flags & ROUTE_PUBLIC));
    json_object_del(path_item, method);
}

static void test_routes_match_operations(void **state)
{
    g_autoptr(json_t) document = json_loads(api_schema_get_document(), 0, nullptr);
    json_t *paths = json_object_get(document, "paths");
    for (const struct route *const *table = router_get_tables(); *table; table++)
        for (const struct route *route = *table; route->method; route++)
            remove_operation(paths, route);
    const char *path, *method;
    json_t *path_item, *operation;
    json_object_foreach (paths, path, path_item)
        json_object_foreach (path_item, method, operation)
            if (json_is_object(operation))
                fail_msg("%s %s is described, but has no route", method, path);
}

static void assert_message_equals(GError **error, const char *expected)
{
    assert_string_equal(*error ? (*error)->message : "", expected);
    g_clear_error(error);
}

static void test_schema_errors_name_path_value_and_rule(void **state)
{
    static const char *const cases[][3] = {
        {"{'type': 'integer', 'minimum': 1, 'maximum': 5}", "5.0", ""},
        {"{'type': 'integer', 'minimum': 1, 'maximum': 5}", "6", "x must be an integer from 1 to 5, not 6"},
        {"{'type': ['integer', 'null'], 'minimum': 1}", "1.5", "x must be an integer of at least 1, not 1.5"},
        {"{'type': 'string', 'maxLength': 2}", "'éé'", ""},
        {"{'type': 'string', 'maxLength': 2}", "'abc'", "x must be a string of at most 2 characters, not \"abc\""},
        {"{'type': 'string', 'minLength': 2}", "'é'", "x must be a string of at least 2 characters, not \"é\""},
        {"{'type': 'string', 'pattern': '^a$'}", "'a\\n'", "x must be a string that matches ^a$, not \"a\\n\""},
        {"{'type': 'array', 'maxItems': 3}", "[1, 2, 3, 4]",
         "x must be a list of at most 3 items, not a list of 4 items"},
        {"{'items': {'properties': {'a': {'type': 'boolean'}}}}", "[{}, {'a': 1}]",
         "x[1].a must be true or false, not 1"},
        {"{'enum': ['human', 'field', null]}", "'llm'", "x must be one of human, field, not \"llm\""},
        {"{'enum': ['human', 'field']}", "'feild'",
         "x must be one of human, field, not \"feild\"; did you mean \"field\"?"},
        {"{'required': ['a']}", "{}", "x.a is required"},
        {"{'additionalProperties': false, 'properties': {'a': {}}}", "{'b': 1}", "unknown x key \"b\"; allowed: a"},
        {"{'anyOf': [{'type': 'string'}, {'type': 'object'}]}", "1", "x must be a string or a JSON object, not 1"},
        {"{'anyOf': [{'type': 'string'}, {'type': 'object', 'required': ['a']}]}", "{}", "x.a is required"},
        {"{'writeOnly': true, 'additionalProperties': {'type': 'string'}}", "{'a': 1234}", "x.a must be a string"},
        {"{'uniqueItems': true}", "[]", "the schema keyword \"uniqueItems\" is not implemented"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *pair_text = g_strdup_printf("[%s, %s]", cases[i][0], cases[i][1]);
        g_autoptr(json_t) pair = parse_json(pair_text);
        GError *error = nullptr;
        assert_int_equal(json_schema_validate(json_array_get(pair, 0), json_array_get(pair, 1), "x", &error),
                         !*cases[i][2]);
        assert_message_equals(&error, cases[i][2]);
    }
}

static void test_type_key_selects_alternative(void **state)
{
    static const char *const cases[][3] = {
        {"JudgeSpec", "{'type': 'regex', 'patern': 'a'}", "did you mean \"pattern\"?"},
        {"JudgeSpec", "{'type': 'regexp'}", "x.type must be one of field, regex, webhook"},
        {"JudgeSpec", "{'pattern': 'a'}", "x.type is required"},
        {"SourceSpec", "{'type': 'website', 'scope': 'world'}", "x.scope must be one of host, domain, any"},
        {"SourceSpec", "{'type': 'openalex', 'timeout_ms': 0}", "x.timeout_ms must be an integer from 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) value = parse_json(cases[i][1]);
        GError *error = nullptr;
        assert_false(api_schema_validate(cases[i][0], value, "x", &error));
        assert_error_contains(&error, cases[i][2]);
    }
}

/* Returns [query, body] as JSON text, or the error's message. */
static char *run_validation(const char *method, const char *route, const char *query_text, const char *body)
{
    g_autoptr(GHashTable) query = g_uri_parse_params(query_text, -1, "&", G_URI_PARAMS_NONE, nullptr);
    g_autofree char *path = g_strconcat("/api/v1/", route, nullptr);
    struct validated_request request;
    g_autoptr(GError) error = nullptr;
    if (!validate_request(&(struct raw_request){method, route, path, query, body, strlen(body)}, &request, &error))
        return g_strdup(error->message);
    g_autoptr(json_t) parts = json_pack("[OO?]", request.query, request.body);
    validated_request_clear(&request);
    return json_to_text(parts);
}

static void test_requests_get_types_and_defaults(void **state)
{
    static const char *const cases[][5] = {
        {"GET", "sessions/{session}/steps", "after=7&limit=", "", "[{\"after\":7,\"limit\":1000},null]"},
        {"GET", "sessions/{session}/steps", "limit=many", "", "limit must be an integer of at least 1, not \"many\""},
        {"GET", "sessions/{session}/steps", "limt=1", "", "unknown query parameter \"limt\"; did you mean \"limit\"?"},
        {"GET", "sessions/{session}/node", "id=", "", "the query parameter id is required"},
        {"GET", "sessions", "ticket=1", "", "[{},null]"},
        {"GET", "tokens/{access}", "", "", "access must be one of full, read"},
        {"POST", "sessions/{session}/step", "", "", "[{},{}]"},
        {"POST", "sessions/{session}/step", "", "\xef\xbb\xbf{\"node\": 1}", "[{},{\"node\":1}]"},
        {"POST", "sessions/{session}/step", "", "{\"node\": }", "at line 1, column 10"},
        {"POST", "sources", "", "[source]", "[{},null]"},
        {"POST", "sources", "", " {}", "definition is required"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *actual = run_validation(cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
        if (!strstr(actual, cases[i][4]))
            fail_msg("case %zu: %s", i, actual);
    }
}

static void test_errors_never_quote_secrets(void **state)
{
    for (auto body =
             STRING_LIST("{\"secrets\": {\"a\": hunter}}", "{\"secrets\": {\"a\": [\"hunter\"]}}", "[\"hunter\"]");
         *body; body++) {
        g_autofree char *message = run_validation("PATCH", "settings", "", *body);
        assert_null(strstr(message, "hunter"));
    }
}

static void test_suggestions_need_near_miss(void **state)
{
    const char *const *choices = STRING_LIST("field", "bfs", "node-api", "q", "min_matches");
    static const char *const cases[][2] = {
        {"feild", "field"},      {"FIELD", "field"},    {"bsf", "bfs"},
        {"nodeapi", "node-api"}, {"minmatch", nullptr}, {"min-matchs", "min_matches"},
        {"llm", nullptr},        {"x", nullptr},        {"", nullptr},
        {"flood", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (g_strcmp0(find_near_miss(cases[i][0], choices), cases[i][1]))
            fail_msg("the suggestion for \"%s\" is wrong", cases[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_routes_match_operations),
        cmocka_unit_test(test_schema_errors_name_path_value_and_rule),
        cmocka_unit_test(test_type_key_selects_alternative),
        cmocka_unit_test(test_requests_get_types_and_defaults),
        cmocka_unit_test(test_errors_never_quote_secrets),
        cmocka_unit_test(test_suggestions_need_near_miss),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
