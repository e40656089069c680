/* Collects the data of the search report, the PRISMA diagram and the methods paragraph. */
#include "api/export_formats.h"
#include "api/origin_replies.h"
#include "format/export_methods.h"
#include "format/export_prisma.h"
#include "store/selection.h"
#include "store/sessions.h"

static bool write_flow(struct call *call, void (*write)(const json_t *flow, FILE *out), FILE *out, GError **error)
{
    g_autoptr(json_t) flow = capture_flow(call, json_get_integer(call->query, "since_run", 1), nullptr, error);
    if (flow)
        write(flow, out);
    return flow;
}

static bool write_prisma_csv(struct call *call, FILE *out, GError **error)
{
    return write_flow(call, export_prisma_csv, out, error);
}

static bool write_prisma_svg(struct call *call, FILE *out, GError **error)
{
    return write_flow(call, export_prisma_svg, out, error);
}

/* Completes `report`, and writes it. */
static bool write_text(struct call *call, struct search_report report,
                       void (*write)(const struct search_report *report, FILE *out), FILE *out, GError **error)
{
    int64_t session = session_get_id(call->session);
    g_autoptr(json_t) seeds = list_seeds(call, &(int64_t){}, UINT32_MAX, error);
    g_autoptr(json_t) origins = seeds ? capture_yield(call, error) : nullptr;
    g_autoptr(json_t) spec = origins ? store_load_session_spec(call->service->store, session, error) : nullptr;
    g_autoptr(StoreReader) db = spec ? store_acquire_reader(call->service->store, error) : nullptr;
    if (!db)
        return false;
    g_autoptr(json_t) status = session_get_status(call->session), catalog = catalog_describe(call->service->catalog);
    g_autoptr(json_t) strategies = json_array();
    results_add_origin_times(db, session, origins);
    report = (struct search_report){status,
                                    spec,
                                    catalog,
                                    origins,
                                    seeds,
                                    .flow = report.flow,
                                    .agreement = report.agreement,
                                    .reviewer_count = votes_count_reviewers(db, session)};
    if (!store_read_history(db, session, &report, strategies, error))
        return false;
    write(&report, out);
    return true;
}

static bool write_report(struct call *call, FILE *out, GError **error)
{
    return write_text(call, (struct search_report){}, export_report, out, error);
}

static bool write_methods(struct call *call, FILE *out, GError **error)
{
    g_autoptr(json_t) agreement = nullptr, flow = capture_flow(call, 1, &agreement, error);
    return flow &&
           write_text(call, (struct search_report){.flow = flow, .agreement = agreement}, export_methods, out, error);
}

const struct export_format export_format_report = {"report", ".txt", "text/plain; charset=utf-8",
                                                   .write_session = write_report};
const struct export_format export_format_methods = {"methods", ".txt", "text/plain; charset=utf-8",
                                                    .write_session = write_methods};
const struct export_format export_format_prisma = {"prisma", ".csv", "text/csv; charset=utf-8",
                                                   .write_session = write_prisma_csv};
const struct export_format export_format_prisma_svg = {"prisma.svg", ".svg", "image/svg+xml",
                                                       .write_session = write_prisma_svg};
