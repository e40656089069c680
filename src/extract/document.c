#include "extract/document.h"

#include <stdlib.h>

#include "base/array.h"

constexpr size_t MAX_PROPERTIES = 2000;
constexpr uint32_t MAX_SPANNED_COLUMNS = 64;
constexpr uint32_t NO_ELEMENT = UINT32_MAX;

static const uint32_t tag_flags[TAG_COUNT] = {
    [TAG_H1] = IN_HEADING,        [TAG_H2] = IN_HEADING,        [TAG_H3] = IN_HEADING,
    [TAG_H4] = IN_HEADING,        [TAG_H5] = IN_HEADING,        [TAG_H6] = IN_HEADING,
    [TAG_NAV] = IN_NAVIGATION,    [TAG_HEADER] = IN_HEADER,     [TAG_FOOTER] = IN_FOOTER,
    [TAG_ASIDE] = IN_ASIDE,       [TAG_MAIN] = IN_MAIN,         [TAG_ARTICLE] = IN_ARTICLE,
    [TAG_FORM] = IN_FORM,         [TAG_BUTTON] = IN_CONTROL,    [TAG_SELECT] = IN_CONTROL,
    [TAG_LABEL] = IN_CONTROL,     [TAG_FIGURE] = IN_FIGURE,     [TAG_TEXTAREA] = IN_CONTROL,
    [TAG_UL] = IN_LIST,           [TAG_OL] = IN_LIST,           [TAG_DL] = IN_LIST,
    [TAG_TABLE] = IN_TABLE,       [TAG_PRE] = IN_PRE,           [TAG_BLOCKQUOTE] = IN_QUOTE,
    [TAG_DIALOG] = IN_OVERLAY,    [TAG_NOSCRIPT] = IN_NOSCRIPT, [TAG_B] = IN_BOLD,
    [TAG_STRONG] = IN_BOLD,       [TAG_I] = IN_ITALIC,          [TAG_EM] = IN_ITALIC,
    [TAG_CODE] = IN_CODE,         [TAG_KBD] = IN_CODE,          [TAG_SAMP] = IN_CODE,
    [TAG_TT] = IN_CODE,           [TAG_SVG] = IN_FOREIGN,       [TAG_MATH] = IN_FOREIGN,
    [TAG_SCRIPT] = IN_HIDDEN,     [TAG_STYLE] = IN_HIDDEN,      [TAG_TITLE] = IN_HIDDEN,
    [TAG_TEMPLATE] = IN_HIDDEN,   [TAG_IFRAME] = IN_HIDDEN,     [TAG_NOEMBED] = IN_HIDDEN,
    [TAG_ANNOTATION] = IN_HIDDEN,
};

static const struct {
    const char *name;
    uint32_t flag;
} role_flags[] = {{"navigation", IN_NAVIGATION}, {"main", IN_MAIN},           {"banner", IN_HEADER},
                  {"contentinfo", IN_FOOTER},    {"complementary", IN_ASIDE}, {"dialog", IN_OVERLAY}};

/* An open element. It is stored only when it gets text. */
struct frame {
    struct element element;
    uint32_t index; /* in the document, or NO_ELEMENT */
    uint32_t anchor, path_hash;
    uint32_t next_ordinal;
    uint16_t block_depth, table_depth; /* of the innermost such frames */
    enum anchor_context anchor_context;
    bool is_json_ld;
    uint8_t *spanned_rows; /* of a table, by column: how many rows a cell still covers; nullptr until needed */
};

struct builder {
    struct document *document;
    size_t element_capacity, block_capacity, run_capacity, anchor_capacity;
    uint32_t image_count;
    bool is_in_block, has_title, is_too_large;
    uint16_t depth;
    uint16_t block_min_depth; /* the innermost frame that has been open since the block began */
    struct frame frames[HTML_MAX_DEPTH + 1];
};

/* Converts no-break spaces, drops soft hyphens, and collapses white space unless `is_verbatim`. */
static void append_text(GString *text, struct span source, bool is_verbatim)
{
    size_t start = text->len;
    if (start + source.length >= text->allocated_len)
        g_string_set_size(text, start + source.length);
    char *out = text->str + start;
    const char *end = source.start + source.length;
    bool follows_space = !start || (uint8_t)out[-1] <= ' ';
    for (const char *cursor = source.start; cursor < end; cursor++) {
        uint8_t byte = *cursor;
        if (G_UNLIKELY(byte == 0xc2) && (cursor[1] == '\xa0' || cursor[1] == '\xad')) {
            if (*++cursor == '\xad')
                continue;
            byte = ' ';
        }
        bool is_space = byte <= ' ';
        *out = (char)(is_verbatim && (byte == '\n' || byte == '\t') ? byte : MAX(byte, ' '));
        out += is_verbatim ? byte != '\r' : !(is_space & follows_space);
        follows_space = is_space;
    }
    text->len = out - text->str;
    *out = '\0';
}

