/* The PRISMA 2020 flow diagram, from the counts of GET /flow. The boxes about full texts are left for the user. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* The table that the R package PRISMA2020 reads. */
void export_prisma_csv(const json_t *flow, FILE *out);
void export_prisma_svg(const json_t *flow, FILE *out);

static inline long long flow_get_count(const json_t *column, const char *box)
{
    return json_get_integer(column, box, 0);
}

/* The records that a reviewer has read, or that the judge included. */
static inline long long flow_count_screened(const json_t *column)
{
    return flow_get_count(column, "undecided") + flow_get_count(column, "excluded") +
           flow_get_count(column, "included");
}
