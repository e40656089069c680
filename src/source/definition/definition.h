/* A definition, validated and compiled; it never changes afterwards. docs/definitions.md describes the language. */
#pragma once

#include "source/definition/expressions.h"
#include "source/definition/keys.h"

constexpr int DEFINITION_MAX_BYTES = 65536;
constexpr int DEFINITION_MAX_SECTIONS = 64;
constexpr int64_t DEFAULT_SEARCH_PAGE_SIZE = 100;

/* A host. The first is described in [source], and others in [service LABEL]. */
struct service_definition {
    const char *label; /* nullptr for the first */
    const json_t *section;
    struct expression_set *address;    /* url, bucket, token_url, token_parameters */
    struct expression_set *is_own_url; /* own: whether an overriding :url still belongs to the service */
    bool has_variable_url;             /* its URL depends on options */
    enum auth_scheme auth_scheme;
};

enum operation_role : uint8_t { ROLE_NODE, ROLE_OUT, ROLE_IN, ROLE_SEARCH, ROLE_MORE };

/* One kind of request, and how to parse its response. */
struct operation {
    const char *name; /* of its section */
    enum operation_role role;
    unsigned service_index;
    json_t *settings; /* its own entries, over those of its service and of [record] */
    struct expression_set *stages[STAGE_COUNT];
    int64_t batch_size, min_batch_size, credits, page_size;
    bool has_complete_records, matches_by_position, provides_previews, is_id_only, allows_empty_pages;
    bool returns_references;      /* the response is a reference file instead of JSON */
    struct rate_limit rate_limit; /* without a bucket */
};

struct definition {
    const char *name, *kind;
    json_t *document;
    const json_t *source_section;
    json_t *options; /* as GET /sources lists them */
    GStrv variable_names;
    struct sandbox *sandbox;
    struct expression_set *id_normalizer; /* pasted */
    struct expression_set *error_reader;  /* error: the message of a response that is an error object */
    struct service_definition services[DEFINITION_MAX_SECTIONS];
    struct operation operations[DEFINITION_MAX_SECTIONS];
    unsigned service_count, operation_count;
    bool expands_targets_only, needs_contact;
};

[[nodiscard]] struct definition *definition_new(const char *text, GError **error);
void definition_free(struct definition *definition);

typedef struct definition Definition;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definition, definition_free)

/* The first operation with `role`, or nullptr. */
const struct operation *definition_find_role(const struct definition *definition, enum operation_role role);
/* The operation that built `request`, or nullptr. */
const struct operation *definition_find_operation(const struct definition *definition, const struct request *request);

/* The largest batch of any [node] section. */
uint32_t definition_get_node_batch_size(const struct definition *definition);

/* The name under which the operator sets the service's secret, or nullptr; the caller frees it. `address` holds the
 * values of `service->address`. Unless the definition is trusted and its URL is constant, the name includes the origin,
 * so that no session can send one host's secret to another. */
char *service_get_secret_name(const struct service_definition *service, const json_t *address, bool is_trusted);

static inline bool operation_is_list(const struct operation *operation)
{
    return operation->role == ROLE_OUT || operation->role == ROLE_IN;
}

static inline int64_t operation_get_search_page_size(const struct operation *search)
{
    return search->page_size ? search->page_size : DEFAULT_SEARCH_PAGE_SIZE;
}
