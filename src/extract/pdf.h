/* Reads a PDF with Poppler's programs, in child processes with limits on time, memory and output. */
#pragma once

#include "base/error.h"

/* Appends the title, author, date, text and links as HTML. */
[[nodiscard]] bool pdf_append_html(GString *html, const char *bytes, size_t size, GError **error);
