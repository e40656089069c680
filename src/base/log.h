/* Logs one line per message to standard error: with a priority for the systemd journal, and otherwise a timestamp. */
#pragma once

#include <glib.h>

enum log_level { LEVEL_ERROR = 3, LEVEL_WARNING = 4, LEVEL_INFO = 6 }; /* syslog's numbers */

void log_write_line(enum log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_error(...) log_write_line(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write_line(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write_line(LEVEL_INFO, __VA_ARGS__)
