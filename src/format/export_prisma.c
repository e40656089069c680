#include "format/export_prisma.h"

#include "base/text.h"
#include "format/csv.h"

#define REASONS_TEMPLATE "Reason1, xxx; Reason2, xxx; Reason3, xxx"

/* The package finds a row by `data` or `box`, and prints `text` in the diagram. */
static const struct {
    const char *data, *node, *box, *text, *default_value;
} csv_rows[] = {
    {"NA", "node4", "prevstud", "Previous studies", "0"},
    {"previous_studies", "node5", "box1", "Studies included in previous version of review"},
    {"previous_reports", "NA", "box1", "Reports of studies included in previous version of review", "0"},
    {"NA", "node6", "newstud", "Identification of new studies via databases and registers", "0"},
    {"database_results", "node7", "box2", "Databases"},
    {"database_specific_results", "NA", "box2", "Specific Databases"},
    {"register_results", "NA", "box2", "Registers", "0"},
    {"register_specific_results", "NA", "box2", "Specific Registers", "Registers, 0"},
    {"NA", "node16", "othstud", "Identification of new studies via other methods", "0"},
    {"website_results", "node17", "box11", "Websites", "0"},
    {"organisation_results", "", "box11", "Organisations", "0"},
    {"citations_results", "NA", "box11", "Citation searching"},
    {"duplicates", "node8", "box3", "Duplicate records"},
    {"excluded_automatic", "NA", "box3", "Records marked as ineligible by automation tools"},
    {"excluded_other", "NA", "box3", "Records removed for other reasons"},
    {"records_screened", "node9", "box4", "Records screened"},
    {"records_excluded", "node10", "box5", "Records excluded"},
    {"dbr_sought_reports", "node11", "box6", "Reports sought for retrieval"},
    {"dbr_notretrieved_reports", "node12", "box7", "Reports not retrieved", "NA"},
    {"other_sought_reports", "node18", "box12", "Reports sought for retrieval"},
    {"other_notretrieved_reports", "node19", "box13", "Reports not retrieved", "NA"},
    {"dbr_assessed", "node13", "box8", "Reports assessed for eligibility", "NA"},
    {"dbr_excluded", "node14", "box9", "Reports excluded", REASONS_TEMPLATE},
    {"other_assessed", "node20", "box14", "Reports assessed for eligibility", "NA"},
    {"other_excluded", "node21", "box15", "Reports excluded", REASONS_TEMPLATE},
    {"new_studies", "node15", "box10", "New studies included in review", "NA"},
    {"new_reports", "NA", "box10", "Reports of new included studies", "NA"},
    {"total_studies", "node22", "box16", "Total studies included in review", "NA"},
    {"total_reports", "NA", "box16", "Reports of total included studies", "NA"},
    {"identification", "node1", "identification", "Identification", "0"},
    {"screening", "node2", "screening", "Screening", "0"},
    {"included", "node3", "included", "Included", "0"},
    {"total_studies_ma", "node23", "box17", "Total studies included in meta-analysis", "NA"},
    {"total_reports_ma", "NA", "box17", "Reports of total included studies in meta-analysis", "NA"},
};

constexpr size_t NAME_MAX_BYTES = 200;

/* "Name, 12; Other name, 3". The separators cannot be escaped, so they are removed from the names. */
static json_t *join_origins(const json_t *origins)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    size_t index;
    const json_t *origin;
    json_array_foreach (origins, index, origin) {
        g_autofree char *name = text_to_single_line(json_get_string(origin, "name"), NAME_MAX_BYTES);
        g_string_append_printf(text, "%s%s, %lld", index ? "; " : "", g_strdelimit(name, ",;", ' '),
                               flow_get_count(origin, "count"));
    }
    return json_string(text->len ? text->str : "Databases, 0");
}

