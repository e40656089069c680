#include "service/source_provider.h"

/* Here the graph's id is a value in a request, so an unknown one makes that request invalid. */
static struct dataset *find_graph(void *provider, const char *id, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    struct dataset *dataset = graph_cache_load(((struct source_provider *)provider)->graphs, id, &cause);
    if (g_error_matches(cause, SPOOR_ERROR, ERROR_NOT_FOUND))
        error_set(error, ERROR_INVALID, "%s", cause->message);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return dataset;
}

static char *find_definition(void *provider, const char *name, bool *trusted)
{
    return catalog_find(((struct source_provider *)provider)->catalog, name, trusted);
}

struct source_context source_provider_get_context(struct source_provider *provider, char **contact)
{
    *contact = settings_get_contact(provider->settings);
    return (struct source_context){
        .contact = *contact, .owner = provider, .find_graph = find_graph, .find_definition = find_definition};
}
