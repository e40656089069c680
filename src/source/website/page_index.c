#include "source/website/page_index.h"

#include "source/website/session.h"
#include "source/website/string_table.h"
#include "source/website/url.h"

constexpr char STATE_CONTENT[] = "content ";
constexpr uint32_t CANONICAL_MAX_CLAIMS = 3;

struct page_index {
    const struct source *source;
    struct string_table *originals;    /* node_t by content hash */
    struct string_table *claim_counts; /* uint32_t by canonical URL: the other paths that have named it */
};

struct page_index *page_index_new(const struct source *source)
{
    struct page_index index = {source, string_table_new(sizeof(node_t), nullptr),
                               string_table_new(sizeof(uint32_t), nullptr)};
    return g_memdup2(&index, sizeof index);
}

void page_index_free(struct page_index *index)
{
    string_table_free(index->originals);
    string_table_free(index->claim_counts);
    g_free(index);
}

static void set_original(struct page_index *index, const char *content_hash, const char *id)
{
    *(node_t *)string_table_ensure(index->originals, content_hash, strlen(content_hash)) =
        source_find_node(index->source, id);
}

void page_index_restore_state(struct page_index *index, const char *key, const char *value)
{
    if (g_str_has_prefix(key, STATE_CONTENT))
        set_original(index, key + strlen(STATE_CONTENT), value);
}

void page_index_add_original(struct page_index *index, const char *content_hash, const char *subject, const char *id,
                             struct parse_result *result)
{
    set_original(index, content_hash, subject);
    website_store_state(result, STATE_CONTENT, content_hash, id);
}

const char *page_index_find_original(const struct page_index *index, const char *content_hash)
{
    const node_t *original = string_table_find(index->originals, content_hash, strlen(content_hash));
    if (!original || *original == NO_NODE)
        return nullptr;
    const struct network *network = index->source->network;
    node_t node = network_resolve_merges(network, *original);
    return network->nodes[node].state == NODE_FETCHED ? website_get_node_url(index->source, node) : nullptr;
}

static bool is_home_page(const char *id)
{
    const char *path = url_get_path(id);
    return !path[1] || path[1] == '?' || (g_str_has_prefix(path, "/index.") && !strpbrk(path + 1, "/?"));
}

/* Broken templates name one canonical URL, often the home page, on every page. Accepting it would merge the site. */
bool page_index_accept_canonical(struct page_index *index, const char *id, const char *canonical_id)
{
    if (is_home_page(canonical_id) && !is_home_page(id))
        return false;
    if (!strcmp(url_get_path(id), url_get_path(canonical_id)))
        return true;
    uint32_t *claim_count = string_table_ensure(index->claim_counts, canonical_id, strlen(canonical_id));
    return ++*claim_count <= CANONICAL_MAX_CLAIMS;
}
