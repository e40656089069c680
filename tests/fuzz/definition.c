/* The input is a definition, a NUL, and a response body. A definition of one byte selects a shipped one. */
#include "base/embedded.h"
#include "source/diagnose.h"
#include "source/resolve.h"

constexpr int MAX_RESPONSES = 12;

struct input {
    char *definition;
    const char *body;
    size_t body_size;
    int response_count;
};

static char *find_definition(void *owner, const char *name, bool *is_trusted)
{
    const char *text = ((struct input *)owner)->definition;
    *is_trusted = true;
    if (strlen(text) != 1)
        return g_strdup(text);
    size_t count = 0;
    while (embedded_sources[count].name)
        count++;
    return count ? g_strdup(embedded_sources[(unsigned char)*text % count].bytes) : nullptr;
}

static struct response *exchange_request(void *owner, const struct source *source, const struct request *request,
                                         struct parse_result *out)
{
    static const int statuses[] = {200, 200, 200, 200, 400, 404, 429, 302};
    struct input *input = owner;
    struct response *response = response_new();
    response->status =
        ++input->response_count > MAX_RESPONSES ? 401 : statuses[input->body_size % G_N_ELEMENTS(statuses)];
    g_string_append_len(response->body, input->body, (gssize)input->body_size);
    g_string_printf(response->headers, "HTTP/1.1 %d\r\nLink: %.200s\r\n", response->status, response->body->str);
    source_parse_response(source, request, response, out);
    return response;
}

static void skip_sleep(void *owner, int64_t duration_ms)
{
}

static bool is_cancelled(void *owner)
{
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *definition = g_strndup(size ? (const char *)data : "", size);
    size_t start = MIN(strlen(definition) + 1, size);
    struct input input = {definition, (const char *)data + start, size - start};
    g_autoptr(json_t) spec = json_string("fuzzed"), seeds = json_pack("[sss]", "123", "10.1000/a", "title:a b");
    struct source_context context = {.contact = "a@example.org", .owner = &input, .find_definition = find_definition};
    struct lookup_transport transport = {&input, exchange_request, skip_sleep, is_cancelled};
    g_autoptr(SourceLookup) lookup = source_lookup_open(spec, context, transport, nullptr);
    if (!lookup)
        return 0;
    json_decref(source_diagnose(lookup, "123", nullptr));
    json_decref(source_lookup_search(lookup, "words", LOOKUP_MAX_RESULTS, nullptr));
    json_decref(source_resolve_seeds(lookup, seeds, false, nullptr));
    return 0;
}
