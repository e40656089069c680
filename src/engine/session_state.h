/* The states of a session. docs/design.md has the diagram. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum session_state : uint8_t { SESSION_RUNNING, SESSION_PAUSED, SESSION_WAITING, SESSION_FINISHED, SESSION_FAILED };

static inline const char *session_state_get_name(enum session_state state)
{
    static const char *const names[] = {"running", "paused", "waiting", "finished", "failed"};
    return names[state];
}

/* An unknown name gives SESSION_RUNNING. */
static inline enum session_state session_state_parse(const char *name)
{
    enum session_state state = SESSION_FAILED;
    while (state > SESSION_RUNNING && g_strcmp0(session_state_get_name(state), name) != 0)
        state--;
    return state;
}
