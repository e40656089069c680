#include "http/policy.h"

#include <arpa/inet.h>
#include <string.h>

/* IPv4 is stored as IPv4-mapped IPv6. */
struct address_range {
    uint8_t bytes[16];
    int prefix_length, port; /* port 0: any */
};

struct policy {
    GArray *special_purpose, *allowed;
};

/* From IANA's registries of special-purpose addresses. IPv6 outside 2000::/3 is refused as a whole. */
static const char *const special_ranges[] = {
    "0.0.0.0/8",      "10.0.0.0/8",   "100.64.0.0/10",  "127.0.0.0/8",    "169.254.0.0/16", "172.16.0.0/12",
    "192.0.0.0/24",   "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",  "198.51.100.0/24",
    "203.0.113.0/24", "224.0.0.0/3",  "2001::/23",      "2001:db8::/32",  "2002::/16",      "3fff::/20",
};
static const struct address_range ipv4_mapped = {{[10] = 0xff, 0xff}, 96}, nat64 = {{0, 0x64, 0xff, 0x9b}, 96},
                                  global_unicast = {{0x20}, 3};

static bool parse_address(const char *text, struct address_range *range)
{
    *range = ipv4_mapped;
    range->prefix_length = 128;
    return inet_pton(AF_INET, text, range->bytes + 12) == 1 || inet_pton(AF_INET6, text, range->bytes) == 1;
}

static bool parse_rule(const char *rule, struct address_range *range)
{
    const char *pattern =
        "^(?|([0-9.]+)|\\[([0-9a-f:.]+)\\]|([0-9a-f:.]+(?=/|$)))(?:/([0-9]{1,3}))?(?::([0-9]{1,5}))?$";
    g_auto(GStrv) parts = g_regex_split_simple(pattern, rule, G_REGEX_CASELESS, 0);
    unsigned count = g_strv_length(parts);
    if (count < 3 || !parse_address(parts[1], range))
        return false;
    if (count > 3 && *parts[2])
        range->prefix_length =
            (int)g_ascii_strtoll(parts[2], nullptr, 10) + (strchr(parts[1], ':') ? 0 : ipv4_mapped.prefix_length);
    if (count > 4)
        range->port = (int)g_ascii_strtoll(parts[3], nullptr, 10);
    return range->prefix_length <= 128 && range->port <= 65535 && (count <= 4 || range->port);
}

static bool contains_address(const struct address_range *range, const struct address_range *address)
{
    int byte_count = range->prefix_length / 8, bit_count = range->prefix_length % 8;
    return memcmp(range->bytes, address->bytes, byte_count) == 0 &&
           (!bit_count || (range->bytes[byte_count] ^ address->bytes[byte_count]) >> (8 - bit_count) == 0) &&
           (!range->port || range->port == address->port);
}

static bool any_contains_address(const GArray *ranges, const struct address_range *address)
{
    for (unsigned i = 0; i < ranges->len; i++)
        if (contains_address(&g_array_index(ranges, struct address_range, i), address))
            return true;
    return false;
}

struct policy *policy_new(void)
{
    struct policy *policy = g_new(struct policy, 1);
    policy->allowed = g_array_new(FALSE, FALSE, sizeof(struct address_range));
    policy->special_purpose = g_array_new(FALSE, FALSE, sizeof(struct address_range));
    g_array_set_size(policy->special_purpose, G_N_ELEMENTS(special_ranges));
    for (size_t i = 0; i < G_N_ELEMENTS(special_ranges); i++)
        parse_rule(special_ranges[i], &g_array_index(policy->special_purpose, struct address_range, i));
    return policy;
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    g_array_unref(policy->special_purpose);
    g_array_unref(policy->allowed);
    g_free(policy);
}

bool policy_allow(struct policy *policy, const char *rule, GError **error)
{
    struct address_range range;
    if (!parse_rule(rule, &range))
        return error_set(
            error, ERROR_INVALID,
            "\"%s\" is not a numeric ADDRESS[/BITS][:PORT], such as 127.0.0.1:9000, 10.0.0.0/8 or [::1]:80", rule);
    g_array_append_val(policy->allowed, range);
    return true;
}

bool policy_permits(const struct policy *policy, const char *address, int port)
{
    struct address_range parsed;
    if (!parse_address(address, &parsed))
        return false;
    parsed.port = port;
    if (contains_address(&nat64, &parsed)) /* its last four bytes are an IPv4 address */
        memcpy(parsed.bytes, ipv4_mapped.bytes, ipv4_mapped.prefix_length / 8);
    return any_contains_address(policy->allowed, &parsed) ||
           ((contains_address(&ipv4_mapped, &parsed) || contains_address(&global_unicast, &parsed)) &&
            !any_contains_address(policy->special_purpose, &parsed));
}

bool address_is_loopback(const char *text)
{
    static const struct address_range ipv4 = {{[10] = 0xff, 0xff, 127}, 104}, ipv6 = {{[15] = 1}, 128};
    struct address_range address;
    return parse_address(text, &address) && (contains_address(&ipv4, &address) || contains_address(&ipv6, &address));
}
