#include "worker/protocol.h"

#include "worker/encoding.h"

constexpr int NAME_MAX_BYTES = 80;
constexpr int CHUNK_HEADER_BYTES = 16;
constexpr int CHUNK_MAX_BYTES = 1 << 20;
constexpr int64_t WAIT_MAX_MS = 366LL * 86'400'000;
constexpr int64_t REGION_MAX = 63;
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_"

void control_message_send(struct bus *bus, const char *subject, json_t *control_message)
{
    g_autofree char *text = json_to_text(control_message);
    bus_publish(bus, subject, nullptr, text, strlen(text));
    json_decref(control_message);
}

json_t *control_message_parse(const struct bus_message *message)
{
    return message->size <= CONTROL_MESSAGE_MAX_BYTES && message->size && *message->bytes == '{'
               ? json_loadb(message->bytes, message->size, 0, nullptr)
               : nullptr;
}

const char *control_message_get_name(const json_t *control_message, const char *key)
{
    const char *name = json_get_string(control_message, key);
    return name && *name && strlen(name) <= NAME_MAX_BYTES && !name[strspn(name, NAME_CHARACTERS)] ? name : nullptr;
}

char *make_process_name(const char *host_name)
{
    return g_strcanon(g_strdup_printf("%.*s-%08x", (int)MIN(strcspn(host_name, "."), 64), host_name, g_random_int()),
                      NAME_CHARACTERS, '_');
}

static void encode_json(GString *out, const json_t *value)
{
    g_autofree char *text = value ? json_to_text(value) : nullptr;
    encode_text(out, text);
}

static json_t *decode_object(struct decoder *decoder)
{
    size_t size;
    const char *text = decode_bytes(decoder, &size);
    json_t *value = text ? json_loadb(text, size, 0, nullptr) : nullptr;
    if (text && !json_is_object(value))
        decoder_fail(decoder);
    return value;
}

/* The strings of a request need not be UTF-8. */
static char *decode_copy(struct decoder *decoder)
{
    size_t size;
    return g_strdup(decode_bytes(decoder, &size));
}

static void encode_strings(GString *out, char **list)
{
    for (; list && *list; list++)
        encode_text(out, *list);
    encode_text(out, nullptr);
}

static char **decode_strings(struct decoder *decoder)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(0, nullptr, TRUE);
    for (char *item; (item = decode_copy(decoder));)
        g_ptr_array_add(list, item);
    return (char **)g_ptr_array_free(list, !list->len);
}

GString *job_message_encode(const struct job_message *job)
{
    const struct request *request = job->request;
    GString *out = g_string_sized_new(500);
    const int64_t numbers[] = {job->forwards_left,           job->reports_start,      job->start_deadline,
                               (int64_t)request->body_limit, request->truncates_body, request->timeout_ms,
                               request->redirects,           request->credits,        request->page,
                               request->is_optional};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        encode_number(out, numbers[i]);
    encode_text(out, job->serialized_config);
    encode_text(out, request->url);
    encode_text(out, request->body);
    encode_text(out, request->subject);
    encode_text(out, request->endpoint);
    encode_strings(out, request->subjects);
    encode_strings(out, request->headers);
    encode_strings(out, request->accepted_types);
    encode_json(out, request->context);
    return out;
}

bool job_message_decode(const char *bytes, size_t size, struct job_message *job)
{
    struct decoder decoder = {bytes, bytes + size};
    struct request *request = job->request = request_new(nullptr, nullptr);
    job->forwards_left = decode_number(&decoder, 0, INT8_MAX);
    job->reports_start = decode_number(&decoder, 0, 1);
    job->start_deadline = decode_number(&decoder, 0, INT64_MAX);
    request->body_limit = decode_number(&decoder, 0, DEFAULT_BODY_LIMIT);
    request->truncates_body = decode_number(&decoder, 0, 1);
    request->timeout_ms = (int)decode_number(&decoder, 1, INT32_MAX);
    request->redirects = (int)decode_number(&decoder, 0, INT16_MAX);
    request->credits = decode_number(&decoder, 0, INT64_MAX);
    request->page = (int)decode_number(&decoder, 0, INT32_MAX);
    request->is_optional = decode_number(&decoder, 0, 1);
    job->serialized_config = decode_optional_text(&decoder);
    request->url = decode_copy(&decoder);
    request->body = decode_copy(&decoder);
    request->subject = decode_copy(&decoder);
    request->endpoint = decode_copy(&decoder);
    request->subjects = decode_strings(&decoder);
    request->headers = decode_strings(&decoder);
    request->accepted_types = decode_strings(&decoder);
    request->context = decode_object(&decoder);
    if (!decoder_is_done(&decoder) || !request->url)
        g_clear_pointer(&job->request, request_free);
    return job->request;
}

