#include "extract/html.h"

#include <stdlib.h>

#include "extract/html_entities.h"

constexpr size_t NAME_SLOT_COUNT = 512;
constexpr size_t LEGACY_ENTITY_MAX_BYTES = 6;
/* How many open elements of unknown name an end tag is compared with. */
constexpr int UNKNOWN_SEARCH_DEPTH = 8;

enum character_class : uint8_t { IS_SPACE = 1, ENDS_TAG_NAME = 2, ENDS_ATTRIBUTE_NAME = 4, ENDS_VALUE = 8 };
constexpr uint8_t ENDS_ALL = ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
static const uint8_t character_classes[256] = {
    ['\0'] = ENDS_ALL,
    ['>'] = ENDS_ALL,
    [' '] = IS_SPACE | ENDS_ALL,
    ['\t'] = IS_SPACE | ENDS_ALL,
    ['\n'] = IS_SPACE | ENDS_ALL,
    ['\f'] = IS_SPACE | ENDS_ALL,
    ['\r'] = IS_SPACE | ENDS_ALL,
    ['/'] = ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME,
    ['='] = ENDS_ATTRIBUTE_NAME,
};

struct name_slot {
    uint64_t key;
    uint8_t value;
};

static struct name_slot tag_slots[NAME_SLOT_COUNT], attribute_slots[NAME_SLOT_COUNT];

/* The depths are indexes into the stack, where 0 is the document. They make each decision take constant time. */
struct open_element {
    uint64_t key;
    enum html_tag tag;
    uint16_t previous_depth;   /* of the nearest outer element with the same tag */
    uint16_t block_depth;      /* of the nearest HTML_BLOCK element, itself included */
    uint16_t scope_depth;      /* likewise for HTML_SCOPE */
    uint16_t item_scope_depth; /* likewise for a block that a new list item does not close */
};

struct parser {
    const struct html_handlers *handlers;
    void *data;
    uint16_t depth;
    uint16_t tag_depths[TAG_COUNT]; /* of the innermost open element with each tag */
    struct open_element stack[HTML_MAX_DEPTH + 1];
};

static bool has_class(char character, enum character_class class)
{
    return character_classes[(uint8_t)character] & class;
}

static const char *skip_spaces(const char *cursor)
{
    while (has_class(*cursor, IS_SPACE))
        cursor++;
    return cursor;
}

/* Reads at least one character. *key is a hash of the name that ignores letter case. */
static const char *read_name(const char *cursor, enum character_class end_class, uint64_t *key)
{
    uint64_t hash = 0;
    do
        hash = hash * 129 + (uint8_t)(*cursor++ | 0x20);
    while (!has_class(*cursor, end_class));
    *key = hash;
    return cursor;
}

static struct name_slot *find_slot(struct name_slot *slots, uint64_t key)
{
    size_t index = (key * 0x9e3779b97f4a7c15) >> 40;
    while (slots[index % NAME_SLOT_COUNT].key && slots[index % NAME_SLOT_COUNT].key != key)
        index++;
    return &slots[index % NAME_SLOT_COUNT];
}

static void add_names(struct name_slot *slots, const char *const *names, uint8_t count)
{
    for (uint8_t i = 0; i < count; i++) {
        uint64_t key;
        read_name(names[i], ENDS_TAG_NAME, &key);
        *find_slot(slots, key) = (struct name_slot){key, i};
    }
}

static void initialize_names(void)
{
#define LIST_TAG_NAME(name, traits) #name,
#define LIST_ATTRIBUTE_NAME(name, spelling) spelling,
    static gsize is_initialized;
    if (g_once_init_enter(&is_initialized)) {
        add_names(tag_slots, (const char *const[]){HTML_TAGS(LIST_TAG_NAME)}, TAG_COUNT);
        add_names(attribute_slots, (const char *const[]){HTML_ATTRIBUTES(LIST_ATTRIBUTE_NAME)}, ATTRIBUTE_COUNT);
        g_once_init_leave(&is_initialized, 1);
    }
}

static int compare_entity(const void *key, const void *entity)
{
    const struct span *name = key;
    const char *entity_name = ((const struct html_entity *)entity)->name;
    for (size_t i = 0; i < name->length; i++)
        if (name->start[i] != entity_name[i])
            return name->start[i] - entity_name[i];
    return -(entity_name[name->length] != '\0');
}