static void trim_end(GString *text, size_t min_length)
{
    while (text->len > min_length && (uint8_t)text->str[text->len - 1] <= ' ')
        text->str[--text->len] = '\0';
}

static void end_block(struct builder *builder)
{
    struct document *document = builder->document;
    if (!builder->is_in_block)
        return;
    struct block *block = &document->blocks[document->block_count - 1];
    trim_end(document->text, block->start);
    block->end = document->text->len;
    block->link_bytes = MIN(block->link_bytes, block->end - block->start);

    while (document->run_count && document->runs[document->run_count - 1].start > block->end)
        document->run_count--;
    if (block->end > block->start)
        g_string_append_c(document->text, '\n');
    else
        document->block_count--;
    builder->is_in_block = false;
}

/* One <br> starts a line, and two start a block. */
static void break_line(struct builder *builder)
{
    GString *text = builder->document->text;
    if (!builder->is_in_block)
        return;
    if (!(builder->frames[builder->depth].element.flags & IN_PRE)) {
        if (text->len && text->str[text->len - 1] == '\n') {
            end_block(builder);
            return;
        }
        trim_end(text, builder->document->blocks[builder->document->block_count - 1].start);
    }
    g_string_append_c(text, '\n');
}

static void store_open_elements(struct builder *builder)
{
    struct document *document = builder->document;
    uint16_t depth = builder->depth;
    while (builder->frames[depth].index == NO_ELEMENT)
        depth--;
    ARRAY_RESERVE(document->elements, builder->element_capacity, document->element_count + builder->depth - depth);
    while (++depth <= builder->depth) {
        struct frame *frame = &builder->frames[depth];
        frame->element.parent = frame[-1].index;
        frame->element.start = document->text->len;
        frame->element.first_block = document->block_count - 1;
        document->elements[frame->index = document->element_count++] = frame->element;
    }
}

static bool is_blank(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.start[i] == '\xc2' && (text.start[i + 1] == '\xa0' || text.start[i + 1] == '\xad'))
            i++;
        else if ((uint8_t)text.start[i] > ' ')
            return false;
    }
    return true;
}

static void add_visible_text(struct builder *builder, struct span text)
{
    struct document *document = builder->document;
    const struct frame *frame = &builder->frames[builder->depth];
    bool is_verbatim = frame->element.flags & IN_PRE;
    while (is_verbatim && !builder->is_in_block && text.length && (*text.start == '\n' || *text.start == '\r'))
        text = (struct span){text.start + 1, text.length - 1};
    if (!text.length || (!is_verbatim && is_blank(text))) {
        if (builder->is_in_block)
            append_text(document->text, text, false);
        return;
    }
    if (!builder->is_in_block) {
        ARRAY_RESERVE(document->blocks, builder->block_capacity, document->block_count + 1);
        document->blocks[document->block_count++] = (struct block){document->text->len};
        builder->is_in_block = true;
        builder->block_min_depth = builder->depth;
    }
    store_open_elements(builder);
    uint32_t style = frame->element.flags & IN_CODE ? IN_CODE : frame->element.flags & (IN_BOLD | IN_ITALIC);
    struct text_run run = {document->text->len, style, frame->anchor};
    const struct text_run *previous = document->run_count ? &document->runs[document->run_count - 1] : nullptr;
    if (!previous || previous->style != run.style || previous->anchor != run.anchor) {
        ARRAY_RESERVE(document->runs, builder->run_capacity, document->run_count + 1);
        document->runs[document->run_count++] = run;
    }
    append_text(document->text, text, is_verbatim);

    struct block *block = &document->blocks[document->block_count - 1];
    block->element = builder->frames[frame->block_depth].index;
    block->inner_element = builder->frames[builder->block_min_depth].index;
    block->link_bytes += run.anchor != NO_ANCHOR ? document->text->len - run.start : 0;

    builder->is_too_large = document->element_count + document->block_count > DOCUMENT_MAX_NODES;
}

