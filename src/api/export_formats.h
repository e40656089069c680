/* The table of export formats. */
#pragma once

#include "api/call.h"
#include "format/export.h"

struct export_format {
    const char *name;
    const char *extension;
    const char *content_type;
    /* Exactly one is set: a writer of the selected nodes, or of other data of call->session. */
    export_writer *write_nodes;
    bool (*write_session)(struct call *call, FILE *out, GError **error);
};

extern const struct export_format export_format_report, export_format_methods, export_format_prisma,
    export_format_prisma_svg, export_format_warc, export_format_warc_gz;

/* A null `name` selects the default format. */
const struct export_format *export_format_find(const char *name, GError **error);
/* The first format with the path's extension, or nullptr. */
const struct export_format *export_format_find_by_path(const char *path);
