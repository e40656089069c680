/* Parses the response to a request of a definition. */
#pragma once

#include "source/definition/request_builder.h"

void response_parser_parse(const struct request_builder *builder, const struct request *request,
                           const struct response *response, struct parse_result *out);
/* Adds smaller requests that replace `request`. Returns false if there are none. */
bool response_parser_split(const struct request_builder *builder, const struct request *request,
                           struct parse_result *out);
