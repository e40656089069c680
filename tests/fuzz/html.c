/* Any bytes, read as a page, text, feed or sitemap, give a parse result in valid UTF-8. */
#include "source/website/parse.h"
#include "source/website/request_context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const char *text)
{
    g_assert(!text || g_utf8_validate(text, -1, nullptr));
}

static void check_response(bool includes_boilerplate, const char *content_type, const uint8_t *data, size_t size)
{
    struct website_options options = {
        .max_page_bytes = 1 << 24, .skips_traps = true, .includes_boilerplate = includes_boilerplate};
    struct request *request = request_new("http://site.test/2024/page?a=b", "http://site.test/2024/page?a=b");
    request->context = json_pack("{sb}", CONTEXT_MAY_BE_SITEMAP, true);
    struct response *response = response_new();
    struct parse_result *result = parse_result_new();
    response->status = 200;
    g_string_printf(response->headers, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\n\r\n", content_type);
    g_string_append_len(response->body, (const char *)data, (gssize)size);

    website_parse_response(&options, request, response, result);
    ARRAY_FOREACH (struct record, record, result->records) {
        check_text(record->text);
        check_text(record->markdown);
    }
    ARRAY_FOREACH (struct parsed_link, link, result->links) {
        check_text(link->to);
        check_text(link->preview);
    }
    parse_result_free(result);
    response_free(response);
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A PDF would only test Poppler, in another process. */
    if (size >= 5 && !memcmp(data, "%PDF-", 5))
        return 0;
    check_response(size % 2, "text/html", data, size);
    check_response(false, size % 2 ? "text/plain" : "application/xml", data, size);
    return 0;
}
