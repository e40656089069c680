#include "strategy/strategy.h"

static void *open_external(const struct strategy_context *context, GError **error)
{
    /* It has no state; any pointer but nullptr means success. */
    return fields_check_keys(context->options, "strategy", STRING_LIST("type"), error) ? (void *)context : nullptr;
}

static void close_external(void *self)
{
}

const struct strategy_ops strategy_external = {
    .name = "external",
    .summary = "Selects nothing after the seeds: a script chooses each node through /step.",
    .open = open_external,
    .close = close_external,
};
