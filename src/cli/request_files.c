#include "cli/request_files.h"

#include "cli/terminal.h"
#include "format/references.h"

static json_t *parse_file(const char *path, json_t *(*parse)(const char *, size_t, GError **), GError **error)
{
    g_autofree char *bytes = nullptr;
    size_t size;
    if (!g_file_get_contents(g_str_equal(path, "-") ? "/dev/stdin" : path, &bytes, &size, error))
        return nullptr;
    json_t *value = parse(bytes, size, error);
    if (!value)
        g_prefix_error(error, "%s: ", path);
    return value;
}

json_t *read_request_file(const char *path, GError **error)
{
    g_autoptr(json_t) request = parse_file(path, json_parse_bytes, error);
    if (request && !json_is_object(request))
        error_set(error, ERROR_INVALID, "%s must contain a session request, which is a JSON object", path);
    return json_is_object(request) ? g_steal_pointer(&request) : nullptr;
}

/* In a file with decisions, a record without a label is undecided. A file without any lists excluded records. */
static json_t *select_prior_labels(const json_t *file, const char *path)
{
    const json_t *records = json_object_get(file, "records");
    bool has_labels = json_get_boolean(file, "has_labels", false);
    size_t index;
    json_t *record, *selected = json_array();
    json_array_foreach (records, index, record) {
        if (!has_labels && !json_get_string(record, "label"))
            json_object_set_new(record, "label", json_string("other"));
        if (json_get_string(record, "label"))
            json_array_append(selected, record);
    }
    if (json_array_size(selected) < json_array_size(records))
        fprintf(stderr, "spoor: %s: %zu undecided records are left out; --import would add them for screening\n", path,
                json_array_size(records) - json_array_size(selected));
    return selected;
}

json_t *read_reference_file(const char *path, bool prints_problems, GError **error)
{
    json_t *file = parse_file(path, references_read, error), *problem;
    size_t index;
    json_array_foreach (prints_problems ? json_object_get(file, "problems") : nullptr, index, problem) {
        g_autofree char *reason = get_display_text(problem, "reason", REASON_DISPLAY_BYTES);
        fprintf(stderr, "spoor: %s, line %lld: %s\n", path, json_get_count(problem, "line"), reason);
    }
    return file;
}

json_t *read_record_file(const char *path, const char *list_key, GError **error)
{
    g_autoptr(json_t) file = read_reference_file(path, true, error);
    size_t index;
    json_t *item;
    if (file && g_str_equal(list_key, "prior_labels"))
        return select_prior_labels(file, path);
    /* A source whose nodes are named by title, such as a wiki, takes the title as the id. */
    json_array_foreach (json_object_get(file, "records"), index, item)
        if (g_str_equal(list_key, "seeds") && !json_get_string(item, "id"))
            json_object_set(item, "id", json_object_get(item, "title"));
    return json_incref(json_object_get(file, "records"));
}
