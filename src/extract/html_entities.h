/* Tables that build-aux/list-entities.py generates. */
#pragma once

#include <stddef.h>

struct html_entity {
    char name[33]; /* without "&"; the legacy ones are listed with and without ";" */
    char text[7];
};

/* Sorted by name. */
extern const struct html_entity html_entities[];
extern const size_t html_entity_count;
/* What &#128; to &#159; stand for: the characters of Windows-1252. */
extern const char html_c1_characters[32][4];
