#include "judge/llm_answer.h"

#include <math.h>

#include "base/text.h"

constexpr size_t REASON_MAX_BYTES = 1000;
constexpr size_t EXCERPT_BYTES = 150;
constexpr size_t MODEL_MAX_BYTES = 200;

enum answer : uint8_t { ANSWER_TARGET, ANSWER_OTHER, ANSWER_UNSURE, ANSWER_COUNT };
static const char *const ANSWER_NAMES[] = {"target", "other", "unsure", nullptr};

/* The label comes first, so that its probability does not depend on a reason that is already written. */
json_t *llm_answer_make_format(void)
{
    json_t *properties = json_pack("{s{ss so} s{ss}}", "label", "type", "string", "enum",
                                   json_new_strings(ANSWER_NAMES), "reason", "type", "string");
    json_t *schema = json_pack("{ss so s[ss] sb}", "type", "object", "properties", properties, "required", "label",
                               "reason", "additionalProperties", false);
    return json_pack("{ss s{ss sb so}}", "type", "json_schema", "json_schema", "name", "decision", "strict", true,
                     "schema", schema);
}

/* The share of "target" among the alternatives to a token whose label starts at byte `offset`. */
static double get_target_share(const json_t *token, size_t offset)
{
    double masses[ANSWER_COUNT] = {};
    size_t index;
    const json_t *alternative;
    json_array_foreach (json_object_get(token, "top_logprobs"), index, alternative) {
        const char *text = json_get_string(alternative, "token");
        if (!text || strlen(text) <= offset || strncmp(text, json_get_string(token, "token"), offset) != 0)
            continue;
        for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
            if (strncmp(text + offset, ANSWER_NAMES[answer],
                        MIN(strlen(text + offset), strlen(ANSWER_NAMES[answer]))) == 0)
                masses[answer] += exp(json_get_number(alternative, "logprob", -INFINITY));
    }
    double total = masses[ANSWER_TARGET] + masses[ANSWER_OTHER] + masses[ANSWER_UNSURE];
    return total > 0 ? masses[ANSWER_TARGET] / total : NAN;
}

/* Returns NAN if the server gave no usable log probabilities. Reasoning tokens may precede the answer. */
static double read_probability(const json_t *tokens)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    size_t index;
    const json_t *token;
    json_array_foreach (tokens, index, token) {
        if (!json_get_string(token, "token"))
            return NAN;
        g_string_append(text, json_get_string(token, "token"));
    }
    const char *key = g_strrstr(text->str, "\"label\""),
               *quote = key ? strchr(key + strlen("\"label\""), '"') : nullptr;
    size_t offset = quote ? (size_t)(quote + 1 - text->str) : SIZE_MAX;
    json_array_foreach (tokens, index, token) {
        size_t length = strlen(json_get_string(token, "token"));
        if (offset < length)
            return get_target_share(token, offset);
        offset -= length;
    }
    return NAN;
}

/* A server that does not enforce the schema may leave a Markdown code fence around the object. */
static json_t *parse_content(const char *content)
{
    content += strspn(content, " \r\n");
    bool is_fenced = g_str_has_prefix(content, "```");
    return json_loads(is_fenced ? strchrnul(content, '\n') : content,
                      JSON_REJECT_DUPLICATES | (is_fenced ? JSON_DISABLE_EOF_CHECK : 0), nullptr);
}

static char *describe_invalid_answer(const json_t *choice, const char *content)
{
    const char *refusal = json_get_string(json_object_get(choice, "message"), "refusal");
    const char *finish_reason = json_get_string(choice, "finish_reason");
    g_autofree char *excerpt = text_to_single_line(refusal && *refusal ? refusal : content, EXCERPT_BYTES);
    if ((refusal && *refusal) || g_strcmp0(finish_reason, "content_filter") == 0)
        return g_strconcat("the model refused to answer: ", excerpt, nullptr);
    if (g_strcmp0(finish_reason, "length") == 0)
        return g_strdup("the model's answer was truncated; raise judge.max_output_tokens");
    return g_strconcat("the model's answer is not an object with a label and a reason: ", excerpt, nullptr);
}

void llm_answer_read(const json_t *completion, const json_t *details, struct judge_result *result)
{
    const json_t *choice = json_array_get(json_object_get(completion, "choices"), 0);
    const char *content = json_get_string(json_object_get(choice, "message"), "content");
    g_autoptr(json_t) object = content ? parse_content(content) : nullptr;
    enum answer answer = json_get_choice(object, "label", ANSWER_NAMES, ANSWER_COUNT);
    if (answer == ANSWER_COUNT || !json_get_string(object, "reason")) {
        result->error_message = describe_invalid_answer(choice, content ? content : "");
        return;
    }
    result->label = answer == ANSWER_TARGET ? LABEL_TARGET : answer == ANSWER_OTHER ? LABEL_OTHER : LABEL_NONE;
    result->needs_review = answer == ANSWER_UNSURE;
    double probability = read_probability(json_object_get(json_object_get(choice, "logprobs"), "content"));
    result->score = isfinite(probability) ? (float)probability : 0;

    /* The server names the exact version of the model. */
    const char *model = json_get_string(json_get_string(completion, "model") ? completion : details, "model");
    g_autofree char *reason = text_to_single_line(json_get_string(object, "reason"), REASON_MAX_BYTES);
    g_autofree char *model_name = text_to_single_line(model, MODEL_MAX_BYTES);
    g_autoptr(json_t) judgment = json_pack("{ss ss so ss}", "answer", ANSWER_NAMES[answer], "reason", reason,
                                           "probability", json_new_rounded(probability), "model", model_name);
    json_object_update_missing(judgment, (json_t *)details);
    result->details = json_to_text(judgment);
}
