/* The HTML elements and attributes that are told apart. */
#pragma once

#include <stdint.h>

enum html_trait : uint8_t {
    HTML_BLOCK = 1,       /* starts and ends a line; an inline end tag does not close it */
    HTML_CLOSES_P = 2,    /* its start tag ends an open paragraph */
    HTML_VOID = 4,        /* has no content */
    HTML_RAW = 8,         /* its content is text up to its end tag */
    HTML_SCOPE = 16,      /* tags inside it do not close elements outside it */
    HTML_TABLE_PART = 32, /* only its table is such a boundary for it */
    HTML_FLOW = HTML_BLOCK | HTML_CLOSES_P,
    HTML_CELL = HTML_BLOCK | HTML_SCOPE | HTML_TABLE_PART,
};

/* The content model uses a tag's number as a feature: after a change to this list, train the model again. */
// clang-format off
#define HTML_TAGS(X) \
    X(H1, HTML_FLOW) X(H2, HTML_FLOW) X(H3, HTML_FLOW) X(H4, HTML_FLOW) X(H5, HTML_FLOW) X(H6, HTML_FLOW) \
    X(P, HTML_FLOW) X(PRE, HTML_FLOW) X(BLOCKQUOTE, HTML_FLOW) X(TD, HTML_CELL) X(TH, HTML_CELL) X(CAPTION, HTML_CELL) \
    X(TR, HTML_BLOCK | HTML_TABLE_PART) X(TBODY, HTML_BLOCK | HTML_TABLE_PART) X(THEAD, HTML_BLOCK | HTML_TABLE_PART) \
    X(TFOOT, HTML_BLOCK | HTML_TABLE_PART) X(TABLE, HTML_FLOW | HTML_SCOPE | HTML_TABLE_PART) \
    X(DD, HTML_FLOW) X(DT, HTML_FLOW) X(DL, HTML_FLOW) X(LI, HTML_FLOW) X(OL, HTML_FLOW) X(UL, HTML_FLOW) \
    X(SUMMARY, HTML_FLOW) X(DETAILS, HTML_FLOW) X(MAIN, HTML_FLOW) X(ARTICLE, HTML_FLOW) X(SECTION, HTML_FLOW) \
    X(BODY, HTML_VOID) X(DIV, HTML_FLOW) X(CENTER, HTML_FLOW) X(FIGURE, HTML_FLOW) X(FIGCAPTION, HTML_FLOW) \
    X(ADDRESS, HTML_FLOW) X(HEADER, HTML_FLOW) X(FOOTER, HTML_FLOW) X(ASIDE, HTML_FLOW) X(NAV, HTML_FLOW) \
    X(DIALOG, HTML_FLOW) X(FORM, HTML_FLOW) X(FIELDSET, HTML_FLOW) X(LEGEND, HTML_BLOCK) X(SELECT, HTML_BLOCK) \
    X(OPTION, HTML_BLOCK) X(TEXTAREA, HTML_BLOCK | HTML_RAW) X(BUTTON, HTML_BLOCK) X(LABEL, 0) X(NOSCRIPT, 0) \
    X(A, 0) X(TIME, 0) X(SMALL, 0) X(CITE, 0) X(SPAN, 0) X(UNKNOWN, 0) X(FONT, 0) X(SUP, 0) X(I, 0) X(EM, 0) X(B, 0) \
    X(STRONG, 0) X(CODE, 0) X(KBD, 0) X(SAMP, 0) X(TT, 0) X(SVG, 0) X(MATH, 0) X(ANNOTATION, 0) \
    X(TEMPLATE, HTML_SCOPE) X(TITLE, HTML_RAW) X(SCRIPT, HTML_RAW) X(STYLE, HTML_RAW) X(NOEMBED, HTML_RAW) \
    X(IFRAME, HTML_RAW) X(HR, HTML_FLOW | HTML_VOID) X(BR, HTML_VOID) X(IMG, HTML_VOID) X(INPUT, HTML_VOID) \
    X(AREA, HTML_VOID) X(FRAME, HTML_VOID) X(BASE, HTML_VOID) X(LINK, HTML_VOID) X(META, HTML_VOID) X(COL, HTML_VOID) \
    X(EMBED, HTML_VOID) X(PARAM, HTML_VOID) X(SOURCE, HTML_VOID) X(TRACK, HTML_VOID) X(WBR, HTML_VOID) \
    X(HTML, HTML_VOID) X(HEAD, HTML_VOID)

#define HTML_ATTRIBUTES(X) \
    X(ALT, "alt") X(ARIA_HIDDEN, "aria-hidden") X(CLASS, "class") X(COLSPAN, "colspan") X(CONTENT, "content") \
    X(DATETIME, "datetime") X(HIDDEN, "hidden") X(HREF, "href") X(HTTP_EQUIV, "http-equiv") X(ID, "id") \
    X(ITEMPROP, "itemprop") X(LANG, "lang") X(NAME, "name") X(PROPERTY, "property") X(REL, "rel") X(ROLE, "role") \
    X(ROWSPAN, "rowspan") X(SRC, "src") X(START, "start") X(STYLE, "style") X(TEST_ID, "data-testid") \
    X(TITLE, "title") X(TYPE, "type") X(XML_LANG, "xml:lang")

#define HTML_DECLARE_TAG(name, traits) TAG_##name,
#define HTML_DECLARE_ATTRIBUTE(name, spelling) ATTRIBUTE_##name,
enum html_tag : uint8_t { HTML_TAGS(HTML_DECLARE_TAG) TAG_COUNT };
enum html_attribute : uint8_t { HTML_ATTRIBUTES(HTML_DECLARE_ATTRIBUTE) ATTRIBUTE_COUNT };

#define HTML_LIST_TRAITS(name, traits) traits,
static const uint8_t html_traits[] = {HTML_TAGS(HTML_LIST_TRAITS)};
// clang-format on
