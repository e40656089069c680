#include "extract/pdf.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "extract/plain_text.h"

/* 120 s in all, 20 s of CPU time, 512 MiB of memory and 16 MiB of output. */
#define LIMITED_COMMAND(...)                                                                                           \
    ((const char *const[]){"timeout", "--signal=KILL", "120", "prlimit", "--cpu=20", "--as=536870912",                 \
                           "--fsize=16777216", "--core=0", __VA_ARGS__, nullptr})
constexpr int EXIT_COMMAND_NOT_FOUND = 127;

/* Returns the wait status, or -1 with errno set. The child gets no other descriptor and no secret of the environment.
 */
static int run_command(const char *const *command, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    g_autofree char *path = g_strconcat("PATH=", g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin", nullptr);
    pid_t child;
    int status = -1;
    int spawn_error =
        posix_spawnp(&child, *command, &actions, &attributes, (char **)command, (char *[]){path, "TZ=UTC", nullptr});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (spawn_error)
        errno = spawn_error;
    else
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status;
}

/* Returns the command's output as valid UTF-8, which the caller frees. */
static char *read_output(const char *const *command, int input, GError **error)
{
    int output = memfd_create("pdf-output", MFD_CLOEXEC);
    int status = output < 0 || lseek(input, 0, SEEK_SET) < 0 ? -1 : run_command(command, input, output);
    g_autoptr(GMappedFile) file = nullptr;
    if (status < 0)
        error_set(error, ERROR_INTERNAL, "the PDF reader could not be started: %s", g_strerror(errno));
    else if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_COMMAND_NOT_FOUND)
        error_set(error, ERROR_INTERNAL, "reading a PDF needs pdftotext; install the package poppler-utils");
    else if (!WIFEXITED(status) || WEXITSTATUS(status) > EXIT_COMMAND_NOT_FOUND)
        error_set(error, ERROR_TOO_LARGE,
                  "the PDF needs more than 20 s of CPU time or 512 MiB of memory, or has over 16 MiB of text");
    else if (WEXITSTATUS(status))
        error_set(error, ERROR_INVALID, "the PDF is damaged or needs a password");
    else
        file = g_mapped_file_new_from_fd(output, FALSE, error);
    if (output >= 0)
        close(output);
    if (!file)
        return nullptr;
    size_t size = g_mapped_file_get_length(file);
    return g_utf8_make_valid(size ? g_mapped_file_get_contents(file) : "", (gssize)size);
}

/* pdftotext writes the metadata as an HTML head, and then the text, unescaped, in a pre element. */
static void append_document(GString *html, char *output)
{
    char *text = strstr(output, "<pre>\n"), *end = text ? g_strrstr(text, "</pre>") : nullptr;
    if (!end)
        return;
    *text = *end = '\0';
    g_string_replace(g_string_append(html, output), "<title></title>", "", 1);
    plain_text_append_html(html, text + strlen("<pre>\n"), true);
}

/* Each line of `pdfinfo -url` has a page number, a type and a URL. */
static void append_links(GString *html, const char *table)
{
    for (const char *url = table; (url = strstr(url, " http"));) {
        size_t length = strcspn(++url, "\n");
        html_append_escaped(g_string_append(html, "<area href=\""), (struct span){url, length});
        g_string_append(html, "\">");
        url += length;
    }
}

bool pdf_append_html(GString *html, const char *bytes, size_t size, GError **error)
{
    int input = memfd_create("pdf", MFD_CLOEXEC);
    g_autofree char *document = nullptr, *links = nullptr;
    if (input < 0 || write(input, bytes, size) != (ssize_t)size)
        error_set(error, ERROR_INTERNAL, "the PDF could not be passed to its reader: %s", g_strerror(errno));
    else if ((document =
                  read_output(LIMITED_COMMAND("pdftotext", "-htmlmeta", "-enc", "UTF-8", "-", "-"), input, error)))
        links = read_output(LIMITED_COMMAND("pdfinfo", "-url", "-"), input, nullptr);
    if (input >= 0)
        close(input);
    if (!document)
        return false;
    append_document(html, document);
    append_links(html, links ? links : "");
    return true;
}
