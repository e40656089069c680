/* SQL fragments that several readers of a session share. ?1 is the session's first key, unless it is an argument. */
#pragma once

#define IN_SESSION(key) " " key " BETWEEN ?1 AND ?1 + 0xffffffff"

/* The key of the last decision on a node that is not the judge's. */
#define LATEST_DECISION(node_key) "(SELECT max(key) FROM decisions WHERE node_key = " node_key " AND author != 'judge')"
/* A note stays with its node until a decision changes it. */
#define CURRENT_NOTE(node_key)                                                                                         \
    "(SELECT nullif(note, '') FROM decisions WHERE node_key = " node_key " AND author != 'judge' AND note NOT NULL"    \
    " ORDER BY key DESC LIMIT 1)"
/* The details of the judge's present decision as JSON, or NULL. */
#define CURRENT_JUDGMENT(node_key)                                                                                     \
    "(SELECT nullif(note, '') FROM decisions INDEXED BY judgments WHERE node_key = " node_key                          \
    " AND author = 'judge' AND note NOT NULL ORDER BY key DESC LIMIT 1)"

/* One of the session's totals at the start of a run; more than any total if there is no such run. */
#define RUN_START(field, run)                                                                                          \
    "ifnull((SELECT state ->> '" field "' FROM runs WHERE key = ?1 + " run "), iif(" run " = 1, 0, 0xffffffff))"
/* For a row of `steps`: how its node differs from the start of that run, or NULL. */
#define CHANGE_SINCE(run)                                                                                              \
    "iif(steps.key - ?1 > " RUN_START("step_count",                                                                    \
                                      run) ", 'new', (SELECT iif(is_gone, 'gone', 'changed') FROM visits"              \
                                           " WHERE visits.key = ?1 + steps.node AND changed_run >= " run "))"
