/* Posts each fetched node to a server, which answers with a label or a probability. */
#include "base/text.h"
#include "http/secret.h"
#include "judge/judge.h"

constexpr size_t RESPONSE_MAX_BYTES = 1 << 20;
constexpr size_t QUOTE_MAX_BYTES = 100;

struct webhook {
    char *url;
    double threshold;
    int timeout_ms;
    struct secret_use secret;
};

static void *open_webhook(const json_t *spec, const struct judge_context *context, GError **error)
{
    const char *url = nullptr;
    struct webhook webhook = {.threshold = json_get_number(spec, "threshold", 0.5),
                              .timeout_ms = (int)json_get_integer(spec, "timeout_ms", DEFAULT_TIMEOUT_MS)};
    if (!field_read_url(spec, "judge", "url", &url, error) ||
        !secret_use_read_webhook(spec, "judge", url, &webhook.secret, error))
        return nullptr;
    webhook.url = g_strdup(url);
    return g_memdup2(&webhook, sizeof webhook);
}

static void close_webhook(void *self)
{
    struct webhook *webhook = self;
    secret_use_clear(&webhook->secret);
    g_free(webhook->url);
    g_free(webhook);
}

static bool request_label(void *self, node_t node, const struct record *record, struct judge_result *result,
                          GError **error)
{
    const struct webhook *webhook = self;
    g_autoptr(json_t) body = json_pack("{ssssso}", "id", record->id, "text", record->text ? record->text : "", "attrs",
                                       record->attrs ? json_incref(record->attrs) : json_object());
    result->request = request_new(webhook->url, nullptr);
    result->request->body = json_to_text(body);
    result->request->body_limit = RESPONSE_MAX_BYTES;
    result->request->timeout_ms = webhook->timeout_ms;
    result->request->secret = secret_use_copy(&webhook->secret);
    request_add_header(result->request, "Content-Type", "application/json");
    return true;
}

static bool read_label(const json_t *value, enum label *label)
{
    const char *word = json_string_value(value);
    bool is_target = word ? !g_ascii_strcasecmp(word, "target") : json_is_true(value);
    bool is_other = word ? !g_ascii_strcasecmp(word, "other") : json_is_false(value);
    *label = is_target ? LABEL_TARGET : is_other ? LABEL_OTHER : LABEL_NONE;
    return is_target || is_other || json_is_null(value);
}

static bool read_probability(const json_t *value, double threshold, enum label *label)
{
    double probability = json_number_value(value);
    *label = probability >= threshold ? LABEL_TARGET : LABEL_OTHER;
    return json_is_number(value) && probability >= 0 && probability <= 1;
}

/* An object with `label` or `probability`, or either of them bare. */
static bool read_answer(const json_t *answer, double threshold, enum label *label)
{
    if (!json_is_object(answer))
        return read_label(answer, label) || read_probability(answer, threshold, label);
    const json_t *label_value = json_object_get(answer, "label"), *probability = json_object_get(answer, "probability");
    if ((!label_value || json_is_null(label_value)) && probability && !json_is_null(probability))
        return read_probability(probability, threshold, label);
    return read_label(label_value ? label_value : probability, label);
}

static void parse_response(const void *self, const struct request *request, const struct response *response,
                           struct judge_result *result, struct fetch_outcome *outcome)
{
    /* These would recur for every node, which would be fetched and left without a label. */
    bool is_unauthorized = response->status == 401 || response->status == 403;
    if (is_unauthorized && request->secret.name) {
        fetch_outcome_fail(outcome, FETCH_DENIED, "the webhook judge answered HTTP %d; %s the secret \"%s\"",
                           response->status, response->has_secret ? "correct" : "set", request->secret.name);
        return;
    }
    if (is_unauthorized || response->status == 404 || response->status == 405) {
        fetch_outcome_fail(outcome, FETCH_DENIED, "the webhook judge answered HTTP %d; check judge.url%s",
                           response->status, is_unauthorized ? " and judge.secret_header" : "");
        return;
    }
    if (!fetch_outcome_accept_status(outcome, request, response, &result->request))
        return;
    g_autoptr(json_t) answer = json_loadb(response->body->str, response->body->len, JSON_DECODE_ANY, nullptr);
    if (read_answer(answer, ((const struct webhook *)self)->threshold, &result->label))
        return;
    g_autofree char *quoted = text_to_single_line(response->body->str, QUOTE_MAX_BYTES);
    fetch_outcome_fail(
        outcome, FETCH_UNREADABLE,
        "the webhook must answer {\"label\": \"target\", \"other\" or null} or {\"probability\": 0 to 1}, "
        "not: %s",
        quoted);
}

const struct judge_ops judge_webhook = {.name = "webhook",
                                        .sends_requests = true,
                                        .open = open_webhook,
                                        .close = close_webhook,
                                        .decide = request_label,
                                        .parse = parse_response};