static void on_text(void *data, struct span text)
{
    struct builder *builder = data;
    const struct frame *frame = &builder->frames[builder->depth];
    if (!(frame->element.flags & IN_HIDDEN) && !builder->is_too_large)
        add_visible_text(builder, text);
    else if (frame->element.tag == TAG_TITLE && !(frame->element.flags & IN_FOREIGN) && !builder->has_title)
        append_text(builder->document->title, text, false);
    else if (frame->is_json_ld && builder->document->json_ld->len < MAX_PROPERTIES)
        g_array_append_val(builder->document->json_ld, text);
}

const char *document_decode_value(const struct document *document, struct span value)
{
    if (!value.start)
        return nullptr;
    if (!memchr(value.start, '&', value.length))
        return g_string_chunk_insert_len(document->strings, value.start, (gssize)value.length);
    g_autoptr(GString) decoded = g_string_sized_new(value.length);
    html_decode_attribute(value, decoded);
    return g_string_chunk_insert(document->strings, decoded->str);
}

static void set_if_absent(struct builder *builder, const char **field, const struct html_start_tag *start_tag,
                          enum html_attribute attribute)
{
    if (!*field)
        *field = document_decode_value(builder->document, html_get_attribute(start_tag, attribute));
}

static void add_anchor(struct builder *builder, const struct html_start_tag *start_tag, enum html_attribute attribute)
{
    struct document *document = builder->document;
    struct frame *frame = &builder->frames[builder->depth];
    if (!html_get_attribute(start_tag, attribute).start)
        return;
    if (document->anchor_count == DOCUMENT_MAX_ANCHORS) {
        document->has_excess_anchors = true;
        return;
    }
    struct anchor anchor = {
        .start = document->text->len,
        .end = document->text->len,
        .block = document->block_count - builder->is_in_block,
        .path_hash = frame->path_hash,
        .context = start_tag->tag == TAG_LINK ? ANCHOR_IN_NAVIGATION : frame->anchor_context,
        .is_nofollow = span_has_word(html_get_attribute(start_tag, ATTRIBUTE_REL), "nofollow"),
    };
    set_if_absent(builder, &anchor.href, start_tag, attribute);
    set_if_absent(builder, &anchor.caption, start_tag, ATTRIBUTE_ALT);
    set_if_absent(builder, &anchor.caption, start_tag, ATTRIBUTE_TITLE);
    ARRAY_RESERVE(document->anchors, builder->anchor_capacity, document->anchor_count + 1);
    document->anchors[frame->anchor = document->anchor_count++] = anchor;
}

static void read_link_element(struct builder *builder, const struct html_start_tag *start_tag)
{
    struct span relation = html_get_attribute(start_tag, ATTRIBUTE_REL);
    struct span type = html_get_attribute(start_tag, ATTRIBUTE_TYPE);
    bool is_feed = span_has_word(relation, "alternate") &&
                   (span_equals(type, "application/rss+xml") || span_equals(type, "application/atom+xml"));
    if (span_has_word(relation, "canonical"))
        set_if_absent(builder, &builder->document->canonical_url, start_tag, ATTRIBUTE_HREF);
    /* A blog has a feed of comments for each post, which only links back to that post. */
    else if ((is_feed && !span_contains(html_get_attribute(start_tag, ATTRIBUTE_TITLE), "comment")) ||
             span_equals(relation, "index") || span_equals(relation, "contents") || span_equals(relation, "next"))
        add_anchor(builder, start_tag, ATTRIBUTE_HREF);
}

static struct span get_first_attribute(const struct html_start_tag *start_tag, const enum html_attribute *attributes)
{
    for (; *attributes != ATTRIBUTE_COUNT; attributes++)
        if (start_tag->attribute_mask >> *attributes & 1)
            return start_tag->attributes[*attributes];
    return (struct span){};
}
#define GET_FIRST_ATTRIBUTE(start_tag, ...)                                                                            \
    get_first_attribute(start_tag, (const enum html_attribute[]){__VA_ARGS__, ATTRIBUTE_COUNT})

static void add_property(struct builder *builder, const struct html_start_tag *start_tag)
{
    struct property property = {
        GET_FIRST_ATTRIBUTE(start_tag, ATTRIBUTE_PROPERTY, ATTRIBUTE_NAME, ATTRIBUTE_ITEMPROP, ATTRIBUTE_HTTP_EQUIV,
                            ATTRIBUTE_CLASS),
        GET_FIRST_ATTRIBUTE(start_tag, ATTRIBUTE_CONTENT, ATTRIBUTE_DATETIME),
        builder->document->text->len,
        start_tag->tag,
    };
    if (builder->document->properties->len < MAX_PROPERTIES)
        g_array_append_val(builder->document->properties, property);
}

