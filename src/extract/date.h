/* Finds a page's publication date. */
#pragma once

#include "extract/document.h"

/* Returns the first date in `text` as YYYY-MM-DD, which the caller frees, or nullptr. `is_day_first` decides an
 * ambiguous one such as 03/04/2020. */
char *date_find_in_text(struct span text, bool is_day_first);

/* `headline` is a block, or the block count. `url` may be nullptr. The caller frees the result, which may be nullptr.
 */
char *date_find_in_document(const struct document *document, uint32_t headline, const char *url);
