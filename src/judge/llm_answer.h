/* Reads a language model's answer from the response of an OpenAI-compatible server. */
#pragma once

#include "judge/judge.h"

/* The `response_format` that requests such an answer. */
json_t *llm_answer_make_format(void);

/* Sets the label, the score and the details, or else the error message. `details` has the keys to add to the latter. */
void llm_answer_read(const json_t *completion, const json_t *details, struct judge_result *result);