static const struct html_entity *find_entity(const char *name, size_t length)
{
    return bsearch(&(struct span){name, length}, html_entities, html_entity_count, sizeof *html_entities,
                   compare_entity);
}

static const char *decode_number(const char *cursor, char text[8])
{
    int base = (*cursor | 0x20) == 'x' ? 16 : 10, digit;
    const char *digits = cursor += base == 16;
    gunichar code = 0;
    for (; (digit = g_ascii_xdigit_value(*cursor)) >= 0 && digit < base; cursor++)
        code = MIN(code * base + digit, 0x110000);
    if (cursor == digits)
        return nullptr;
    if (code >= 0x80 && code < 0xa0)
        g_strlcpy(text, html_c1_characters[code - 0x80], 8);
    else
        text[g_unichar_to_utf8(code && g_unichar_validate(code) ? code : 0xfffd, text)] = '\0';
    return cursor + (*cursor == ';');
}

/* `cursor` follows an ampersand. Returns the end of the reference, or nullptr if there is none. */
static const char *decode_reference(const char *cursor, bool in_attribute, char text[8])
{
    if (*cursor == '#')
        return decode_number(cursor + 1, text);
    size_t length = 0;
    while (g_ascii_isalnum(cursor[length]) && length < sizeof html_entities->name - 2)
        length++;
    const struct html_entity *entity = cursor[length] == ';' ? find_entity(cursor, length + 1) : nullptr;
    /* In a URL, "&copy=1" and "&region" are parameters. */
    if (!entity && in_attribute && cursor[length] != '=')
        entity = find_entity(cursor, length);
    for (length = MIN(length, LEGACY_ENTITY_MAX_BYTES); !entity && !in_attribute && length >= 2; length--)
        entity = find_entity(cursor, length);
    if (!entity)
        return nullptr;
    memcpy(text, entity->text, sizeof entity->text);
    return cursor + strlen(entity->name);
}

/* No reference can extend past the end of `text`, which is a delimiter. */
static void decode_text(struct span text, bool in_attribute, void (*on_text)(void *, struct span), void *data)
{
    const char *start = text.start, *end = start + text.length;
    for (const char *cursor = start; (cursor = memchr(cursor, '&', end - cursor));) {
        char decoded[8];
        const char *next = decode_reference(++cursor, in_attribute, decoded);
        if (!next)
            continue;
        if (cursor - 1 > start)
            on_text(data, (struct span){start, cursor - 1 - start});
        on_text(data, span_from_string(decoded));
        start = cursor = next;
    }
    on_text(data, (struct span){start, end - start});
}

static void append_span(void *out, struct span text)
{
    g_string_append_len(out, text.start, (gssize)text.length);
}

void html_decode_attribute(struct span value, GString *out)
{
    if (value.length)
        decode_text(value, true, append_span, out);
}

/* Closes the element at `depth` and those inside it. */
static void close_elements(struct parser *parser, uint16_t depth)
{
    for (; depth && parser->depth >= depth; parser->depth--) {
        const struct open_element *element = &parser->stack[parser->depth];
        parser->tag_depths[element->tag] = element->previous_depth;
        parser->handlers->on_end(parser->data);
    }
}

static void close_within(struct parser *parser, uint16_t depth, uint16_t boundary_depth)
{
    if (depth >= boundary_depth)
        close_elements(parser, depth);
}

static void close_implied_elements(struct parser *parser, enum html_tag tag)
{
    const uint16_t *depths = parser->tag_depths;
    if (html_traits[tag] & HTML_CLOSES_P && depths[TAG_P] > depths[TAG_BUTTON])
        close_within(parser, depths[TAG_P], parser->stack[parser->depth].scope_depth);
    const struct open_element *top = &parser->stack[parser->depth];
    if (tag == TAG_LI) {
        close_within(parser, depths[TAG_LI], top->item_scope_depth);
    } else if (tag == TAG_DD || tag == TAG_DT) {
        close_within(parser, MAX(depths[TAG_DD], depths[TAG_DT]), top->item_scope_depth);
    } else if (tag == TAG_A || tag == TAG_OPTION) {
        close_within(parser, depths[tag], top->block_depth);
    } else if (tag <= TAG_H6 && top->tag <= TAG_H6) {
        close_elements(parser, parser->depth);
    } else if (html_traits[tag] & HTML_TABLE_PART && tag != TAG_TABLE) {
        uint16_t parent_depth = depths[TAG_TABLE];
        if (tag <= TAG_TR)
            parent_depth = MAX(MAX(parent_depth, depths[TAG_TBODY]), MAX(depths[TAG_THEAD], depths[TAG_TFOOT]));
        if (tag == TAG_TD || tag == TAG_TH)
            parent_depth = MAX(parent_depth, depths[TAG_TR]);
        if (parent_depth && parent_depth > depths[TAG_TEMPLATE])
            close_elements(parser, parent_depth + 1);
    }
}

