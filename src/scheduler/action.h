/* One request and the nodes that it is about: the unit that is charged, retried and stored. */
#pragma once

#include "graph/action_kind.h"
#include "graph/network.h"
#include "http/message.h"

/* Ends a source whose follow-ups never do. */
constexpr uint32_t ACTION_CHAIN_MAX = 100'000;

struct action {
    enum action_kind kind;
    uint8_t source; /* its index, or NO_SOURCE for the judge */
    struct request *request;
    node_t *nodes;
    uint32_t node_count;
    uint32_t origin;       /* of a search */
    uint32_t channel;      /* see scheduler.h */
    uint32_t chain_length; /* the responses that led to it */
    bool is_forced;        /* requested by the user, so it is sent while the session is paused */
    bool is_free;          /* it does no I/O and is not charged */
};

static inline const struct request *action_get_request(const struct action *action)
{
    return action->request;
}
