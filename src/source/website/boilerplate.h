/* Removes paragraphs that recur on many pages of a site from a page's main content. */
#pragma once

#include "source/parse_result.h"

struct boilerplate_filter;

struct boilerplate_filter *boilerplate_filter_new(void);
void boilerplate_filter_free(struct boilerplate_filter *filter);
void boilerplate_filter_restore_state(struct boilerplate_filter *filter, const char *key);

/* Edits the page's text and Markdown, after counting its paragraphs if `is_new_page`. `encoded_paragraphs` is the value
 * of METADATA_PARAGRAPHS, or nullptr. */
void boilerplate_filter_apply(struct boilerplate_filter *filter, struct record *record, const char *encoded_paragraphs,
                              bool is_new_page, struct parse_result *result);
