/* The stored form of a request. Databases hold these keys, so none may be renamed. */
#include <stddef.h>

#include "http/message.h"

enum member_type : uint8_t { MEMBER_STRING, MEMBER_STRINGS, MEMBER_INT, MEMBER_INT64, MEMBER_BOOL };

static_assert(sizeof(size_t) == sizeof(int64_t), "body_limit is stored as MEMBER_INT64");

static const struct member {
    const char *key;
    enum member_type type;
    size_t offset;
} members[] = {
    {"url", MEMBER_STRING, offsetof(struct request, url)},
    {"body", MEMBER_STRING, offsetof(struct request, body)},
    {"headers", MEMBER_STRINGS, offsetof(struct request, headers)},
    {"secret_name", MEMBER_STRING, offsetof(struct request, secret.name)},
    {"secret_header", MEMBER_STRING, offsetof(struct request, secret.header)},
    {"secret_parameter", MEMBER_STRING, offsetof(struct request, secret.parameter)},
    {"secret_prefix", MEMBER_STRING, offsetof(struct request, secret.prefix)},
    {"secret_scheme", MEMBER_INT, offsetof(struct request, secret.scheme)},
    {"token_url", MEMBER_STRING, offsetof(struct request, secret.token_url)},
    {"token_parameters", MEMBER_STRING, offsetof(struct request, secret.token_parameters)},
    {"bucket", MEMBER_STRING, offsetof(struct request, rate_limit.bucket)},
    {"delay_ms", MEMBER_INT, offsetof(struct request, rate_limit.delay_ms)},
    {"concurrency", MEMBER_INT, offsetof(struct request, rate_limit.concurrency)},
    {"credits", MEMBER_INT64, offsetof(struct request, credits)},
    {"body_limit", MEMBER_INT64, offsetof(struct request, body_limit)},
    {"truncates_body", MEMBER_BOOL, offsetof(struct request, truncates_body)},
    {"accepted_types", MEMBER_STRINGS, offsetof(struct request, accepted_types)},
    {"timeout_ms", MEMBER_INT, offsetof(struct request, timeout_ms)},
    {"pause_ms", MEMBER_INT, offsetof(struct request, pause_ms)},
    {"redirects", MEMBER_INT, offsetof(struct request, redirects)},
    {"subject", MEMBER_STRING, offsetof(struct request, subject)},
    {"subjects", MEMBER_STRINGS, offsetof(struct request, subjects)},
    {"endpoint", MEMBER_STRING, offsetof(struct request, endpoint)},
    {"page", MEMBER_INT, offsetof(struct request, page)},
    {"is_optional", MEMBER_BOOL, offsetof(struct request, is_optional)},
};

/* Returns nullptr for a zero value, which is left out. */
static json_t *encode_member(enum member_type type, const void *value)
{
    switch (type) {
    case MEMBER_STRING:
        return json_string(*(char *const *)value);
    case MEMBER_STRINGS: {
        char **strings = *(char **const *)value;
        json_t *array = strings ? json_array() : nullptr;
        for (; strings && *strings; strings++)
            json_array_append_new(array, json_string(*strings));
        return array;
    }
    case MEMBER_INT:
        return *(const int *)value ? json_integer(*(const int *)value) : nullptr;
    case MEMBER_INT64:
        return *(const int64_t *)value ? json_integer(*(const int64_t *)value) : nullptr;
    case MEMBER_BOOL:
        return *(const bool *)value ? json_true() : nullptr;
    }
    return nullptr;
}

static void decode_member(enum member_type type, const json_t *encoded, void *value)
{
    switch (type) {
    case MEMBER_STRING:
        *(char **)value = g_strdup(json_string_value(encoded));
        break;
    case MEMBER_STRINGS:
        *(char ***)value = json_is_array(encoded) ? json_to_strings(encoded) : nullptr;
        break;
    case MEMBER_INT:
        *(int *)value = (int)json_integer_value(encoded);
        break;
    case MEMBER_INT64:
        *(int64_t *)value = json_integer_value(encoded);
        break;
    case MEMBER_BOOL:
        *(bool *)value = json_is_true(encoded);
        break;
    }
}

json_t *request_to_json(const struct request *request)
{
    json_t *object = json_pack("{sO*s[]}", "context", request->context, "windows");
    for (const struct member *member = members; member < members + G_N_ELEMENTS(members); member++) {
        json_t *encoded = encode_member(member->type, (const char *)request + member->offset);
        if (encoded)
            json_object_set_new_nocheck(object, member->key, encoded);
    }
    for (size_t i = 0; i < RATE_LIMIT_MAX_WINDOWS; i++) {
        const struct rate_window *window = &request->rate_limit.windows[i];
        if (window->limit)
            json_array_append_new(
                json_object_get(object, "windows"),
                json_pack("[IIb]", (json_int_t)window->limit, (json_int_t)window->seconds, window->credits));
    }
    return object;
}

struct request *request_from_json(const json_t *object)
{
    if (!json_is_object(object))
        return nullptr;
    struct request *request = g_new0(struct request, 1);
    for (const struct member *member = members; member < members + G_N_ELEMENTS(members); member++)
        decode_member(member->type, json_object_get(object, member->key), (char *)request + member->offset);
    for (size_t i = 0; i < RATE_LIMIT_MAX_WINDOWS; i++) {
        const json_t *window = json_array_get(json_object_get(object, "windows"), i);
        request->rate_limit.windows[i] = (struct rate_window){json_integer_value(json_array_get(window, 0)),
                                                              json_integer_value(json_array_get(window, 1)),
                                                              json_is_true(json_array_get(window, 2))};
    }
    request->context = json_incref(json_object_get(object, "context"));
    return request;
}
