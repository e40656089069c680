/* A person labels every node. */
#include "judge/judge.h"

static void *open_human(const json_t *spec, const struct judge_context *context, GError **error)
{
    /* It has no state; any pointer says that it opened. */
    return (void *)context;
}

static void close_human(void *self)
{
}

static bool decide(void *self, node_t node, const struct record *record, struct judge_result *judge_result,
                   GError **error)
{
    judge_result->needs_review = true;
    return true;
}

const struct judge_ops judge_human = {
    .name = "human", .is_manual = true, .open = open_human, .close = close_human, .decide = decide};
