/* Which addresses may be connected to: public ones, and those that the operator allowed. */
#pragma once

#include "base/error.h"

struct policy;

struct policy *policy_new(void);
void policy_free(struct policy *policy);

/* ADDRESS[/BITS][:PORT]; with a port, an IPv6 address goes in brackets: [::1]:80 or [fd00::]/8:80. */
bool policy_allow(struct policy *policy, const char *rule, GError **error);

/* `address` is numeric, IPv4 or IPv6. Anything else is refused. */
bool policy_permits(const struct policy *policy, const char *address, int port);
bool address_is_loopback(const char *text);
