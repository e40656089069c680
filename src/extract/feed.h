/* Converts an RSS or Atom feed to HTML, so that its entries are read as a page's links are. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum feed_result : uint8_t { FEED_NONE, FEED_COMPLETE, FEED_MALFORMED };

/* Appends the feed's title, its site's address as the canonical link, and for each entry a link with its title and the
 * start of its summary. An entry's date is a meta element named by its URL. Of a malformed feed it appends the entries
 * before the error. `xml` is valid UTF-8. */
enum feed_result feed_append_html(GString *html, const char *xml);
