#include "source/definition/description.h"

#include "source/definition/ini.h"
#include "source/definition/options.h"

static json_t *describe_prices(const struct definition *definition)
{
    g_autoptr(json_t) prices = json_object();
    bool has_price = false;
    for (unsigned i = 0; i < definition->operation_count; i++) {
        const struct operation *operation = &definition->operations[i];
        const char *names[] = {operation->batch_size > 1 ? "batch" : "node", "list", "list", "search", "more"};
        if (!json_object_get(prices, names[operation->role]))
            json_object_set_new(prices, names[operation->role], json_integer(operation->credits));
        has_price |= operation->credits > 0;
    }
    return has_price ? g_steal_pointer(&prices) : json_null();
}

static json_t *describe_page_sizes(const struct definition *definition)
{
    const struct operation *search = definition_find_role(definition, ROLE_SEARCH);
    return json_pack("{so?sI}", "search", search ? json_integer(operation_get_search_page_size(search)) : nullptr,
                     "batch", (json_int_t)definition_get_node_batch_size(definition));
}

/* Lists the secrets of the URLs that the default options give. */
static json_t *describe_secrets(const struct definition *definition, bool is_trusted)
{
    json_t *secrets = json_array();
    g_autoptr(json_t) defaults = options_resolve(definition->options, nullptr, nullptr);
    for (unsigned i = 0; i < definition->service_count; i++) {
        const struct service_definition *service = &definition->services[i];
        g_autoptr(json_t) address =
            expression_set_evaluate(service->address, &(struct expression_scope){.options = defaults}, nullptr);
        g_autofree char *name = service_get_secret_name(service, address, is_trusted);
        const char *default_titles[] = {
            [AUTH_KEY] = "API key", [AUTH_BASIC] = "USER:PASSWORD", [AUTH_OAUTH2] = "CLIENT_ID:CLIENT_SECRET"};
        const char *title = ini_get_text(service->section, "secret_title");
        if (name)
            json_array_append_new(secrets, json_pack("{ssss}", "name", name, "title",
                                                     title ? title : default_titles[service->auth_scheme]));
    }
    return secrets;
}

json_t *describe_definition(const struct definition *definition, bool is_trusted)
{
    const json_t *section = definition->source_section;
    const char *title = ini_get_text(section, "title"), *summary = ini_get_text(section, "summary");
    sandbox_begin(definition->sandbox, nullptr);
    return json_pack("{ss ss ss ss ss? ss? so ss sb so so so sb}", "name", definition->name, "title",
                     title ? title : definition->name, "kind", definition->kind, "summary", summary ? summary : "",
                     "ids", ini_get_text(section, "ids"), "example", ini_get_text(section, "example"), "options",
                     json_deep_copy(definition->options), "expand",
                     definition->expands_targets_only ? "targets" : "all", "can_search",
                     definition_find_role(definition, ROLE_SEARCH) != nullptr, "prices", describe_prices(definition),
                     "page_sizes", describe_page_sizes(definition), "secrets", describe_secrets(definition, is_trusted),
                     "needs_contact", definition->needs_contact);
}
