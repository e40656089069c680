#include "judge/judge.h"

extern const struct judge_ops judge_field, judge_regex, judge_human, judge_webhook, judge_model, judge_llm;

static const struct judge_ops *const judges[] = {&judge_field,   &judge_regex, &judge_human,
                                                 &judge_webhook, &judge_model, &judge_llm};

const struct judge_ops *judge_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(judges) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(judges); i++) {
        if (g_str_equal(judges[i]->name, name))
            return judges[i];
        names[i] = judges[i]->name;
    }
    error_set_unknown(error, "judge type", name, names);
    return nullptr;
}
