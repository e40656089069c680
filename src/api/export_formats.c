#include "api/export_formats.h"

static const struct export_format *const FORMATS[] = {
    &(const struct export_format){"csv", ".csv", "text/csv; charset=utf-8", export_csv},
    &(const struct export_format){"jsonl", ".jsonl", "application/x-ndjson", export_jsonl},
    &(const struct export_format){"ris", ".ris", "application/x-research-info-systems; charset=utf-8", export_ris},
    &(const struct export_format){"bibtex", ".bib", "application/x-bibtex; charset=utf-8", export_bibtex},
    &(const struct export_format){"graphml", ".graphml", "application/graphml+xml", export_graphml},
    &(const struct export_format){"graph", ".zip", "application/zip", export_graph_archive},
    &(const struct export_format){"markdown", ".zip", "application/zip", export_markdown},
    &export_format_report,
    &export_format_methods,
    &export_format_prisma,
    &export_format_prisma_svg,
    &export_format_warc,
    &export_format_warc_gz,
};

const struct export_format *export_format_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(FORMATS) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        if (!name || g_ascii_strcasecmp(FORMATS[i]->name, name) == 0)
            return FORMATS[i];
        names[i] = FORMATS[i]->name;
    }
    error_set_unknown(error, "format", name, names);
    return nullptr;
}

const struct export_format *export_format_find_by_path(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_str_has_suffix(lower, FORMATS[i]->extension))
            return FORMATS[i];
    return nullptr;
}
