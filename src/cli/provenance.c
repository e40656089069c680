/* The commands about where a session's records came from: seeds, yields and duplicates. */
#include "cli/session_call.h"
#include "cli/status.h"
#include "cli/terminal.h"

static void print_seeds(const json_t *response)
{
    size_t index;
    const json_t *seed;
    json_array_foreach (json_object_get(response, "seeds"), index, seed) {
        printf("%-8s", json_get_string(seed, "state"));
        print_field(" ", seed, "input", ID_DISPLAY_BYTES);
        if (!json_equal(json_object_get(seed, "input"), json_object_get(seed, "id")))
            print_field("  ", seed, "id", ID_DISPLAY_BYTES);
        print_field("  ", seed, json_get_string(seed, "reason") ? "reason" : "title", REASON_DISPLAY_BYTES);
        putchar('\n');
    }
}

static bool run_seeds(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_autofree char *removed_id = nullptr;
    const GOptionEntry options[] = {{"remove", 0, 0, G_OPTION_ARG_STRING, &removed_id, "Remove this seed", "ID"}, {}};
    if (!client_parse_options(&client, command, options, 1, G_MAXINT, &argc, &argv, error))
        return false;
    if (removed_id && argc > 2)
        return error_set(error, ERROR_INVALID, "--remove takes one id, and cannot be combined with new seeds");
    g_autoptr(GString) suffix = g_string_new("/seeds");
    if (removed_id)
        g_string_append_uri_escaped(g_string_append(suffix, "?id="), removed_id, nullptr, FALSE);
    struct session_call call = {removed_id ? "DELETE" : "POST", suffix->str, print_status_line};
    if (argc > 2)
        call.body = json_pack("{so}", "seeds", json_new_strings((const char **)argv + 2));
    else if (!removed_id)
        call = (struct session_call){"GET", suffix->str, print_seeds, .list_key = "seeds"};
    return session_call_send(&client, argv[1], call, error);
}

static void print_yield(const json_t *response)
{
    const char *const *count_keys = STRING_LIST("hits", "records", "unique", "screened", "targets");
    for (auto key = count_keys; *key; key++)
        printf("%8s ", *key);
    printf(" %-10s origin\n", "state");
    size_t index;
    const json_t *origin;
    json_array_foreach (json_object_get(response, "origins"), index, origin) {
        for (auto key = count_keys; *key; key++) {
            g_autofree char *count = json_scalar_to_text(json_object_get(origin, *key));
            printf("%8s ", count ? count : "-");
        }
        printf(" %-10s %s", json_get_string(origin, "state"), json_get_string(origin, "kind"));
        print_field(" on ", origin, "source", TITLE_DISPLAY_BYTES);
        if (!json_equal(json_object_get(origin, "name"), json_object_get(origin, "source")))
            print_field(": ", origin, "name", REASON_DISPLAY_BYTES);
        putchar('\n');
    }
}

static bool run_yield(const struct command *command, int argc, char **argv, GError **error)
{
    return session_call_run_command(command, argc, argv, (struct session_call){"GET", "/yield", print_yield}, error);
}

static void print_duplicate_record(const json_t *record)
{
    print_field("  ", record, "id", ID_DISPLAY_BYTES);
    print_field("  ", record, "title", REASON_DISPLAY_BYTES);
    printf("\n   ");
    const json_t *attributes = json_object_get(record, "attrs");
    for (auto key = STRING_LIST("year", "venue", "volume", "pages", "doi"); *key; key++) {
        g_autofree char *value = json_scalar_to_text(json_object_get(attributes, *key));
        g_autofree char *line = value ? text_to_single_line(value, TITLE_DISPLAY_BYTES) : nullptr;
        if (line)
            printf(" %s %s;", *key, line);
    }
    print_field(" from ", record, "origin", TITLE_DISPLAY_BYTES);
    print_field("; labelled ", record, "label", TITLE_DISPLAY_BYTES);
    putchar('\n');
}

static void print_duplicates(const json_t *response)
{
    size_t cluster_index, record_index;
    const json_t *cluster, *record;
    json_array_foreach (json_object_get(response, "clusters"), cluster_index, cluster) {
        printf("%s%s\n", json_get_string(cluster, "state"),
               json_get_boolean(cluster, "conflict", false) ? ", with different decisions" : "");
        json_array_foreach (json_object_get(cluster, "records"), record_index, record)
            print_duplicate_record(record);
    }
}

static bool run_duplicates(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    gboolean possible = FALSE, merged = FALSE;
    const GOptionEntry options[] = {
        {"possible", 0, 0, G_OPTION_ARG_NONE, &possible, "Only those that wait for spoor merge or spoor split"},
        {"merged", 0, 0, G_OPTION_ARG_NONE, &merged, "Only those that are merged"},
        {},
    };
    if (!client_parse_options(&client, command, options, 1, 1, &argc, &argv, error))
        return false;
    g_autofree char *suffix = g_strconcat("/duplicates?state=",
                                          possible == merged ? ""
                                          : possible         ? "possible"
                                                             : "merged",
                                          nullptr);
    struct session_call call = {"GET", suffix, print_duplicates, .list_key = "clusters"};
    return session_call_send(&client, argv[1], call, error);
}

static bool run_duplicate_decision(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    if (!client_parse_options(&client, command, nullptr, 3, 3, &argc, &argv, error))
        return false;
    json_t *body = json_pack("{s[ss] sb}", "records", argv[2], argv[3], "same", g_str_equal(command->name, "merge"));
    return session_call_send(&client, argv[1], (struct session_call){"POST", "/duplicates", print_status_line, body},
                             error);
}

const struct command command_seeds = {"seeds", "SESSION [ID...]", "List, add or remove a session's seeds", run_seeds};
const struct command command_yield = {"yield", "SESSION", "Show what each file, query and source contributed",
                                      run_yield};
const struct command command_duplicates = {"duplicates", "SESSION", "List merged records and possible duplicates",
                                           run_duplicates};
const struct command command_merge = {"merge", "SESSION RECORD RECORD", "Merge two records that are the same work",
                                      run_duplicate_decision};
const struct command command_split = {"split", "SESSION RECORD RECORD",
                                      "Declare two records different works, and undo their merge",
                                      run_duplicate_decision};
