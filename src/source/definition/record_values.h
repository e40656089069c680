/* Converts the values of the record stage, which are strings and numbers, into the parts of a record. */
#pragma once

#include "source/definition/definition.h"

/* A new JSON string if `value` is a valid id, else nullptr. */
json_t *record_values_to_id(const json_t *value);
json_t *record_values_make_attrs(struct sandbox *sandbox, json_t *values);
/* The caller frees the result, which may be nullptr. */
char *record_values_make_text(const struct operation *operation, const json_t *values, const json_t *attrs);
/* What a later expansion needs: the lists, their previews and counts, and `hidden`. Payloads are stored. */
json_t *record_values_make_payload(struct sandbox *sandbox, const json_t *values);
