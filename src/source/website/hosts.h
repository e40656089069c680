/* Which hosts are in a session's scope, and how many pages each has supplied. */
#pragma once

#include "source/source.h"
#include "source/website/options.h"

struct host_table;

/* Both arguments outlive the table. */
struct host_table *host_table_new(const struct source *source, const struct website_options *options);
void host_table_free(struct host_table *hosts);
void host_table_restore_state(struct host_table *hosts, const char *key, const char *value);

/* Reads the seeds and fetches that were added to the network since the last call. */
void host_table_update(struct host_table *hosts, struct parse_result *result);
void host_table_extend_scope(struct host_table *hosts, const char *url, struct parse_result *result);

/* Each returns why `url` is excluded, or nullptr. */
const char *host_table_check_scope(const struct host_table *hosts, const char *url);
const char *host_table_check_page_limit(const struct host_table *hosts, const char *url);
