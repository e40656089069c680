/* A streaming HTML parser that takes linear time on any input.
 *
 * It tokenizes as the HTML standard does and infers omitted end tags. It never moves or reopens an element, so text is
 * reported in source order. "/>" closes any element, as in XHTML. html, head and body are reported as empty. */
#pragma once

#include <glib.h>
#include <string.h>

#include "extract/html_names.h"

/* Deeper elements become siblings, as they do in browsers. */
constexpr uint32_t HTML_MAX_DEPTH = 512;

struct span {
    const char *start; /* nullptr if absent */
    size_t length;
};

struct html_start_tag {
    enum html_tag tag;
    uint32_t attribute_mask;
    struct span attributes[ATTRIBUTE_COUNT]; /* undecoded; valid where the mask has their bit */
};

struct html_handlers {
    void (*on_start)(void *data, const struct html_start_tag *start_tag);
    void (*on_end)(void *data); /* once for each on_start */
    /* Character references are decoded, except in script and style, whose content comes in one call. */
    void (*on_text)(void *data, struct span text);
};

/* `html` is valid UTF-8. Spans point into it, except for the text of a character reference. */
void html_parse(const char *html, const struct html_handlers *handlers, void *data);

static inline struct span html_get_attribute(const struct html_start_tag *start_tag, enum html_attribute attribute)
{
    return start_tag->attribute_mask >> attribute & 1 ? start_tag->attributes[attribute] : (struct span){};
}

/* Appends an attribute's value with its character references decoded. */
void html_decode_attribute(struct span value, GString *out);

/* These ignore ASCII letter case. */
static inline bool span_equals(struct span span, const char *word)
{
    return span.start && span.length == strlen(word) && !g_ascii_strncasecmp(span.start, word, span.length);
}
bool span_contains(struct span span, const char *lower_case_text);
/* Whether a list such as "noindex, nofollow" has `word`. */
bool span_has_word(struct span list, const char *word);

static inline struct span span_from_string(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}
