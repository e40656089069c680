/* Validates an HTTP request against its operation in openapi.yaml, so that handlers only read values. */
#pragma once

#include "base/json.h"

/* The Operation Object of a route, or null. `route` is as in struct raw_request. *path_item is set to its parent. */
const json_t *find_operation(const char *method, const char *route, const json_t **path_item);

struct raw_request {
    const char *method;
    const char *route; /* the path template, under /api/v1/ unless it starts with a slash */
    const char *path;  /* as requested; it matches `route` */
    GHashTable *query; /* name -> value in valid UTF-8 */
    const char *body;
    size_t body_size;
    const char *content_type; /* may be null */
};

struct validated_request {
    /* The query parameters with their JSON types and defaults. An empty parameter counts as absent. */
    json_t *query;
    /* An empty body is {}. Null if the operation takes no JSON, or if the body is of one of its other media types. */
    json_t *body;
};

/* On success the caller owns both values of `out`. An invalid path parameter is ERROR_NOT_FOUND, and any other fault
 * of the request is ERROR_INVALID. Any thread may call it. */
[[nodiscard]] bool validate_request(const struct raw_request *raw, struct validated_request *out, GError **error);
void validated_request_clear(struct validated_request *request);
