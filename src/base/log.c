#include "base/log.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

constexpr size_t LINE_MAX_BYTES = 2000;

void log_write_line(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_to_single_line(message, LINE_MAX_BYTES);

    if (g_log_writer_is_journald(STDERR_FILENO)) {
        fprintf(stderr, "<%d>%s\n", level, line);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    fprintf(stderr, "%s %s%s\n", time,
            level == LEVEL_ERROR     ? "error: "
            : level == LEVEL_WARNING ? "warning: "
                                     : "",
            line);
}
