/* Splits the "Source" field in which some databases put venue, year, volume, issue and pages together. */
#pragma once

#include <glib.h>

/* Returns a match with any of the named groups venue, year, volume, issue and pages, or nullptr if the text has no
 * known layout. The match borrows `text`. */
GMatchInfo *citation_parse(const char *text);
