#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "api/listener.h"
#include "base/array.h"
#include "daemon/daemon.h"
#include "daemon/worker.h"
#include "source/catalog.h"

static void prepare_process(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails like any other */
    umask(077);
    /* With malloc's adaptive threshold, large arrays end up among small blocks, and each that grows leaves a hole. */
    mallopt(M_MMAP_THRESHOLD, LARGE_ARRAY_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_ARRAY_BYTES);
    /* A session moves between threads, so it could not reuse the free blocks of another arena. */
    mallopt(M_ARENA_MAX, 1);
    /* Only a worker uses libuv's pool, for parsing. */
    g_autofree char *core_count = g_strdup_printf("%u", g_get_num_processors());
    g_setenv("UV_THREADPOOL_SIZE", core_count, TRUE);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool check_config(struct config *config, GError **error)
{
    struct catalog *catalog = catalog_new();
    bool ok = listener_check_address(config->listen, config->listen_anywhere, error) &&
              catalog_load_directory(catalog, config->sources, error);
    if (ok)
        puts("The configuration is valid.");
    catalog_free(catalog);
    config_free(config);
    return ok;
}

static bool run_command(const struct arguments *arguments, GError **error)
{
    if (arguments->version)
        return puts("spoord " PACKAGE_VERSION) >= 0;
    struct config *config = config_read(arguments, error);
    if (!config)
        return false;
    if (arguments->check_config)
        return check_config(config, error);
    return arguments->worker ? worker_run(arguments, config, error) : daemon_run(arguments, config, error);
}

int main(int argc, char **argv)
{
    prepare_process();
    struct arguments arguments = {};
    g_autoptr(GError) error = nullptr;
    bool ok = arguments_parse(&arguments, argc, argv, &error) && run_command(&arguments, &error);
    if (error)
        fprintf(stderr, "spoord: %s\n", error->message);
    arguments_clear(&arguments);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
