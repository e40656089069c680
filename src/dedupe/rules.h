/* Decides whether two records are the same publication. docs/files.md states the rules. */
#pragma once

#include "dedupe/fingerprint.h"

/* In ascending order of evidence. */
enum match_level : uint8_t {
    MATCH_NONE,
    MATCH_POSSIBLE,
    MATCH_BY_TITLE, /* this level and the following ones are certain */
    MATCH_BY_PAGES,
    MATCH_BY_IDENTIFIER,
};

struct pair_result {
    enum match_level level;
    bool has_conflict; /* the match is not certain, and a field that both records have differs */
};

struct pair_result rules_evaluate_pair(const struct fingerprint *a, const struct fingerprint *b);