/* The table has no row for unread or undecided records, so they count as removed for other reasons. */
static json_t *map_counts_to_rows(const json_t *flow)
{
    const json_t *databases = json_object_get(flow, "databases"), *citations = json_object_get(flow, "citations");
    json_int_t removed_count = 0, excluded_count = flow_get_count(databases, "excluded");
    for (auto box = STRING_LIST("already_screened", "unavailable", "unread", "undecided"); *box; box++)
        removed_count += flow_get_count(databases, *box);
    return json_pack("{sI sI so sI sI sI sI sI sI sI sI}", "previous_studies",
                     flow_get_count(flow, "previously_included"), "database_results",
                     flow_get_count(databases, "identified"), "database_specific_results",
                     join_origins(json_object_get(databases, "origins")), "citations_results",
                     flow_get_count(citations, "identified"), "duplicates", flow_get_count(databases, "duplicates"),
                     "excluded_automatic", flow_get_count(databases, "excluded_by_judge"), "excluded_other",
                     removed_count, "records_screened", excluded_count + flow_get_count(databases, "included"),
                     "records_excluded", excluded_count, "dbr_sought_reports", flow_get_count(databases, "included"),
                     "other_sought_reports", flow_get_count(citations, "included"));
}

void export_prisma_csv(const json_t *flow, FILE *out)
{
    constexpr size_t COLUMN_COUNT = 8;
    g_autoptr(json_t) values = map_counts_to_rows(flow);
    csv_write_row(out, STRING_LIST("data", "node", "box", "description", "boxtext", "tooltips", "url", "n"),
                  COLUMN_COUNT);
    for (auto row = csv_rows; row < csv_rows + G_N_ELEMENTS(csv_rows); row++) {
        g_autofree char *value = json_scalar_to_text(json_object_get(values, row->data));
        const char *tooltip = g_str_has_prefix(row->node, "node") ? row->text : "NA";
        csv_write_row(out,
                      STRING_LIST(row->data, row->node, row->box, row->text, row->text, tooltip, "NA",
                                  value ? value : row->default_value),
                      COLUMN_COUNT);
    }
}

/* The diagram is a grid. Each of the two methods has a column of stages, and one of the records that leave them. */
enum diagram_row : uint8_t { ROW_IDENTIFIED, ROW_SCREENED, ROW_SOUGHT, ROW_ASSESSED, ROW_INCLUDED, ROW_COUNT };
constexpr int MAX_COLUMNS = 4;
constexpr int BOX_WIDTH = 270;
constexpr int BAND_WIDTH = 30;
constexpr int GAP = 32;
constexpr int PADDING = 10;
constexpr int LINE_HEIGHT = 16;
constexpr int LINE_CHARACTERS = 40;
constexpr unsigned MIN_PHASE_LINES = 5; /* leaves space for the rotated name of a phase */
#define BLANK_COUNT " (n = \u00a0\u00a0\u00a0\u00a0\u00a0\u00a0)"

struct diagram {
    GPtrArray *lines[ROW_COUNT][MAX_COLUMNS]; /* nullptr where there is no box */
    int row_tops[ROW_COUNT + 1];
    FILE *out;
};

/* Wraps `text` at spaces, and within a word that is longer than a line. */
static void add_text(GPtrArray **lines, const char *text)
{
    if (!*lines)
        *lines = g_ptr_array_new_with_free_func(g_free);
    while (*text) {
        const char *end = text, *last_space = nullptr;
        for (int width = 0; *end && width < LINE_CHARACTERS; end = g_utf8_next_char(end)) {
            width += 1 + g_unichar_iswide(g_utf8_get_char(end));
            /* A count such as "(n = 12)" stays on one line. */
            if (*end == ' ' && end[1] != '=' && (end == text || end[-1] != '='))
                last_space = end;
        }
        end = *end && last_space && last_space > text ? last_space : end;
        g_ptr_array_add(*lines, g_markup_escape_text(text, end - text));
        text = end + (*end == ' ');
    }
}

static void add_count(GPtrArray **lines, const char *name, long long count)
{
    g_autofree char *line = text_to_single_line(name, NAME_MAX_BYTES);
    g_autofree char *text = g_strdup_printf("%s (n = %lld)", line, count);
    add_text(lines, text);
}

static void add_nonzero_count(GPtrArray **lines, const char *name, long long count)
{
    if (count)
        add_count(lines, name, count);
}

