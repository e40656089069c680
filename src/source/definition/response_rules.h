/* Classifies a response by its status, its headers and the definition's if_* rules. */
#pragma once

#include "source/definition/request_builder.h"

enum response_class : uint8_t {
    RESPONSE_CONTENT,   /* its items can be read */
    RESPONSE_HANDLED,   /* the outcome has failed, or a redirect was added */
    RESPONSE_WITHHELD,  /* by if_withheld */
    RESPONSE_MISSING,   /* by if_missing */
    RESPONSE_NOT_FOUND, /* 404 or 410 */
    RESPONSE_REJECTED,  /* as a request that is malformed or too large, so a part of a batch may succeed */
    RESPONSE_FAILED,    /* any other permanent error */
};

/* Also sets the rate limits and the charge in `out->outcome`. The caller frees *reason, which is set for the classes
 * from RESPONSE_WITHHELD on. */
enum response_class response_rules_classify(const struct request_builder *builder, const struct operation *operation,
                                            const struct request *request, const struct response *response,
                                            const struct expression_scope *scope, struct parse_result *out,
                                            char **reason);
