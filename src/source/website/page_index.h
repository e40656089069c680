/* Recognizes a page that the session already has under another URL, by its content or its rel=canonical. */
#pragma once

#include "source/source.h"

struct page_index;

struct page_index *page_index_new(const struct source *source);
void page_index_free(struct page_index *index);
void page_index_restore_state(struct page_index *index, const char *key, const char *value);

/* The id of a fetched page with this content hash, or nullptr. */
const char *page_index_find_original(const struct page_index *index, const char *content_hash);
/* Records the content hash of the node `subject`, which is about to be stored as `id`. */
void page_index_add_original(struct page_index *index, const char *content_hash, const char *subject, const char *id,
                             struct parse_result *result);

/* Counts the claim of page `id` that `canonical_id` is its canonical URL, and returns whether to accept it. */
bool page_index_accept_canonical(struct page_index *index, const char *id, const char *canonical_id);
