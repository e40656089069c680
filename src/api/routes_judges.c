/* Tries a language model's criteria on a few records, outside any session. */
#include "api/call.h"
#include "judge/judge.h"
#include "service/request_driver.h"

constexpr size_t TRIAL_MAX_BYTES = 16 << 20;
/* For the estimate without a trial: an English abstract, and a one-sentence answer. */
constexpr size_t TYPICAL_TEXT_BYTES = 1500;
constexpr int64_t BYTES_PER_TOKEN = 4;
constexpr int64_t TYPICAL_ANSWER_TOKENS = 40;

struct judge_trial {
    struct dispatcher *dispatcher;
    const struct judge_ops *ops;
    void *judge;
    int64_t tokens, answer_count;
};

/* Sends result->request, and replaces the result with what its response says. */
static bool send_request(struct judge_trial *trial, struct judge_result *result, GError **error)
{
    struct request *request = g_steal_pointer(&result->request);
    struct exchange exchange = {.request = request, .client = trial};
    struct fetch_outcome outcome = {};
    fetch_outcome_reset(&outcome);
    send_request_and_wait(trial->dispatcher, &exchange);
    if (fetch_outcome_accept_transport(&outcome, exchange.response))
        trial->ops->parse(trial->judge, request, exchange.response, result, &outcome);
    dispatcher_release(&exchange, &outcome);
    dispatcher_cancel_client(trial->dispatcher, trial);
    trial->tokens += outcome.tokens < 0 ? request->tokens : outcome.tokens;
    trial->answer_count += outcome.tokens > 0;
    bool is_answered = outcome.status == FETCH_OK || error_set(error, ERROR_UPSTREAM, "%s", outcome.reason);
    fetch_outcome_reset(&outcome);
    response_free(exchange.response);
    request_free(request);
    return is_answered;
}

static json_t *judge_record(struct judge_trial *trial, const json_t *item, GError **error)
{
    g_auto(RecordReference) reference = record_reference_read(item);
    g_autoptr(json_t) text = record_reference_get_text(item);
    g_auto(JudgeResult) result = {};
    if (!trial->ops->decide(trial->judge, NO_NODE,
                            &(struct record){reference.id, json_string_value(text), reference.attrs}, &result, error))
        return nullptr;
    if (!result.request)
        result.error_message = g_strdup("the record has no title and no text");
    while (result.request)
        if (!send_request(trial, &result, error))
            return nullptr;
    return json_pack("{ss? so? ss?}", "id", reference.id, "judgment",
                     result.details ? json_loads(result.details, 0, nullptr) : nullptr, "error", result.error_message);
}

static int64_t estimate_tokens(const struct judge_trial *trial)
{
    if (trial->answer_count)
        return trial->tokens / trial->answer_count;
    g_autofree char *text = g_strnfill(TYPICAL_TEXT_BYTES, 'x');
    g_auto(JudgeResult) result = {};
    trial->ops->decide(trial->judge, NO_NODE, &(struct record){.text = text}, &result, nullptr);
    return (int64_t)strlen(result.request->body) / BYTES_PER_TOKEN + TYPICAL_ANSWER_TOKENS;
}

static bool try_judge(struct call *call, GError **error)
{
    json_t *spec = json_object_get(call->body, "judge");
    const json_t *records = json_object_get(call->body, "records");
    settings_complete_judge(call->service->settings, spec);
    g_autofree char *operator_url = settings_get_llm_url(call->service->settings);
    struct judge_context context = {.operator_llm_url = operator_url};
    struct judge_trial trial = {call->service->dispatcher, judge_find(json_get_string(spec, "type"), error)};
    if (!trial.ops || !(trial.judge = trial.ops->open(spec, &context, error)))
        return false;
    g_autoptr(json_t) results = json_array();
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < json_array_size(records); i++)
        is_complete = (!call_is_cancelled(call) || error_set(error, ERROR_CANCELLED, "the trial was cancelled")) &&
                      json_array_append_new(results, judge_record(&trial, json_array_get(records, i), error)) == 0;
    int64_t expected_tokens = estimate_tokens(&trial);
    trial.ops->close(trial.judge);
    return is_complete &&
           call_reply(call, 200,
                      json_pack("{sO sO sO sI sI}", "url", json_object_get(spec, "url"), "model",
                                json_object_get(spec, "model"), "results", results, "tokens", (json_int_t)trial.tokens,
                                "expected_tokens_per_record", (json_int_t)expected_tokens));
}

const struct route judge_routes[] = {
    {"POST", "judges/trial", try_judge, ROUTE_BACKGROUND, TRIAL_MAX_BYTES},
    {},
};
