/* Conversion between plain text and the LaTeX of a BibTeX field. Both results are to be freed. */
#pragma once

/* Converts accents and symbols to characters, and removes braces and other commands. With `is_verbatim`, as for a URL
 * or a DOI, tildes, dashes and dollars stay. */
char *latex_decode(const char *latex, bool is_verbatim);
/* Returns one line with balanced braces, in which every special character is escaped. */
char *latex_encode(const char *text);