static void add_named_counts(GPtrArray **lines, const json_t *counts)
{
    size_t index;
    const json_t *item;
    json_array_foreach (counts, index, item) {
        g_autofree char *name = g_strconcat("• ", json_get_string(item, "name"), nullptr);
        add_count(lines, name, flow_get_count(item, "count"));
    }
}

static void fill_method(struct diagram *diagram, int index, const char *origin_text, const json_t *column)
{
    add_count(&diagram->lines[ROW_IDENTIFIED][index], origin_text, flow_get_count(column, "identified"));
    add_named_counts(&diagram->lines[ROW_IDENTIFIED][index], json_object_get(column, "origins"));
    GPtrArray **removed = &diagram->lines[ROW_IDENTIFIED][index + 1];
    add_text(removed, "Records removed before screening:");
    add_count(removed, "Duplicate records", flow_get_count(column, "duplicates"));
    add_nonzero_count(removed, "Screened earlier", flow_get_count(column, "already_screened"));
    add_nonzero_count(removed, "Not available", flow_get_count(column, "unavailable"));
    add_nonzero_count(removed, "Marked as ineligible by automation tools", flow_get_count(column, "excluded_by_judge"));
    add_nonzero_count(removed, "Left unread", flow_get_count(column, "unread"));

    add_count(&diagram->lines[ROW_SCREENED][index], "Records screened", flow_count_screened(column));
    GPtrArray **excluded = &diagram->lines[ROW_SCREENED][index + 1];
    add_count(excluded, "Records excluded", flow_get_count(column, "excluded"));
    add_named_counts(excluded, json_object_get(column, "reasons"));
    add_nonzero_count(excluded, "Awaiting a final decision", flow_get_count(column, "undecided"));

    add_count(&diagram->lines[ROW_SOUGHT][index], "Reports sought for retrieval", flow_get_count(column, "included"));
    add_nonzero_count(&diagram->lines[ROW_SOUGHT][index], "• Selected by automation tools",
                      flow_get_count(column, "included_by_judge"));
    add_text(&diagram->lines[ROW_SOUGHT][index + 1], "Reports not retrieved" BLANK_COUNT);
    add_text(&diagram->lines[ROW_ASSESSED][index], "Reports assessed for eligibility" BLANK_COUNT);
    add_text(&diagram->lines[ROW_ASSESSED][index + 1], "Reports excluded, by reason" BLANK_COUNT);
}

static int get_column_left(int column)
{
    return PADDING + BAND_WIDTH + GAP / 2 + column * (BOX_WIDTH + GAP);
}

static int get_row_height(const struct diagram *diagram, int row)
{
    return diagram->row_tops[row + 1] - diagram->row_tops[row] - GAP;
}

static void draw_arrow(FILE *out, int x, int y, const char *moves)
{
    fprintf(out, "<path d='M%d %d%s' fill='none' stroke='black' marker-end='url(#arrow)'/>\n", x, y, moves);
}

static void draw_box(const struct diagram *diagram, int row, int column)
{
    const GPtrArray *lines = diagram->lines[row][column];
    int left = get_column_left(column), top = diagram->row_tops[row], height = get_row_height(diagram, row);
    fprintf(diagram->out, "<rect x='%d' y='%d' width='%d' height='%d' fill='white' stroke='black'/>\n", left, top,
            BOX_WIDTH, height);
    for (unsigned i = 0; i < lines->len; i++)
        fprintf(diagram->out, "<text x='%d' y='%d'>%s</text>\n", left + PADDING,
                top + PADDING + (int)(i + 1) * LINE_HEIGHT - 4, (const char *)lines->pdata[i]);
    if (column % 2 || row == ROW_INCLUDED)
        return;
    g_autofree char *right = g_strdup_printf("h%d", GAP);
    draw_arrow(diagram->out, left + BOX_WIDTH, top + height / 2, right);
    /* Both methods end in the one box of included studies. */
    g_autofree char *down =
        column && row == ROW_ASSESSED
            ? g_strdup_printf("v%dH%d", GAP + get_row_height(diagram, ROW_INCLUDED) / 2, get_column_left(0) + BOX_WIDTH)
            : g_strdup_printf("v%d", GAP);
    draw_arrow(diagram->out, left + BOX_WIDTH / 2, top + height, down);
}

