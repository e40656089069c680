#include "format/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

constexpr size_t CHUNK_BYTES = 1 << 20;

struct frame {
    struct xml_element element;
    GString *attributes;
    size_t text_offset;
};

struct xml_reader {
    xmlParserCtxt *parser;
    xml_visitor *visit_start, *visit_end;
    void *data;
    GString *text;
    GError *error;
    size_t error_line;
    int depth;
    struct frame frames[XML_READER_MAX_DEPTH + 1];
};

static void stop_reader(struct xml_reader *reader)
{
    reader->error_line = xmlSAX2GetLineNumber(reader->parser);
    xmlStopParser(reader->parser);
}

static void handle_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                         int namespace_count, const xmlChar **namespaces, int attribute_count, int default_count,
                         const xmlChar **attributes)
{
    struct xml_reader *reader = data;
    if (reader->depth == XML_READER_MAX_DEPTH) {
        error_set(&reader->error, ERROR_TOO_LARGE, "the XML is nested more than %d levels deep", XML_READER_MAX_DEPTH);
        stop_reader(reader);
        return;
    }
    struct frame *frame = &reader->frames[++reader->depth];
    frame->attributes = frame->attributes ? g_string_truncate(frame->attributes, 0) : g_string_new(nullptr);
    /* Each attribute is five pointers: local name, prefix, URI, value and end of value. */
    for (; attribute_count-- > 0; attributes += 5) {
        g_string_append_c(g_string_append(frame->attributes, (const char *)attributes[0]), '\0');
        g_string_append_len(frame->attributes, (const char *)attributes[3], attributes[4] - attributes[3]);
        g_string_append_c(frame->attributes, '\0');
    }
    frame->element = (struct xml_element){(const char *)name, &frame[-1].element, frame->attributes->str};
    frame->text_offset = reader->text->len;
    if (reader->visit_start && !reader->visit_start(reader->data, &frame->element, &reader->error))
        stop_reader(reader);
}

static void handle_end(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct xml_reader *reader = data;
    struct frame *frame = &reader->frames[reader->depth--];
    frame->element.text = reader->text->str + frame->text_offset;
    if (!reader->visit_end(reader->data, &frame->element, &reader->error))
        stop_reader(reader);
}

static void handle_text(void *data, const xmlChar *text, int length)
{
    g_string_append_len(((struct xml_reader *)data)->text, (const char *)text, length);
}

static void reject_entity(void *data, const xmlChar *name, int type, const xmlChar *public_id, const xmlChar *system_id,
                          xmlChar *content) // NOLINT(readability-non-const-parameter): libxml2's signature
{
    struct xml_reader *reader = data;
    error_set(&reader->error, ERROR_INVALID, "the XML declares an entity, which is not supported");
    stop_reader(reader);
}

/* The parser's time is quadratic in the number of a tag's attributes. Each has one quoted value. */
static bool has_too_many_attributes(const char *text, const char *end)
{
    while ((text = memchr(text, '<', end - text))) {
        int count = 0;
        char quote = '\0';
        text++;
        bool is_tag = text < end && *text != '!' && *text != '?';
        for (; is_tag && text < end && *text != '<' && (quote || *text != '>'); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? '\0' : *text);
                count += !quote;
            }
        }
        if (count > XML_READER_MAX_ATTRIBUTES)
            return true;
    }
    return false;
}

static void parse_chunks(struct xml_reader *reader, const char *text, size_t length)
{
    for (size_t offset = 0; offset <= length && reader->parser->wellFormed && !reader->error; offset += CHUNK_BYTES)
        xmlParseChunk(reader->parser, text + offset, (int)MIN(length - offset, CHUNK_BYTES),
                      length - offset < CHUNK_BYTES);
    if (!reader->error && (!reader->parser->wellFormed || reader->depth)) {
        const xmlError *cause = xmlCtxtGetLastError(reader->parser);
        g_autofree char *message = g_strchomp(g_utf8_make_valid(cause && cause->message ? cause->message : "", -1));
        error_set(&reader->error, ERROR_INVALID, "the XML is not well-formed: %s", g_strdelimit(message, "\n", ' '));
        reader->error_line = cause ? cause->line : 0;
    }
}

bool xml_read(const char *text, size_t length, xml_visitor *visit_start, xml_visitor *visit_end, void *data,
              size_t *line, GError **error)
{
    if (has_too_many_attributes(text, text + length))
        return error_set(error, ERROR_TOO_LARGE, "an XML tag has more than %d attributes", XML_READER_MAX_ATTRIBUTES);
    g_autoptr(GString) content = g_string_new(nullptr);
    struct xml_reader reader = {.visit_start = visit_start, .visit_end = visit_end, .data = data, .text = content};
    reader.frames[0].element = (struct xml_element){"", &reader.frames[0].element, ""};
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = handle_start,
                             .endElementNs = handle_end,
                             .characters = handle_text,
                             .ignorableWhitespace = handle_text,
                             .entityDecl = reject_entity};
    xmlInitParser();
    reader.parser = xmlCreatePushParserCtxt(&handler, &reader, nullptr, 0, nullptr);
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOENT |
                                         XML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    parse_chunks(&reader, text, length);
    xmlFreeDoc(reader.parser->myDoc);
    xmlFreeParserCtxt(reader.parser);
    for (int depth = 1; depth <= XML_READER_MAX_DEPTH && reader.frames[depth].attributes; depth++)
        g_string_free(reader.frames[depth].attributes, TRUE);
    if (!reader.error)
        return true;
    *line = reader.error_line;
    g_propagate_error(error, reader.error);
    return false;
}

const char *xml_get_attribute(const struct xml_element *element, const char *name)
{
    for (const char *key = element->attributes, *value; *key; key = strchr(value, '\0') + 1) {
        value = strchr(key, '\0') + 1;
        if (g_str_equal(key, name))
            return value;
    }
    return nullptr;
}

bool xml_matches_path(const struct xml_element *element, const char *path)
{
    for (size_t end = strlen(path);; element = element->parent) {
        size_t length = strlen(element->name);
        if (!length || length > end || memcmp(path + end - length, element->name, length) != 0)
            return false;
        if (length == end)
            return true;
        end -= length + 1;
        if (path[end] != '/')
            return false;
    }
}