static void open_element(struct parser *parser, const struct html_start_tag *start_tag, uint64_t key)
{
    enum html_tag tag = start_tag->tag;
    close_implied_elements(parser, tag);
    if (parser->depth == HTML_MAX_DEPTH)
        close_elements(parser, parser->depth);
    const struct open_element *parent = &parser->stack[parser->depth];
    uint16_t depth = ++parser->depth;
    bool is_block = html_traits[tag] & HTML_BLOCK;
    parser->stack[depth] = (struct open_element){
        key,
        tag,
        parser->tag_depths[tag],
        is_block ? depth : parent->block_depth,
        html_traits[tag] & HTML_SCOPE ? depth : parent->scope_depth,
        is_block && tag != TAG_DIV && tag != TAG_P && tag != TAG_ADDRESS ? depth : parent->item_scope_depth,
    };
    parser->tag_depths[tag] = depth;
    parser->handlers->on_start(parser->data, start_tag);
}

static void handle_end_tag(struct parser *parser, enum html_tag tag, uint64_t key)
{
    const struct open_element *top = &parser->stack[parser->depth];
    uint16_t depth = parser->tag_depths[tag];
    if (tag <= TAG_H6)
        for (enum html_tag heading = TAG_H1; heading <= TAG_H6; heading++)
            depth = MAX(depth, parser->tag_depths[heading]);
    for (int i = 0; tag == TAG_UNKNOWN && depth && parser->stack[depth].key != key; i++)
        depth = i < UNKNOWN_SEARCH_DEPTH ? parser->stack[depth].previous_depth : 0;

    if (tag == TAG_TEMPLATE)
        close_elements(parser, depth);
    else if (html_traits[tag] & HTML_TABLE_PART)
        close_within(parser, depth, parser->tag_depths[TAG_TABLE]);
    else if (tag == TAG_LI)
        close_within(parser, depth, MAX(top->scope_depth, MAX(parser->tag_depths[TAG_UL], parser->tag_depths[TAG_OL])));
    else if (html_traits[tag] & HTML_BLOCK || tag == TAG_NOSCRIPT || tag == TAG_SVG)
        close_within(parser, depth, top->scope_depth);
    else
        close_within(parser, depth, top->block_depth);
}

/* Reads up to the end of a tag, and returns what follows; nullptr if the input ends first. */
static const char *read_attributes(const char *cursor, struct html_start_tag *start_tag, bool *is_self_closing)
{
    for (;;) {
        *is_self_closing = false;
        for (; has_class(*cursor, IS_SPACE) || *cursor == '/'; cursor++)
            *is_self_closing = *cursor == '/';
        if (!*cursor || *cursor == '>')
            return *cursor ? cursor + 1 : nullptr;
        uint64_t key;
        cursor = skip_spaces(read_name(cursor, ENDS_ATTRIBUTE_NAME, &key));
        struct span value = {cursor, 0};
        if (*cursor == '=') {
            value.start = cursor = skip_spaces(cursor + 1);
            bool is_quoted = *cursor == '"' || *cursor == '\'';
            if (is_quoted)
                cursor = strchrnul(++value.start, *cursor);
            while (!is_quoted && !has_class(*cursor, ENDS_VALUE))
                cursor++;
            value.length = cursor - value.start;
            cursor += is_quoted && *cursor;
        }
        const struct name_slot *slot = find_slot(attribute_slots, key);
        if (slot->key && !(start_tag->attribute_mask >> slot->value & 1)) {
            start_tag->attribute_mask |= 1U << slot->value;
            start_tag->attributes[slot->value] = value;
        }
    }
}

