#include "graph/fetch_issue.h"

const char *const issue_kind_names[] = {"missing", "failed", "skipped", "cut_short", "withheld", nullptr};

const char *issue_kind_get_name(enum issue_kind kind)
{
    return issue_kind_names[kind];
}