static uint32_t read_number(const struct html_start_tag *start_tag, enum html_attribute attribute, uint32_t max)
{
    struct span value = html_get_attribute(start_tag, attribute);
    unsigned long number = value.length && g_ascii_isdigit(*value.start) ? strtoul(value.start, nullptr, 10) : 1;
    return CLAMP(number, 1, max);
}

/* Assigns the cell's column, after those that cells of earlier rows cover. */
static void position_cell(struct builder *builder, const struct html_start_tag *start_tag)
{
    struct frame *cell = &builder->frames[builder->depth], *row = cell - 1,
                 *table = &builder->frames[cell->table_depth];
    while (table->spanned_rows && row->next_ordinal < MAX_SPANNED_COLUMNS && table->spanned_rows[row->next_ordinal])
        row->next_ordinal++;
    cell->element.ordinal = row->next_ordinal;
    row->next_ordinal += read_number(start_tag, ATTRIBUTE_COLSPAN, MAX_SPANNED_COLUMNS);
    uint32_t row_count = read_number(start_tag, ATTRIBUTE_ROWSPAN, UINT8_MAX);
    if (row_count == 1 || !cell->table_depth)
        return;
    if (!table->spanned_rows)
        table->spanned_rows = g_malloc0(MAX_SPANNED_COLUMNS);
    for (uint32_t column = cell->element.ordinal; column < MIN(row->next_ordinal, MAX_SPANNED_COLUMNS); column++)
        table->spanned_rows[column] = row_count;
}

static void start_row(struct frame *table)
{
    for (uint32_t column = 0; table->spanned_rows && column < MAX_SPANNED_COLUMNS; column++)
        table->spanned_rows[column] -= table->spanned_rows[column] > 0;
}

static bool is_hidden(const struct html_start_tag *start_tag)
{
    struct span hidden = html_get_attribute(start_tag, ATTRIBUTE_HIDDEN);
    struct span style = html_get_attribute(start_tag, ATTRIBUTE_STYLE),
                id = html_get_attribute(start_tag, ATTRIBUTE_ID);
    /* React streams content in <div hidden id="S:1">, which a script then moves into view. */
    if (hidden.start)
        return !span_equals(hidden, "until-found") && !(id.length > 2 && !strncmp(id.start, "S:", 2));
    return style.length && (span_contains(style, "display:none") || span_contains(style, "display: none"));
}

static uint32_t get_own_flags(const struct html_start_tag *start_tag)
{
    uint32_t flags = tag_flags[start_tag->tag];
    if (!start_tag->attribute_mask)
        return flags;
    struct span role = html_get_attribute(start_tag, ATTRIBUTE_ROLE);
    for (size_t i = 0; role.length && i < G_N_ELEMENTS(role_flags); i++)
        flags |= span_equals(role, role_flags[i].name) ? role_flags[i].flag : 0;
    flags |= span_equals(html_get_attribute(start_tag, ATTRIBUTE_ARIA_HIDDEN), "true") ? IN_OVERLAY : 0;
    return flags | (is_hidden(start_tag) ? IN_HIDDEN : 0);
}

static void push_frame(struct builder *builder, const struct html_start_tag *start_tag)
{
    const struct frame *parent = &builder->frames[builder->depth];
    uint16_t depth = ++builder->depth;
    enum html_tag tag = start_tag->tag;
    uint32_t own_flags = get_own_flags(start_tag), flags = parent->element.flags | own_flags;
    enum anchor_context context = parent->anchor_context;
    if (own_flags & (IN_MAIN | IN_ARTICLE)) {
        flags &= ~IN_NAVIGATION;
        context = ANCHOR_IN_TEXT;
    } else if (own_flags & (IN_HEADER | IN_FOOTER | IN_ASIDE) && !(flags & (IN_MAIN | IN_ARTICLE))) {
        flags |= IN_NAVIGATION;
    }
    context = flags & IN_NAVIGATION    ? ANCHOR_IN_NAVIGATION
              : own_flags & IN_HEADING ? ANCHOR_IN_HEADING
              : own_flags & IN_TABLE   ? ANCHOR_IN_TABLE
              : own_flags & IN_LIST    ? ANCHOR_IN_LIST
                                       : context;
    builder->frames[depth] = (struct frame){
        .element = {.class_name = html_get_attribute(start_tag, ATTRIBUTE_CLASS),
                    .id = html_get_attribute(start_tag, ATTRIBUTE_ID),
                    .role = GET_FIRST_ATTRIBUTE(start_tag, ATTRIBUTE_ITEMPROP, ATTRIBUTE_ROLE, ATTRIBUTE_REL,
                                                ATTRIBUTE_TEST_ID),
                    .flags = flags,
                    .image_count = builder->image_count,
                    .depth = depth,
                    .tag = tag},
        .index = NO_ELEMENT,
        .anchor = parent->anchor,
        .path_hash = (parent->path_hash + tag + 1) * 0x9e3779b1,
        .block_depth = html_traits[tag] & HTML_BLOCK && !(parent->element.flags & IN_PRE) ? depth : parent->block_depth,
        .table_depth = tag == TAG_TABLE ? depth : parent->table_depth,
        .anchor_context = context,
    };
}

