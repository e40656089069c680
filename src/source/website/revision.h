/* A page's stored payload identifies its revision. It has three lines: a hash of the title and text, the ETag and the
 * Last-Modified header. */
#pragma once

#include "graph/record.h"
#include "http/message.h"

/* The caller frees these two results. */
char *revision_create_payload(const struct record *record, const struct response *response);
/* For a page that is stored under another URL than the one that the headers came from. */
char *revision_copy_without_validators(const char *payload);

bool revision_has_same_content(const char *first_payload, const char *second_payload);
void revision_add_conditional_headers(struct request *request, const char *payload);
