#include <fcntl.h>
#include <unistd.h>

#include "cli/client.h"

static bool set_write_error(const char *path, GError **error)
{
    return error_set(error, ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno));
}

/* The file is renamed to `path` only once it is complete and on disk. */
static bool save_backup(struct client *client, const char *path, GError **error)
{
    g_autofree char *temporary_path = g_strconcat(path, ".XXXXXX", nullptr);
    int descriptor = g_mkstemp_full(temporary_path, O_WRONLY, 0600);
    FILE *output = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    if (!output)
        return set_write_error(path, error);
    bool is_saved = client_download_response(client, "backup", output, error) &&
                    ((fsync(fileno(output)) == 0 && rename(temporary_path, path) == 0) || set_write_error(path, error));
    fclose(output);
    if (!is_saved)
        unlink(temporary_path);
    return is_saved;
}

static bool run_backup(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    if (!client_parse_options(&client, command, nullptr, 1, 1, &argc, &argv, error))
        return false;
    if (g_str_equal(argv[1], "-"))
        return isatty(STDOUT_FILENO) ? error_set(error, ERROR_INVALID, "a backup is binary; name a file, or use a pipe")
                                     : client_download_response(&client, "backup", stdout, error);
    if (g_file_test(argv[1], G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_CONFLICT, "%s exists already; name a new file", argv[1]);
    return save_backup(&client, argv[1], error);
}

const struct command command_backup = {"backup", "FILE", "Copy the database while the daemon runs", run_backup};
