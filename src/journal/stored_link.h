/* The stored form of a link: the other node in four little-endian bytes, then one byte with the new directions in bits
 * 0 and 1 and the region above them. */
#pragma once

#include <glib.h>
#include <string.h>

#include "graph/network.h"

constexpr size_t STORED_LINK_BYTES = 5;
static_assert(DIRECTION_OUT == 1 && DIRECTION_IN == 2 && REGION_CONTENT == 0 && REGION_NAVIGATION == 4,
              "these values are part of the database format");

struct stored_link {
    node_t node;
    unsigned directions; /* 0 if only the region is new */
    enum link_region region;
};

static inline void stored_link_append(GByteArray *bytes, struct stored_link link)
{
    uint8_t packed[STORED_LINK_BYTES];
    memcpy(packed, &(uint32_t){GUINT32_TO_LE(link.node)}, sizeof(uint32_t));
    packed[4] = link.directions | link.region << 2;
    g_byte_array_append(bytes, packed, sizeof packed);
}

static inline struct stored_link stored_link_read(const void *bytes, size_t index)
{
    const uint8_t *packed = (const uint8_t *)bytes + index * STORED_LINK_BYTES;
    uint32_t node;
    memcpy(&node, packed, sizeof node);
    return (struct stored_link){GUINT32_FROM_LE(node), packed[4] & DIRECTION_BOTH, packed[4] >> 2};
}
