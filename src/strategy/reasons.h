/* Phrases that several strategies give for a node's rank. */
#pragma once

#include <jansson.h>

#include "graph/network.h"

/* Appends "linked from 4 targets" and "linked from 1 non-target", where they apply. O(degree). */
void reasons_add_links(const struct network *network, node_t node, json_t *reasons);