/* Inside pre, a block element only starts a line. */
static void handle_block_boundary(struct builder *builder)
{
    const struct frame *frame = &builder->frames[builder->depth];
    const GString *text = builder->document->text;
    if (frame->block_depth == builder->depth)
        end_block(builder);
    else if (html_traits[frame->element.tag] & HTML_BLOCK && text->len && text->str[text->len - 1] != '\n')
        break_line(builder);
}

static void on_start(void *data, const struct html_start_tag *start_tag)
{
    struct builder *builder = data;
    struct document *document = builder->document;
    push_frame(builder, start_tag);
    struct frame *frame = &builder->frames[builder->depth];
    handle_block_boundary(builder);
    if (start_tag->attribute_mask & (1U << ATTRIBUTE_CONTENT | 1U << ATTRIBUTE_DATETIME))
        add_property(builder, start_tag);

    switch (start_tag->tag) {
    case TAG_A:
    case TAG_AREA:
        add_anchor(builder, start_tag, ATTRIBUTE_HREF);
        break;
    case TAG_FRAME:
    case TAG_IFRAME:
        add_anchor(builder, start_tag, ATTRIBUTE_SRC);
        break;
    case TAG_LINK:
        read_link_element(builder, start_tag);
        break;
    case TAG_IMG:
        builder->image_count++;
        if (frame->anchor != NO_ANCHOR)
            set_if_absent(builder, &document->anchors[frame->anchor].caption, start_tag, ATTRIBUTE_ALT);
        break;
    case TAG_BR:
        if (!(frame->element.flags & IN_HIDDEN))
            break_line(builder);
        break;
    case TAG_OL:
        frame->next_ordinal = read_number(start_tag, ATTRIBUTE_START, 99999999) - 1;
        break;
    case TAG_LI:
        frame->element.ordinal = ++frame[-1].next_ordinal;
        break;
    case TAG_TR:
        start_row(&builder->frames[frame->table_depth]);
        break;
    case TAG_TD:
    case TAG_TH:
        position_cell(builder, start_tag);
        break;
    case TAG_HTML:
        set_if_absent(builder, &document->language, start_tag, ATTRIBUTE_LANG);
        set_if_absent(builder, &document->language, start_tag, ATTRIBUTE_XML_LANG);
        break;
    case TAG_BODY:
        if (!document->elements[0].class_name.start)
            document->elements[0].class_name = frame->element.class_name;
        break;
    case TAG_BASE:
        set_if_absent(builder, &document->base_url, start_tag, ATTRIBUTE_HREF);
        break;
    case TAG_SCRIPT:
        frame->is_json_ld = span_contains(html_get_attribute(start_tag, ATTRIBUTE_TYPE), "ld+json");
        document->has_script |= !frame->is_json_ld;
        break;
    default:
        break;
    }
}

static void finish_element(struct builder *builder, const struct frame *frame)
{
    struct document *document = builder->document;
    struct element *element = &document->elements[frame->index];
    element->end = document->text->len;
    element->end_block = document->block_count;
    element->image_count = builder->image_count - element->image_count;
}

/* Also removes the permalink sign that documentation generators put after each heading. */
static void finish_anchor(struct builder *builder, struct anchor *anchor)
{
    GString *text = builder->document->text;
    bool is_in_open_block = builder->is_in_block && anchor->block + 1 == builder->document->block_count &&
                            anchor->start > builder->document->blocks[anchor->block].start && anchor->start < text->len;
    if (is_in_open_block && *anchor->href == '#' &&
        (!strcmp(text->str + anchor->start, "¶") || !strcmp(text->str + anchor->start, "#"))) {
        struct block *block = &builder->document->blocks[anchor->block];
        block->link_bytes -= MIN(block->link_bytes, text->len - anchor->start);
        g_string_truncate(text, anchor->start);
    }
    anchor->end = text->len;
}

