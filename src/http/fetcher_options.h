#pragma once

#include "http/policy.h"

/* Read for each request. What it points to outlives the fetcher, or is replaced on the loop thread. */
struct fetcher_options {
    const struct policy *policy;
    const char *proxy; /* or nullptr; the proxy must then enforce the address policy for host names */
    void *owner;       /* passed to the two optional callbacks, which any thread may call */
    /* Both return a copy, or nullptr. */
    char *(*contact)(void *owner);
    char *(*secret)(void *owner, const char *name);
};

/* The value of the secret `name`, which may be nullptr. The caller frees the result. */
static inline char *fetcher_options_get_secret(const struct fetcher_options *options, const char *name)
{
    return name && options->secret ? options->secret(options->owner, name) : nullptr;
}
