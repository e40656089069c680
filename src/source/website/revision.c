#include "source/website/revision.h"

#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

constexpr size_t VALIDATOR_MAX_BYTES = 512;

static const char *check_validator(const char *value)
{
    return value && strlen(value) <= VALIDATOR_MAX_BYTES ? value : "";
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

char *revision_create_payload(const struct record *record, const struct response *response)
{
    g_autofree char *etag = response_get_header(response, "ETag"),
                    *modified = response_get_header(response, "Last-Modified");
    uint64_t hash = hash_text(record->text, hash_text(json_get_string(record->attrs, "title"), 0));
    return g_strdup_printf("%016" PRIx64 "\n%s\n%s", hash, check_validator(etag), check_validator(modified));
}

char *revision_copy_without_validators(const char *payload)
{
    return payload ? g_strndup(payload, strcspn(payload, "\n")) : nullptr;
}

bool revision_has_same_content(const char *first_payload, const char *second_payload)
{
    return first_payload && second_payload && *first_payload &&
           !strncmp(first_payload, second_payload, strcspn(first_payload, "\n"));
}

void revision_add_conditional_headers(struct request *request, const char *payload)
{
    g_auto(GStrv) lines = g_strsplit(payload, "\n", 3);
    if (g_strv_length(lines) < 3)
        return;
    /* A server ignores the date if it gets an ETag (RFC 9110, 13.1.3). */
    if (*lines[1])
        request_add_header(request, "If-None-Match", lines[1]);
    else if (*lines[2])
        request_add_header(request, "If-Modified-Since", lines[2]);
}
