/* What the daemon supplies to a source that is being opened: the contact address, definitions and uploaded graphs. */
#pragma once

#include "service/settings.h"
#include "source/catalog.h"
#include "source/source.h"
#include "store/graph_cache.h"

struct source_provider {
    struct settings *settings;
    struct catalog *catalog;
    struct graph_cache *graphs;
};

/* The context borrows *contact, which the caller frees after opening the source. */
struct source_context source_provider_get_context(struct source_provider *provider, char **contact);