static void encode_response(GString *out, const struct response *response)
{
    encode_number(out, response->transport);
    encode_text(out, response->transport == TRANSPORT_DONE ? "" : response->error_message);
    encode_number(out, response->sent);
    encode_number(out, response->status);
    encode_number(out, response->body_dropped);
    encode_number(out, response->received_at);
    encode_number(out, response->retry_after_ms);
    encode_bytes(out, response->headers->str, response->headers->len);
    encode_bytes(out, response->body->str, response->body->len);
}

static void decode_buffer(struct decoder *decoder, GString *out)
{
    size_t size;
    const char *bytes = decode_bytes(decoder, &size);
    g_string_append_len(out, bytes, (gssize)size);
}

static struct response *decode_response(struct decoder *decoder)
{
    struct response *response = response_new();
    response->transport = decode_number(decoder, 0, TRANSPORT_TOO_LARGE);
    const char *error_message = decode_text(decoder);
    response->error_message = response->transport == TRANSPORT_DONE ? nullptr : g_strdup(error_message);
    response->sent = decode_number(decoder, response->transport == TRANSPORT_DONE, 1);
    response->status = (int)decode_number(decoder, 0, 999);
    response->body_dropped = decode_number(decoder, 0, 1);
    response->received_at = decode_number(decoder, 0, INT64_MAX / 4);
    response->retry_after_ms = decode_number(decoder, 0, WAIT_MAX_MS);
    decode_buffer(decoder, response->headers);
    decode_buffer(decoder, response->body);
    return response;
}

static void encode_outcome(GString *out, const struct parse_result *result)
{
    encode_number(out, result->outcome.status);
    encode_text(out, result->outcome.reason);
    encode_number(out, CLAMP(result->outcome.limits.wait_ms, 0, WAIT_MAX_MS));
    encode_number(out, CLAMP(result->outcome.limits.reset_ms, 0, WAIT_MAX_MS));
    encode_number(out, CLAMP(result->outcome.limits.remaining, -1, INT64_MAX - 1) + 1);
    encode_number(out, result->outcome.limits.remaining_credits);
    encode_number(out, CLAMP(result->outcome.credits, -1, INT64_MAX - 1) + 1);
}

static void decode_outcome(struct decoder *decoder, struct parse_result *result)
{
    result->outcome.status = decode_number(decoder, 0, FETCH_FAILED);
    result->outcome.reason =
        g_strdup(result->outcome.status == FETCH_OK ? decode_optional_text(decoder) : decode_text(decoder));
    result->outcome.limits.wait_ms = decode_number(decoder, 0, WAIT_MAX_MS);
    result->outcome.limits.reset_ms = decode_number(decoder, 0, WAIT_MAX_MS);
    result->outcome.limits.remaining = decode_number(decoder, 0, INT64_MAX) - 1;
    result->outcome.limits.remaining_credits = decode_number(decoder, 0, 1);
    result->outcome.credits = decode_number(decoder, 0, INT64_MAX) - 1;
}

static void encode_records_and_links(GString *out, const struct parse_result *result)
{
    encode_number(out, result->records->len);
    ARRAY_FOREACH (struct record, record, result->records) {
        encode_text(out, record->id);
        encode_text(out, record->text);
        encode_json(out, record->attrs);
        encode_text(out, record->payload);
        encode_text(out, record->word_counts);
        encode_text(out, record->markdown);
    }
    const char *from = nullptr;
    encode_number(out, result->links->len);
    ARRAY_FOREACH (struct parsed_link, link, result->links) {
        encode_text(out, link->from == from ? nullptr : (from = link->from));
        encode_text(out, link->to);
        encode_text(out, link->preview);
        encode_number(out, link->direction);
        encode_number(out, link->region);
    }
}

static void decode_records_and_links(struct decoder *decoder, struct parse_result *result)
{
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--) {
        struct record record = {decode_text(decoder)};
        record.text = decode_optional_text(decoder);
        record.attrs = decode_object(decoder);
        record.payload = decode_optional_text(decoder);
        record.word_counts = decode_optional_text(decoder);
        record.markdown = decode_optional_text(decoder);
        g_array_append_val(result->records, record);
    }
    struct parsed_link link = {0};
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--) {
        const char *from = link.from ? decode_optional_text(decoder) : decode_text(decoder);
        link.from = from ? from : link.from;
        link.to = decode_text(decoder);
        link.preview = decode_optional_text(decoder);
        link.direction = decode_number(decoder, DIRECTION_OUT, DIRECTION_BOTH);
        link.region = decode_number(decoder, 0, REGION_MAX);
        g_array_append_val(result->links, link);
    }
}

