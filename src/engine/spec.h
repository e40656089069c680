/* A session request that has passed the API's schema. Its source, judge and strategy check their own options. */
#pragma once

#include "base/json.h"
#include "graph/network.h"
#include "scheduler/budget.h"

enum expansion : uint8_t { EXPAND_ALL, EXPAND_TARGETS, EXPAND_DEFAULT };

/* Strings are borrowed from `json`. Absent limits are UNLIMITED. */
struct spec {
    json_t *json;             /* without the imported records, which are stored as nodes */
    json_t *imports;          /* nullptr once the session has started */
    json_t *sources;          /* an array, possibly empty */
    json_t *judge, *strategy; /* as objects */
    const char *description;
    const char *published_from, *published_to;
    GStrv keywords, features;
    int64_t random_seed;
    enum expansion expansion;
    bool generates_queries;
    uint32_t reviewers_per_record;

    /* A patch can change these, and the strategy. */
    const char *name;
    int64_t max_depth, total_targets;
    int64_t concurrency; /* 0 means the source's default */
    int64_t node_budget;
    struct usage budget;
    int64_t stop_targets, stop_misses;
    double stop_recall; /* 0 means no such rule */
};

[[nodiscard]] struct spec *spec_new(const json_t *request, GError **error);
void spec_free(struct spec *spec);
/* The strategy that `patch` asks for, as a new reference; nullptr if it is the present one. */
json_t *spec_get_patched_strategy(const struct spec *spec, const json_t *patch);
/* `strategy` is that result, which is retained. */
void spec_apply_patch(struct spec *spec, const json_t *patch, json_t *strategy);

/* A seed, a prior label, a known target or an imported record: an id, or an object. */
typedef struct record_reference {
    char *id;      /* or nullptr */
    json_t *attrs; /* its bibliographic fields, with the DOI or PMID that its id spells out */
    enum label label;
    const char *note;
} RecordReference;

struct record_reference record_reference_read(const json_t *item);
void record_reference_clear(struct record_reference *reference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordReference, record_reference_clear)
/* The item's text with its title as the first line, as a new reference to a string; nullptr if it has neither. */
json_t *record_reference_get_text(const json_t *item);
/* Adds the DOI or PMID that `id` spells out, unless `attrs` has one. */
void attrs_add_identifier(json_t *attrs, const char *id);
