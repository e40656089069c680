/* The headers and helpers of every unit test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/fields.h"

/* Returns the path of a file in $SPOOR_DATA, which the caller frees. Skips the test with a message if it is absent. */
char *get_data_path(const char *relative);
/* Returns the path of a file in the source tree, which the caller frees. */
char *get_tree_path(const char *relative);

/* Parses JSON in which ' stands for ". */
json_t *parse_json(const char *text);

/* Asserts that the error's message contains `expected_text`, and clears the error. */
void assert_error_contains(GError **error, const char *expected_text);
