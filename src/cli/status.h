/* Formats a session's status for a terminal. */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Such as "412/1000 fetched, 230 targets, recall 60%, running". The caller frees it. */
char *format_status_line(const json_t *status);
void print_status_line(const json_t *status);
void print_status(const json_t *status);
void print_run_summary(const json_t *run);
void print_missing_seeds(const json_t *status, FILE *output);