static void draw_band(FILE *out, int x, int y, int width, int height, const char *color, const char *text)
{
    fprintf(out,
            "<rect x='%d' y='%d' width='%d' height='%d' rx='8' fill='%s'/>\n"
            "<text transform='translate(%d %d) rotate(%d)' dy='4' text-anchor='middle' font-weight='bold'>%s</text>\n",
            x, y, width, height, color, x + width / 2, y + height / 2, width == BAND_WIDTH ? -90 : 0, text);
}

static void draw_phase(const struct diagram *diagram, int first_row, int last_row, const char *name)
{
    int top = diagram->row_tops[first_row];
    draw_band(diagram->out, PADDING, top, BAND_WIDTH, diagram->row_tops[last_row + 1] - GAP - top, "#a9c9ed", name);
}

void export_prisma_svg(const json_t *flow, FILE *out)
{
    const json_t *citations = json_object_get(flow, "citations"), *seeds = json_object_get(flow, "seeds");
    int column_count = flow_get_count(citations, "identified") ? MAX_COLUMNS : MAX_COLUMNS / 2;
    struct diagram diagram = {.row_tops = {PADDING + BAND_WIDTH + GAP / 2}, .out = out};
    fill_method(&diagram, 0, "Records identified from databases", json_object_get(flow, "databases"));
    if (column_count == MAX_COLUMNS)
        fill_method(&diagram, 2, "Records identified by citation searching", citations);
    add_text(&diagram.lines[ROW_INCLUDED][0], "Studies included in review" BLANK_COUNT);
    add_text(&diagram.lines[ROW_INCLUDED][0], "Reports of included studies" BLANK_COUNT);
    add_nonzero_count(&diagram.lines[ROW_INCLUDED][0], "Seed papers judged relevant, not counted above",
                      flow_get_count(seeds, "included"));
    add_nonzero_count(&diagram.lines[ROW_INCLUDED][0], "Records kept in the previous version of the review",
                      flow_get_count(flow, "previously_included"));
    for (int row = 0; row < ROW_COUNT; row++) {
        unsigned line_count = row == ROW_IDENTIFIED || row == ROW_INCLUDED ? MIN_PHASE_LINES : 0;
        for (int column = 0; column < column_count; column++)
            line_count = MAX(line_count, diagram.lines[row][column] ? diagram.lines[row][column]->len : 0);
        diagram.row_tops[row + 1] = diagram.row_tops[row] + (int)line_count * LINE_HEIGHT + 2 * PADDING + GAP;
    }

    int width = get_column_left(column_count) - GAP + PADDING, height = diagram.row_tops[ROW_COUNT] - GAP + PADDING;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' role='img'"
            " font-family='Arial, Helvetica, sans-serif' font-size='12'>\n<title>PRISMA 2020 flow diagram</title>\n"
            "<marker id='arrow' markerWidth='8' markerHeight='8' refX='8' refY='4' orient='auto'>"
            "<path d='M0 0L8 4L0 8z'/></marker>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, width, height);
    for (int column = 0; column < column_count; column += 2)
        draw_band(out, get_column_left(column), PADDING, 2 * BOX_WIDTH + GAP, BAND_WIDTH,
                  column ? "#dcdcdc" : "#ffc000",
                  column ? "Identification of studies via other methods" : "Identification of studies via databases");
    draw_phase(&diagram, ROW_IDENTIFIED, ROW_IDENTIFIED, "Identification");
    draw_phase(&diagram, ROW_SCREENED, ROW_ASSESSED, "Screening");
    draw_phase(&diagram, ROW_INCLUDED, ROW_INCLUDED, "Included");
    for (int row = 0; row < ROW_COUNT; row++) {
        for (int column = 0; column < column_count; column++) {
            if (diagram.lines[row][column]) {
                draw_box(&diagram, row, column);
                g_ptr_array_unref(diagram.lines[row][column]);
            }
        }
    }
    fputs("</svg>\n", out);
}
