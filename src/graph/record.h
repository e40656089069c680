/* The text and attributes of one node, as a source or a file gives them. */
#pragma once

#include "base/fields.h"

/* For the node that is being fetched it is the result; for any other node it is a preview. Only `id` is required. */
struct record {
    const char *id;
    const char *text;
    /* Shared names: title, abstract, authors (a list), year, venue, volume, issue, pages, type, doi (bare, lower case),
     * pmid, url, urls (a list), language, retracted. */
    json_t *attrs;
    const char *payload;     /* the source's own data, stored with the node and passed to `plan` to save a request */
    const char *word_counts; /* words_count(text), if a worker has computed it */
    const char *markdown;
};

/* Prefers an exact match of `name` to one in another letter case. Returns nullptr if there is neither. */
json_t *attrs_get(const json_t *attrs, const char *name);
/* Replaces the fields and attributes that `newer` has. `record` owns its attrs and borrows the strings. */
void record_overlay(struct record *record, const struct record *newer);
