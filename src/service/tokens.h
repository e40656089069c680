/* The API's tokens: STATE/token for full access, and STATE/read-token for reading. Any thread may call it. */
#pragma once

#include "base/error.h"

/* service/reviewers.h has the tokens of ACCESS_REVIEWER. */
enum access { ACCESS_NONE, ACCESS_READ, ACCESS_FULL, ACCESS_REVIEWER };

struct tokens;

/* Creates the token files that do not exist. */
[[nodiscard]] struct tokens *tokens_open(const char *state_directory, GError **error);
void tokens_close(struct tokens *tokens);

enum access tokens_get_access(struct tokens *tokens, const char *token);
/* A copy, which the caller frees. */
char *tokens_get_value(struct tokens *tokens, enum access access);
/* The old token stops working at once. */
[[nodiscard]] bool tokens_rotate(struct tokens *tokens, enum access access, GError **error);

/* 256 random bits in hexadecimal, which the caller frees. */
char *token_generate(void);
