/* The times in a session's status that concern its runs. All are milliseconds since 1970. */
#pragma once

#include "base/json.h"

/* The timestamp under `key`, or 0. */
static inline int64_t read_status_time(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, nullptr) : nullptr;
    return time ? 1000 * g_date_time_to_unix(time) : 0;
}

/* When the next run is due, or 0 unless the session is finished and has a schedule. The interval counts from the start
 * of the last run, so one run catches up after any downtime. */
static inline int64_t compute_next_run_time(const json_t *status)
{
    double hours = json_get_number(json_object_get(status, "schedule"), "every_hours", 0);
    if (!hours || g_strcmp0(json_get_string(status, "state"), "finished") != 0)
        return 0;
    int64_t started = read_status_time(json_object_get(status, "run_summary"), "started");
    return (started ? started : read_status_time(status, "created")) + MAX((int64_t)(hours * 3'600'000), 1000);
}
