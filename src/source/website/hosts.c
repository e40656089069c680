#include "source/website/hosts.h"

#include <libpsl.h>

#include "graph/idmap.h"
#include "source/website/session.h"
#include "source/website/string_table.h"
#include "source/website/url.h"

constexpr char STATE_SCOPE[] = "scope ";

struct host_table {
    const struct source *source;
    const struct website_options *options;
    psl_ctx_t *public_suffixes;
    struct idmap *scope_keys;         /* the sites or registered domains of the seeds */
    struct string_table *page_counts; /* uint32_t by site */
    uint32_t seen_node_count, seen_step_count;
};

struct host_table *host_table_new(const struct source *source, const struct website_options *options)
{
    struct host_table hosts = {source, options, options->scope == SCOPE_DOMAIN ? psl_latest(nullptr) : nullptr,
                               idmap_new(), string_table_new(sizeof(uint32_t), nullptr)};
    return g_memdup2(&hosts, sizeof hosts);
}

void host_table_free(struct host_table *hosts)
{
    psl_free(hosts->public_suffixes);
    idmap_free(hosts->scope_keys);
    string_table_free(hosts->page_counts);
    g_free(hosts);
}

/* The part of `url` that must equal that of a seed. */
static const char *get_scope_key(const struct host_table *hosts, const char *url, size_t *length)
{
    if (hosts->options->scope == SCOPE_HOST)
        return url_get_site(url, length);
    const char *host = url_get_host(url);
    g_autofree char *name = g_strndup(host, strcspn(host, *host == '[' ? "]" : ":/"));
    bool is_address = *host == '[' || g_hostname_is_ip_address(name);
    const char *domain = is_address ? nullptr : psl_registrable_domain(hosts->public_suffixes, name);
    *length = strlen(domain ? domain : name);
    return host + strlen(name) - *length;
}

void host_table_restore_state(struct host_table *hosts, const char *key, const char *value)
{
    if (!g_str_has_prefix(key, STATE_SCOPE))
        return;
    g_autofree char *url = g_strconcat("http://", value, "/", nullptr);
    size_t length;
    const char *scope_key = get_scope_key(hosts, url, &length);
    idmap_add(hosts->scope_keys, scope_key, length);
}

const char *host_table_check_scope(const struct host_table *hosts, const char *url)
{
    if (hosts->options->scope == SCOPE_ANY)
        return nullptr;
    size_t length;
    const char *key = get_scope_key(hosts, url, &length);
    return idmap_find(hosts->scope_keys, key, length) == IDMAP_NONE ? "it is outside the scope" : nullptr;
}

void host_table_extend_scope(struct host_table *hosts, const char *url, struct parse_result *result)
{
    if (!host_table_check_scope(hosts, url))
        return;
    size_t length;
    const char *key = get_scope_key(hosts, url, &length);
    key = idmap_get_name(hosts->scope_keys, idmap_add(hosts->scope_keys, key, length));
    /* Stored because a seed that redirects loses its original id. */
    website_store_state(result, STATE_SCOPE, key, key);
}

const char *host_table_check_page_limit(const struct host_table *hosts, const char *url)
{
    if (!hosts->options->max_pages_per_host)
        return nullptr;
    size_t length;
    const char *site = url_get_site(url, &length);
    const uint32_t *page_count = string_table_find(hosts->page_counts, site, length);
    bool is_full = page_count && *page_count >= hosts->options->max_pages_per_host;
    return is_full ? "its host has reached max_pages_per_host" : nullptr;
}

static void count_page(struct host_table *hosts, const char *url)
{
    size_t length;
    const char *site = url_get_site(url, &length);
    ++*(uint32_t *)string_table_ensure(hosts->page_counts, site, length);
}

void host_table_update(struct host_table *hosts, struct parse_result *result)
{
    const struct network *network = hosts->source->network;
    const char *url;
    for (; hosts->seen_node_count < network->node_count; hosts->seen_node_count++)
        if (network->nodes[hosts->seen_node_count].seed &&
            (url = website_get_node_url(hosts->source, hosts->seen_node_count)))
            host_table_extend_scope(hosts, url, result);
    for (; hosts->options->max_pages_per_host && hosts->seen_step_count < network->step_count; hosts->seen_step_count++)
        if ((url = website_get_node_url(hosts->source, network->steps[hosts->seen_step_count])))
            count_page(hosts, url);
}
