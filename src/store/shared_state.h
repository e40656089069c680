/* What all sessions share: the state of each rate-limit bucket, and the posted source definitions. */
#pragma once

#include "store/store.h"

typedef void named_text_fn(void *data, const char *name, const char *text);

/* Does not wait for the commit. */
void store_save_bucket(struct store *store, const char *name, const char *state);
bool store_for_each_bucket(struct store *store, named_text_fn *visit, void *data, GError **error);

/* A null `text` deletes the definition. */
bool store_save_definition(struct store *store, const char *name, const char *text, GError **error);
bool store_for_each_definition(struct store *store, named_text_fn *visit, void *data, GError **error);