static void on_end(void *data)
{
    struct builder *builder = data;
    struct document *document = builder->document;
    const struct frame *frame = &builder->frames[builder->depth];
    if (frame->anchor != frame[-1].anchor)
        finish_anchor(builder, &document->anchors[frame->anchor]);
    handle_block_boundary(builder);
    if (frame->index != NO_ELEMENT)
        finish_element(builder, frame);
    builder->has_title |= frame->element.tag == TAG_TITLE && !(frame->element.flags & IN_FOREIGN);
    g_free(frame->spanned_rows);
    builder->depth--;
    builder->block_min_depth = MIN(builder->block_min_depth, builder->depth);
}

/* Trimming white space and dropping blank blocks can leave offsets past the end. */
static void clamp_offsets(struct document *document)
{
    for (struct anchor *anchor = document->anchors; anchor && anchor < document->anchors + document->anchor_count;
         anchor++) {
        anchor->block = MIN(anchor->block, document->block_count);
        uint32_t *offsets[] = {&anchor->start, &anchor->end};
        for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
            for (*offsets[i] = MIN(*offsets[i], document->text->len);
                 (document->text->str[*offsets[i]] & 0xc0) == 0x80;)
                --*offsets[i];
        anchor->end = MAX(anchor->end, anchor->start);
    }
    for (struct element *element = document->elements; element < document->elements + document->element_count;
         element++) {
        element->end = MIN(element->end, document->text->len);
        element->start = MIN(element->start, element->end);
        element->end_block = MIN(element->end_block, document->block_count);
        element->first_block = MIN(element->first_block, element->end_block);
    }
}

struct document *document_parse(const char *html, GError **error)
{
    g_autoptr(document_t) document = g_new(struct document, 1);
    *document = (struct document){
        .text = g_string_sized_new(16000),
        .title = g_string_new(nullptr),
        .properties = g_array_new(FALSE, FALSE, sizeof(struct property)),
        .json_ld = g_array_new(FALSE, FALSE, sizeof(struct span)),
        .strings = g_string_chunk_new(8192),
    };
    g_autofree struct builder *builder = g_new(struct builder, 1);
    memset(builder, 0, offsetof(struct builder, frames));
    builder->document = document;
    builder->frames[0] = (struct frame){.element.tag = TAG_BODY, .anchor = NO_ANCHOR};
    ARRAY_RESERVE(document->elements, builder->element_capacity, 256);
    ARRAY_RESERVE(document->blocks, builder->block_capacity, 256);
    ARRAY_RESERVE(document->runs, builder->run_capacity, 256);
    ARRAY_RESERVE(document->anchors, builder->anchor_capacity, 64);
    document->elements[document->element_count++] = builder->frames[0].element;

    html_parse(html, &(struct html_handlers){on_start, on_end, on_text}, builder);
    if (builder->is_too_large) {
        error_set(error, ERROR_TOO_LARGE, "the page has over %zu elements and paragraphs with text",
                  DOCUMENT_MAX_NODES);
        return nullptr;
    }
    end_block(builder);
    finish_element(builder, builder->frames);
    trim_end(document->title, 0);
    trim_end(document->text, 0);
    clamp_offsets(document);
    return g_steal_pointer(&document);
}

void document_free(struct document *document)
{
    if (!document)
        return;
    g_string_free(document->text, TRUE);
    g_string_free(document->title, TRUE);
    g_free(document->elements);
    g_free(document->blocks);
    g_free(document->runs);
    g_free(document->anchors);
    g_array_unref(document->properties);
    g_array_unref(document->json_ld);
    g_string_chunk_free(document->strings);
    g_free(document);
}

void document_append_anchor(struct document *document, const char *href)
{
    document->anchors = g_renew(struct anchor, document->anchors, document->anchor_count + 1);
    document->anchors[document->anchor_count++] =
        (struct anchor){href, .start = document->text->len, .end = document->text->len};
}

const char *document_find_meta(const struct document *document, const char *name)
{
    ARRAY_FOREACH (struct property, property, document->properties)
        if (property->tag == TAG_META && property->value.length && span_equals(property->name, name))
            return document_decode_value(document, property->value);
    return nullptr;
}