static const char *read_raw_text(struct parser *parser, const char *start, struct span name, enum html_tag tag)
{
    const char *end = start;
    while (*(end = strchrnul(end, '<')) && !(end[1] == '/' && !g_ascii_strncasecmp(end + 2, name.start, name.length) &&
                                             has_class(end[2 + name.length], ENDS_TAG_NAME)))
        end++;
    struct span text = {start, end - start};
    if (tag == TAG_TITLE || tag == TAG_TEXTAREA)
        decode_text(text, false, parser->handlers->on_text, parser->data);
    else
        parser->handlers->on_text(parser->data, text);
    return end;
}

/* `name` follows "<" or "</". Returns the end of the tag, or of its raw text. */
static const char *read_tag(struct parser *parser, const char *name, bool is_end_tag)
{
    uint64_t key;
    const char *name_end = read_name(name, ENDS_TAG_NAME, &key);
    const struct name_slot *slot = find_slot(tag_slots, key);
    struct html_start_tag start_tag;
    start_tag.tag = slot->key ? slot->value : TAG_UNKNOWN;
    start_tag.attribute_mask = 0;
    bool is_self_closing;
    const char *end = read_attributes(name_end, &start_tag, &is_self_closing);
    if (!end)
        return name_end + strlen(name_end);

    /* A stray </p> or </br> is an empty element. */
    if (is_end_tag && start_tag.tag != TAG_BR && (start_tag.tag != TAG_P || parser->tag_depths[TAG_P])) {
        handle_end_tag(parser, start_tag.tag, key);
        return end;
    }
    open_element(parser, &start_tag, key);
    if (is_end_tag || is_self_closing || html_traits[start_tag.tag] & HTML_VOID)
        close_elements(parser, parser->depth);
    else if (html_traits[start_tag.tag] & HTML_RAW)
        return read_raw_text(parser, end, (struct span){name, name_end - name}, start_tag.tag);
    return end;
}

/* `cursor` is at "<!", "<?" or "</". */
static const char *skip_comment(const char *cursor)
{
    bool is_comment = !strncmp(cursor, "<!--", 4);
    const char *end = cursor + 1;
    do
        end = strchrnul(end + 1, '>');
    while (is_comment && *end && strncmp(end - 2, "--", 2) != 0 &&
           (end - cursor < 7 || strncmp(end - 3, "--!", 3) != 0));
    return end + (*end != '\0');
}

static bool starts_markup(const char *cursor)
{
    return g_ascii_isalpha(cursor[1]) || cursor[1] == '!' || cursor[1] == '?' || (cursor[1] == '/' && cursor[2]);
}

void html_parse(const char *html, const struct html_handlers *handlers, void *data)
{
    initialize_names();
    struct parser parser = {handlers, data, .stack[0].tag = TAG_BODY};
    for (const char *cursor = html; *cursor;) {
        const char *start = cursor;
        while (*(cursor = *cursor == '<' ? cursor : strchrnul(cursor, '<')) && !starts_markup(cursor))
            cursor++;
        if (cursor > start)
            decode_text((struct span){start, cursor - start}, false, handlers->on_text, data);
        if (!*cursor)
            break;
        bool is_end_tag = cursor[1] == '/';
        const char *name = cursor + 1 + is_end_tag;
        cursor = g_ascii_isalpha(*name) ? read_tag(&parser, name, is_end_tag) : skip_comment(cursor);
    }
    close_elements(&parser, 1);
}

bool span_contains(struct span span, const char *lower_case_text)
{
    size_t length = strlen(lower_case_text);
    for (size_t i = 0; i + length <= span.length; i++)
        if ((span.start[i] | 0x20) == (*lower_case_text | 0x20) &&
            !g_ascii_strncasecmp(span.start + i, lower_case_text, length))
            return true;
    return false;
}

bool span_has_word(struct span list, const char *word)
{
    for (size_t start = 0, end = 0; start < list.length; start = ++end) {
        while (end < list.length && !has_class(list.start[end], IS_SPACE) && list.start[end] != ',')
            end++;
        if (span_equals((struct span){list.start + start, end - start}, word))
            return true;
    }
    return false;
}
