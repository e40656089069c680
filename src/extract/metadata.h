/* A page's title, author and language. Each function returns nullptr or a line of text, which the caller frees. */
#pragma once

#include "extract/document.h"

constexpr size_t TITLE_MAX_BYTES = 1000;

/* `headline` is a block, or the block count. The title does not include the name of the site. */
char *metadata_find_title(const struct document *document, uint32_t headline);
char *metadata_find_author(const struct document *document, uint32_t headline);
/* The language of `text`. It is `declared_language`, which may be nullptr, unless detection reliably contradicts it. */
char *metadata_detect_language(const char *text, const char *declared_language);
