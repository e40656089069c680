/* The visible text, structure, links and metadata of an HTML page, read in one pass. Offsets refer to `text`. */
#pragma once

#include "base/error.h"
#include "extract/html.h"

/* Elements that contain text, and blocks, together. */
constexpr size_t DOCUMENT_MAX_NODES = 1000000;
constexpr size_t DOCUMENT_MAX_ANCHORS = 200000;
constexpr uint32_t NO_ANCHOR = UINT32_MAX;

/* What an element is, or is inside of. */
enum element_flag : uint32_t {
    IN_NAVIGATION = 1 << 0, /* nav, or a page's own header, footer or aside; cleared inside main and article */
    IN_HEADER = 1 << 1,
    IN_FOOTER = 1 << 2,
    IN_ASIDE = 1 << 3,
    IN_MAIN = 1 << 4,
    IN_ARTICLE = 1 << 5,
    IN_FORM = 1 << 6,
    IN_CONTROL = 1 << 7,
    IN_FIGURE = 1 << 8,
    IN_LIST = 1 << 9,
    IN_TABLE = 1 << 10,
    IN_PRE = 1 << 11,
    IN_QUOTE = 1 << 12,
    IN_NOSCRIPT = 1 << 13,
    IN_OVERLAY = 1 << 14, /* a dialog, or aria-hidden */
    IN_HEADING = 1 << 15,
    IN_BOLD = 1 << 16,
    IN_ITALIC = 1 << 17,
    IN_CODE = 1 << 18,
    IN_FOREIGN = 1 << 19, /* svg or math */
    IN_HIDDEN = 1 << 20,
};

/* Only elements that contain visible text are stored, parents first. Element 0 is the body, and its own parent. */
struct element {
    struct span class_name, id;
    struct span role; /* the first of itemprop, role, rel and data-testid */
    uint32_t parent;
    uint32_t start, end;
    uint32_t first_block, end_block; /* the blocks that it overlaps */
    uint32_t flags;
    uint32_t image_count;
    uint32_t ordinal; /* the number of a list item, or the column of a table cell from 0 */
    uint16_t depth;
    enum html_tag tag;
};

/* A paragraph: the text between two block boundaries. It is never empty. */
struct block {
    uint32_t start, end;
    uint32_t element;       /* the innermost block-level element around it */
    uint32_t inner_element; /* the innermost element of any kind that contains all of it */
    uint32_t link_bytes;
    bool is_main; /* part of the main content */
};

/* Text from `start` to the next run has these inline properties. */
struct text_run {
    uint32_t start;
    uint32_t style; /* IN_CODE, or any of IN_BOLD and IN_ITALIC */
    uint32_t anchor;
};

enum anchor_context : uint8_t {
    ANCHOR_IN_TEXT,
    ANCHOR_IN_LIST,
    ANCHOR_IN_TABLE,
    ANCHOR_IN_HEADING,
    ANCHOR_IN_NAVIGATION
};

struct anchor {
    const char *href;
    const char *caption; /* the alt text of an image, or a title; may be nullptr */
    uint32_t start, end;
    uint32_t block;     /* the one that it starts in, or the next; may be the block count */
    uint32_t path_hash; /* of the tags from the body to it */
    enum anchor_context context;
    bool is_nofollow;
};

/* A meta element, or any element with a machine-readable value such as <time datetime>. Both are undecoded. */
struct property {
    struct span name, value;
    uint32_t offset;
    enum html_tag tag;
};

struct document {
    GString *text; /* blocks end in a line break, except for the last; other white space is collapsed outside pre */
    GString *title;
    struct element *elements;
    struct block *blocks;
    struct text_run *runs;
    struct anchor *anchors;
    uint32_t element_count, block_count, run_count, anchor_count;
    GArray *properties;                              /* struct property */
    GArray *json_ld;                                 /* struct span */
    const char *language, *base_url, *canonical_url; /* as declared; each may be nullptr */
    bool has_script, has_excess_anchors;
    GStringChunk *strings;
};

/* `html` is valid UTF-8 and outlives the document. Fails past DOCUMENT_MAX_NODES. */
[[nodiscard]] struct document *document_parse(const char *html, GError **error);
void document_free(struct document *document);
typedef struct document document_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document_t, document_free)

/* Adds a link that has no text. `href` outlives the document. */
void document_append_anchor(struct document *document, const char *href);

/* The decoded value, which lives as long as the document; nullptr if it is absent. */
const char *document_decode_value(const struct document *document, struct span value);
/* The decoded value of the first meta element with this name, property or http-equiv that is not empty, or nullptr. */
const char *document_find_meta(const struct document *document, const char *name);

static inline struct span document_get_block_text(const struct document *document, const struct block *block)
{
    return (struct span){document->text->str + block->start, block->end - block->start};
}
