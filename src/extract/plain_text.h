/* Converts plain text to HTML, so that it is read as pages are. */
#pragma once

#include "extract/html.h"

/* Appends `text` with its markup characters escaped. */
void html_append_escaped(GString *html, struct span text);

/* Appends a paragraph for each group of lines, with a link for each http(s) URL, and the first line as a title. Unless
 * `joins_lines`, line breaks and indentation are preserved. */
void plain_text_append_html(GString *html, const char *text, bool joins_lines);
