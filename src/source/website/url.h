/* Resolves URLs with GLib and the leniency of a browser, and normalizes them to one id for each page. */
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr size_t PAGE_URL_MAX_BYTES = 2048;

enum url_result : uint8_t { URL_OK, URL_NOT_WEB, URL_HAS_USER, URL_INVALID };

/* Writes the absolute http(s) URL that `reference` names, in ASCII. `base` is such a resolved URL, or nullptr. */
enum url_result url_resolve(const char *base, const char *reference, size_t length, GString *out);

struct url_base {
    const char *url;
    GUri *parsed; /* nullptr until it is needed; the caller releases it */
};

/* The same, but faster for many references with one base. */
enum url_result url_resolve_from(struct url_base *base, const char *reference, size_t length, GString *out);

/* Turns a resolved URL into a page's id: it removes the fragment, tracking parameters and session ids, sorts the
 * parameters by name, and normalizes escapes. */
void url_normalize(GString *url);

/* The caller frees the results of these three. The last two return nullptr if `reference` is nullptr, invalid or
 * longer than PAGE_URL_MAX_BYTES. */
char *url_to_id(const char *url);
/* The resolved URL without its fragment. */
char *url_resolve_fetchable(const char *base, const char *reference);
char *url_resolve_id(const char *base, const char *reference);

/* Whether `text` has a scheme, a host and a path, as the three functions below require. */
bool url_is_resolved(const char *text);
/* The host, with its port, ends at the path. */
const char *url_get_host(const char *url);
const char *url_get_path(const char *url);
/* The host and port without a leading "www.". */
const char *url_get_site(const char *url, size_t *length);

/* The byte that the "%XX" at `cursor` encodes, or -1. */
int url_decode_escape(const char *cursor, const char *end);
void url_append_escape(GString *out, unsigned char byte);

static inline bool url_is_unreserved(int byte)
{
    return byte >= 0 && (g_ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~');
}
