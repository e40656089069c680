/* Writes the main content of a document as CommonMark, with GitHub's tables. */
#pragma once

#include "extract/document.h"

/* Where a paragraph's own lines are in the Markdown. Empty for a block in a table, a list, a quotation or code. */
struct markdown_range {
    uint32_t start, end;
};

/* `link_urls` has the destination of each anchor, or nullptr for plain text. `title` may be nullptr; it becomes the
 * first heading. `ranges` has an entry for each block, or is nullptr. The caller frees the result. */
char *markdown_render(const struct document *document, const char *const *link_urls, const char *title,
                      struct markdown_range *ranges);
