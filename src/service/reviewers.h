/* The named reviewers and their tokens. Only a digest of each token is stored. Any thread may call these functions. */
#pragma once

#include "base/json.h"
#include "store/store.h"

struct reviewers;

[[nodiscard]] struct reviewers *reviewers_open(struct store *store, GError **error);
void reviewers_close(struct reviewers *reviewers);

/* The id of the reviewer who has this token, or 0. */
uint32_t reviewers_authenticate(struct reviewers *reviewers, const char *token);
/* {"id", "name", "active"}, or nullptr if there is no such reviewer. */
json_t *reviewers_describe(struct reviewers *reviewers, int64_t id);
json_t *reviewers_list(struct reviewers *reviewers);

/* These two suspend until the change is committed. A null `token` revokes the reviewer's access. */
[[nodiscard]] bool reviewers_add(struct reviewers *reviewers, const char *name, const char *token, uint32_t *id,
                                 GError **error);
[[nodiscard]] bool reviewers_set_token(struct reviewers *reviewers, uint32_t id, const char *token, GError **error);
