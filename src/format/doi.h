/* DOIs as people paste them. */
#pragma once

/* Returns the bare DOI in lower case, to be freed, or nullptr if `text` is not a DOI. It may stand alone, follow
 * "doi:", or be the URL of a resolver or a library proxy, percent-encoded or not. */
char *doi_normalize(const char *text);

/* The same for the first DOI anywhere in a longer text, such as a citation or a publisher's URL. */
char *doi_find(const char *text);
