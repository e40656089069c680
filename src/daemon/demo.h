/* --demo: a generated network behind a real loopback server, and a session that crawls it. */
#pragma once

#include "service/service.h"

struct demo;

struct demo *demo_start(const char *state_directory, GError **error);
/* Lets the daemon reach the demo's server, and nothing else. */
void demo_add_allow_rule(const struct demo *demo, struct policy *policy);
/* Does nothing if an earlier run has left such a session. */
bool demo_create_session(const struct demo *demo, struct service *service, GError **error);
void demo_stop(struct demo *demo);
