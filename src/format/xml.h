/* A streaming XML reader. It loads no DTD and rejects entity declarations. */
#pragma once

#include "base/error.h"

constexpr int XML_READER_MAX_DEPTH = 256;
constexpr int XML_READER_MAX_ATTRIBUTES = 256;

struct xml_element {
    const char *name;                 /* without a namespace prefix */
    const struct xml_element *parent; /* the root's parent has an empty name, and is its own parent */
    const char *attributes;           /* names and values in turn, each null-terminated, then an empty name */
    const char *text;                 /* at the element's end only; includes its descendants' text */
};

typedef bool xml_visitor(void *data, const struct xml_element *element, GError **error);

/* Reads UTF-8, whatever encoding it declares. `visit_start` may be nullptr. On failure, *line is the line at fault. */
[[nodiscard]] bool xml_read(const char *text, size_t length, xml_visitor *visit_start, xml_visitor *visit_end,
                            void *data, size_t *line, GError **error);

/* Returns nullptr if the element has no attribute with that local name. */
const char *xml_get_attribute(const struct xml_element *element, const char *name);

/* Whether the element and its nearest ancestors have the names of `path`, such as "Journal/Title". */
bool xml_matches_path(const struct xml_element *element, const char *path);