static void encode_annotations(GString *out, const struct parse_result *result)
{
    encode_number(out, result->hit_count);
    encode_number(out, result->is_search_incomplete);
    encode_number(out, result->aliases->len);
    ARRAY_FOREACH (struct alias, alias, result->aliases) {
        encode_text(out, alias->alias);
        encode_text(out, alias->canonical);
    }
    encode_number(out, result->issues->len);
    ARRAY_FOREACH (struct fetch_issue, issue, result->issues) {
        encode_text(out, issue->id);
        encode_number(out, issue->kind);
        encode_text(out, issue->reason);
        encode_number(out, issue->is_retryable);
    }
    encode_number(out, result->state_entries->len);
    ARRAY_FOREACH (struct source_state_entry, entry, result->state_entries) {
        encode_text(out, entry->key);
        encode_text(out, entry->value);
    }
    encode_number(out, result->seeds->len);
    for (unsigned i = 0; i < result->seeds->len; i++)
        encode_text(out, result->seeds->pdata[i]);
}

static void decode_annotations(struct decoder *decoder, struct parse_result *result)
{
    result->hit_count = decode_number(decoder, 0, INT64_MAX);
    result->is_search_incomplete = decode_number(decoder, 0, 1);
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--) {
        struct alias alias = {decode_text(decoder)};
        alias.canonical = decode_text(decoder);
        g_array_append_val(result->aliases, alias);
    }
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--) {
        struct fetch_issue issue = {decode_text(decoder)};
        issue.kind = decode_number(decoder, 0, ISSUE_KIND_COUNT - 1);
        issue.reason = decode_text(decoder);
        issue.is_retryable = decode_number(decoder, 0, 1);
        g_array_append_val(result->issues, issue);
    }
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--) {
        struct source_state_entry entry = {decode_text(decoder)};
        entry.value = decode_text(decoder);
        g_array_append_val(result->state_entries, entry);
    }
    for (size_t remaining = decode_count(decoder); remaining && !decoder->has_failed; remaining--)
        g_ptr_array_add(result->seeds, (char *)decode_text(decoder));
}

GString *result_message_encode(const struct result_message *message)
{
    GString *out = g_string_sized_new(16000);
    encode_text(out, message->worker);
    encode_response(out, message->response);
    if (message->result) {
        encode_outcome(out, message->result);
        encode_records_and_links(out, message->result);
        encode_annotations(out, message->result);
    }
    return out;
}

bool result_message_decode(const char *bytes, size_t size, struct result_message *message)
{
    struct decoder decoder = {bytes, bytes + size};
    *message = (struct result_message){decode_text(&decoder)};
    message->response = decode_response(&decoder);
    if (decoder.cursor < decoder.end) {
        /* The parse result points into one copy of the remaining bytes. */
        gssize remaining_size = decoder.end - decoder.cursor;
        message->result = parse_result_new();
        decoder.cursor = g_string_chunk_insert_len(message->result->strings, decoder.cursor, remaining_size);
        decoder.end = decoder.cursor + remaining_size;
        decode_outcome(&decoder, message->result);
        decode_records_and_links(&decoder, message->result);
        decode_annotations(&decoder, message->result);
    }
    if (decoder_is_done(&decoder))
        return true;
    g_clear_pointer(&message->response, response_free);
    g_clear_pointer(&message->result, parse_result_free);
    return false;
}

void result_send_chunks(struct bus *bus, const char *subject, const GString *result)
{
    size_t max_payload = bus_get_max_payload(bus);
    size_t capacity = CLAMP(max_payload, CHUNK_HEADER_BYTES + 1, CHUNK_MAX_BYTES) - CHUNK_HEADER_BYTES;
    g_autoptr(GString) report = g_string_new(nullptr);
    for (size_t offset = 0; offset < result->len; offset += capacity) {
        g_string_append_c(g_string_truncate(report, 0), REPORT_CHUNK);
        encode_number(report, (int64_t)result->len);
        encode_number(report, (int64_t)offset);
        g_string_append_len(report, result->str + offset, (gssize)MIN(capacity, result->len - offset));
        if (!bus_publish(bus, subject, nullptr, report->str, report->len))
            return;
    }
}

bool result_chunk_decode(const struct bus_message *report, struct result_chunk *chunk)
{
    struct decoder decoder = {report->bytes + 1, report->bytes + report->size};
    chunk->total = decode_number(&decoder, 1, RESULT_MAX_BYTES);
    chunk->offset = decode_number(&decoder, 0, (int64_t)chunk->total);
    chunk->bytes = decoder.cursor;
    chunk->size = decoder.end - decoder.cursor;
    return chunk->size && chunk->size <= chunk->total - chunk->offset;
}
