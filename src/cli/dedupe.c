#include "base/array.h"
#include "cli/command.h"
#include "cli/request_files.h"
#include "dedupe/duplicate_index.h"
#include "format/csv.h"

struct input_record {
    const char *path, *id, *title;
    uint32_t cluster;  /* numbered from 1, in order of first occurrence */
    uint32_t possible; /* 1 + the index of the best possible duplicate, or 0 */
};

struct deduplication {
    struct duplicate_index *index;
    GArray *records, *matches;
    GStringChunk *strings;
};

static const char *copy_string(struct deduplication *job, const char *text)
{
    return text ? g_string_chunk_insert(job->strings, text) : nullptr;
}

static void add_record(struct deduplication *job, const char *path, const json_t *attrs)
{
    const char *id = json_get_string(attrs, json_object_get(attrs, "local_id") ? "local_id" : "id");
    g_autofree char *line = id ? nullptr : g_strdup_printf("line %lld", (long long)json_get_integer(attrs, "line", 0));
    struct input_record record = {path, copy_string(job, id ? id : line),
                                  copy_string(job, json_get_string(attrs, "title"))};
    uint32_t number = job->records->len;
    duplicate_index_add(job->index, number, attrs, g_array_set_size(job->matches, 0));
    ARRAY_FOREACH (struct duplicate_match, match, job->matches) {
        if (match->is_certain)
            duplicate_index_set_same(job->index, number, match->record, true);
        else if (!record.possible)
            record.possible = match->record + 1;
    }
    g_array_append_val(job->records, record);
}

/* Returns the number of clusters. */
static uint32_t number_clusters(struct deduplication *job)
{
    struct input_record *records = (struct input_record *)job->records->data;
    uint32_t cluster_count = 0;
    for (uint32_t i = 0; i < job->records->len; i++) {
        uint32_t first = duplicate_index_get_cluster(job->index, i);
        records[i].cluster = first == i ? ++cluster_count : records[first].cluster;
    }
    return cluster_count;
}

static void print_record(const struct input_record *record, uint32_t possible_cluster, bool prints_json)
{
    if (prints_json) {
        g_autofree char *path = g_filename_display_name(record->path);
        g_autoptr(json_t) object = json_pack("{ss ss sI ss? so?}", "file", path, "id", record->id, "cluster",
                                             (json_int_t)record->cluster, "title", record->title, "possible_cluster",
                                             possible_cluster ? json_integer(possible_cluster) : nullptr);
        g_autofree char *text = json_to_text(object);
        puts(text);
        return;
    }
    char cluster[16], possible[16];
    snprintf(cluster, sizeof cluster, "%u", record->cluster);
    snprintf(possible, sizeof possible, "%u", possible_cluster);
    CSV_WRITE_ROW(stdout, record->path, record->id, cluster, record->title, possible_cluster ? possible : "");
}

static void print_clusters(struct deduplication *job, bool prints_json)
{
    uint32_t cluster_count = number_clusters(job), possible_count = 0;
    if (!prints_json)
        CSV_WRITE_ROW(stdout, "file", "id", "cluster", "title", "possible_cluster");
    ARRAY_FOREACH (struct input_record, record, job->records) {
        uint32_t possible =
            record->possible ? g_array_index(job->records, struct input_record, record->possible - 1).cluster : 0;
        possible = possible == record->cluster ? 0 : possible;
        possible_count += possible > 0;
        print_record(record, possible, prints_json);
    }
    fflush(stdout);
    fprintf(stderr, "records: %u, duplicates: %u, possible duplicates: %u\n", job->records->len,
            job->records->len - cluster_count, possible_count);
}

static bool run_dedupe(const struct command *command, int argc, char **argv, GError **error)
{
    gboolean prints_json = FALSE;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &prints_json, "Print JSON Lines"}, {}};
    if (!command_parse_options(command, options, 1, INT_MAX, &argc, &argv, error))
        return false;
    g_autoptr(DuplicateIndex) index = duplicate_index_new();
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct input_record));
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    struct deduplication job = {index, records, matches, strings};
    for (int i = 1; i < argc; i++) {
        g_autoptr(json_t) file = read_reference_file(argv[i], true, error);
        if (!file)
            return false;
        const json_t *file_records = json_object_get(file, "records");
        for (size_t j = 0; j < json_array_size(file_records); j++)
            add_record(&job, argv[i], json_array_get(file_records, j));
    }
    print_clusters(&job, prints_json);
    return true;
}

const struct command command_dedupe = {"dedupe", "FILE...", "Find the duplicates in reference files", run_dedupe};
