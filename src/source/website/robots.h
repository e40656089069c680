/* The rules of a robots.txt file for one crawler (RFC 9309), with its Crawl-delay and Sitemap lines. */
#pragma once

#include <stddef.h>

/* The name by which robots.txt and robots tags address this crawler. */
constexpr char ROBOT_NAME[] = "spoor";
constexpr size_t ROBOTS_MAX_BYTES = 512 << 10;
constexpr int ROBOTS_MAX_DELAY_MS = 24 * 60 * 60 * 1000;

struct robots;

/* Accepts any bytes. `agent` is a product token, such as ROBOT_NAME. */
struct robots *robots_parse(const char *bytes, size_t size, const char *agent);
void robots_free(struct robots *robots);

/* `path` includes the query. */
bool robots_is_allowed(const struct robots *robots, const char *path);
/* An upper bound on the bytes that robots_is_allowed compares. */
size_t robots_get_match_cost(const struct robots *robots, size_t path_length);

int robots_get_delay_ms(const struct robots *robots);
/* The URLs as they are written, which may not be UTF-8, ending in nullptr. */
const char *const *robots_get_sitemaps(const struct robots *robots);
