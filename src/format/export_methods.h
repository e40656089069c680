/* A methods paragraph in prose, with the items that PRISMA-S and TARCiS ask for. */
#pragma once

#include "format/export_report.h"

void export_methods(const struct search_report *report, FILE *out);
