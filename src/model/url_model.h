/* What URLs reveal of a site's structure: each page's words, and statistics of the groups of pages that are alike. */
#pragma once

#include "graph/network.h"

enum url_grouping {
    BY_DIRECTORY, /* example.org/api/util/ */
    BY_NAME,      /* index-#.html, with # for a number, in any directory */
    BY_EXTENSION,
    GROUPING_COUNT
};

/* What a page's name suggests that it is. */
enum page_kind : uint8_t {
    PAGE_ORDINARY,
    PAGE_LISTING, /* the links of one section */
    PAGE_INDEX,   /* links to the whole site */
    PAGE_FILE,    /* seldom HTML */
};

struct label_counts {
    int32_t others, targets;
};

/* The target rate, as if `prior_weight` more labels had the rate `prior`. */
static inline float label_counts_get_rate(struct label_counts counts, float prior, float prior_weight)
{
    return (counts.targets + prior_weight * prior) / (counts.others + counts.targets + prior_weight);
}

static inline void label_counts_add(struct label_counts *counts, bool is_target, int change)
{
    *(is_target ? &counts->targets : &counts->others) += change;
}

/* The model maintains `labels`, and the caller the other fields. */
struct group_statistics {
    struct label_counts labels;
    uint32_t fetched_count, dropped_count;
    float observed_gain, prior_gain; /* the targets that the links of its fetched pages brought within reach */
};

struct parsed_url {
    struct terms *words; /* of its name and query */
    uint32_t groups[GROUPING_COUNT];
    enum page_kind kind;
    uint8_t depth; /* its number of directories, the host being one */
    bool has_keyword_in_directory, is_parsed;
};

struct url_model;

struct url_model *url_model_new(const struct network *network, const char *const *keywords);
void url_model_free(struct url_model *model);

/* Parses the node's id on first use. Both results are borrowed until a call for another node. */
const struct parsed_url *url_model_get_url(struct url_model *model, node_t node);
struct group_statistics *url_model_get_group(struct url_model *model, node_t node, enum url_grouping grouping);

/* `change` is 1, or -1 to remove the label. */
void url_model_count_label(struct url_model *model, node_t node, bool is_target, int change);
/* The target rate of all counted pages, shrunk towards a prior. */
float url_model_get_base_rate(const struct url_model *model);
/* The target rate in and below the node's directory, shrunk towards that of each enclosing one and then `base_rate`. */
float url_model_get_directory_rate(struct url_model *model, node_t node, float base_rate);

struct word_totals {
    uint32_t keywords, words;
};
/* URLs run words together, so a word matches if it starts with a keyword or contains one of five bytes or more. */
struct word_totals url_model_count_words(struct url_model *model, const struct terms *terms);
