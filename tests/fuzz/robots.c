/* The first line is a path, and the rest a robots.txt file. */
#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "source/website/robots.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    size_t length = line_end ? (size_t)(line_end - data) : 0;
    g_autofree char *path = g_strndup((const char *)data, length);
    struct robots *robots = robots_parse((const char *)data + length, size - length, "spoor");
    robots_is_allowed(robots, path);
    g_assert(robots_is_allowed(robots, "/robots.txt"));
    g_assert(robots_get_delay_ms(robots) >= 0 && robots_get_delay_ms(robots) <= ROBOTS_MAX_DELAY_MS);
    robots_free(robots);
    return 0;
}
