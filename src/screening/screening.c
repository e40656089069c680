#include "screening/screening.h"

#include "base/array.h"

struct node_entry {
    struct node_decisions decisions;
    enum label counted_label : 2;
    bool is_counted_as_started : 1, is_queued : 1, is_queued_as_skipped : 1, was_labelled : 1, is_in_sequence : 1;
};

struct screening {
    struct journal *journal;
    const struct network *network;
    struct node_entry *entries;
    size_t entry_capacity;
    GArray *review_queue, *sequence;
    uint32_t started_count, skipped_count, correction_count;
    uint32_t label_counts[LABEL_OTHER + 1], last_target_step, consecutive_misses;
    uint32_t last_counted_step; /* a restart counts the steps in order, and must not scan the later ones each time */
    bool has_reviewer_label, has_spot_check_answer;
};

struct screening *screening_new(struct journal *journal, const struct network *network)
{
    struct screening screening = {journal, network, .review_queue = g_array_new(FALSE, FALSE, sizeof(node_t)),
                                  .sequence = g_array_new(FALSE, FALSE, sizeof(node_t))};
    return g_memdup2(&screening, sizeof screening);
}

void screening_free(struct screening *screening)
{
    g_free(screening->entries);
    g_array_unref(screening->review_queue);
    g_array_unref(screening->sequence);
    g_free(screening);
}

struct node_decisions screening_get_decisions(const struct screening *screening, node_t node)
{
    return node < screening->entry_capacity ? screening->entries[node].decisions : (struct node_decisions){};
}

static void remove_from_queue(struct screening *screening, node_t node)
{
    struct node_entry *entry = &screening->entries[node];
    if (!entry->is_queued)
        return;
    unsigned index = 0;
    while (g_array_index(screening->review_queue, node_t, index) != node)
        index++;
    g_array_remove_index(screening->review_queue, index);
    screening->skipped_count -= entry->is_queued_as_skipped;
    entry->is_queued = false;
}

void screening_update_queue(struct screening *screening, node_t node)
{
    ARRAY_RESERVE(screening->entries, screening->entry_capacity, node + 1);
    struct node_entry *entry = &screening->entries[node];
    bool is_waiting = entry->decisions.needs_review && !entry->decisions.reviewer_label &&
                      !entry->decisions.is_conflict && screening->network->nodes[node].state != NODE_MERGED;
    screening->started_count -= entry->is_counted_as_started;
    entry->is_counted_as_started = is_waiting && entry->decisions.is_started && !entry->decisions.is_skipped;
    screening->started_count += entry->is_counted_as_started;
    if (!is_waiting || entry->is_queued_as_skipped != entry->decisions.is_skipped)
        remove_from_queue(screening, node);
    if (!is_waiting || entry->is_queued)
        return;
    g_array_append_val(screening->review_queue, node);
    entry->is_queued = true;
    entry->is_queued_as_skipped = entry->decisions.is_skipped;
    screening->skipped_count += entry->is_queued_as_skipped;
}

void screening_set_vote_count(struct screening *screening, node_t node, struct vote_count count)
{
    ARRAY_RESERVE(screening->entries, screening->entry_capacity, node + 1);
    struct node_decisions *decisions = &screening->entries[node].decisions;
    decisions->provisional_label = count.provisional_label;
    decisions->is_conflict = count.is_conflict;
    decisions->is_started = count.is_started;
    screening_update_queue(screening, node);
}

static void apply_judge_decision(struct screening *screening, struct node_decisions *decisions,
                                 struct decision decision)
{
    if (decision.label && decision.label != decisions->judge_label)
        decisions->is_late = screening->has_spot_check_answer;
    decisions->judge_label = decision.label;
    decisions->needs_review = decision.kind == DECISION_REVIEW;
    decisions->is_pending = decision.kind == DECISION_PENDING;
    decisions->is_skipped &= decisions->needs_review;
}

static void apply_reviewer_decision(struct screening *screening, struct node_decisions *decisions,
                                    struct decision decision)
{
    decisions->reviewer_label = decision.label;
    decisions->reviewer_author = decision.author;
    decisions->is_skipped = decision.kind == DECISION_SKIP;
    screening->has_reviewer_label |= decision.label != LABEL_NONE;
    screening->has_spot_check_answer |= decisions->is_drawn && decision.label;
}

void screening_add_decision(struct screening *screening, node_t node, struct decision decision)
{
    ARRAY_RESERVE(screening->entries, screening->entry_capacity, node + 1);
    struct node_entry *entry = &screening->entries[node];
    if (decision.kind == DECISION_DRAW)
        entry->decisions.is_drawn = true;
    else if (decision.author == AUTHOR_JUDGE)
        apply_judge_decision(screening, &entry->decisions, decision);
    else
        apply_reviewer_decision(screening, &entry->decisions, decision);

    if (decision.label && !entry->was_labelled) {
        entry->was_labelled = true;
        entry->is_in_sequence = decision.author <= AUTHOR_REVIEWER;
        if (entry->is_in_sequence)
            g_array_append_val(screening->sequence, node);
    }
    if (decision.kind == DECISION_SKIP) /* a second skip also moves it to the end */
        remove_from_queue(screening, node);
    screening_update_queue(screening, node);
    journal_add(screening->journal, (struct change){CHANGE_DECISION, node, .decision = decision});
}

/* The label of a step, unless it came from a file, whose order says nothing about the ranking. */
static enum label get_screened_label(const struct screening *screening, uint32_t step)
{
    node_t node = screening->network->steps[step - 1];
    bool is_from_file = screening_get_decisions(screening, node).reviewer_author > AUTHOR_REVIEWER;
    return is_from_file ? LABEL_NONE : screening_get_counted_label(screening, node);
}

void screening_count_label(struct screening *screening, node_t node, enum label label)
{
    ARRAY_RESERVE(screening->entries, screening->entry_capacity, node + 1);
    enum label former_label = screening->entries[node].counted_label;
    if (label == former_label)
        return;
    screening->entries[node].counted_label = label;
    const struct node *node_data = &screening->network->nodes[node];
    screening->label_counts[former_label]--;
    screening->label_counts[label]++;
    screening->last_counted_step = MAX(screening->last_counted_step, node_data->step);
    screening->correction_count +=
        screening->entries[node].is_in_sequence &&
        (former_label || node != g_array_index(screening->sequence, node_t, screening->sequence->len - 1));
    if (node_data->step < screening->last_target_step ||
        screening_get_decisions(screening, node).reviewer_author > AUTHOR_REVIEWER)
        return;
    if (!former_label && label == LABEL_OTHER) {
        screening->consecutive_misses++;
        return;
    }
    screening->consecutive_misses = 0;
    uint32_t step = screening->last_counted_step;
    for (; step > 0 && get_screened_label(screening, step) != LABEL_TARGET; step--)
        screening->consecutive_misses += get_screened_label(screening, step) == LABEL_OTHER;
    screening->last_target_step = step;
}

enum label screening_get_counted_label(const struct screening *screening, node_t node)
{
    return node < screening->entry_capacity ? screening->entries[node].counted_label : LABEL_NONE;
}

uint32_t screening_get_label_count(const struct screening *screening, enum label label)
{
    return screening->label_counts[label];
}

bool screening_has_reviewer_label(const struct screening *screening)
{
    return screening->has_reviewer_label;
}

uint32_t screening_get_consecutive_misses(const struct screening *screening)
{
    return screening->consecutive_misses;
}

const GArray *screening_get_sequence(const struct screening *screening)
{
    return screening->sequence;
}

uint32_t screening_count_corrections(const struct screening *screening)
{
    return screening->correction_count;
}

const GArray *screening_get_review_queue(const struct screening *screening)
{
    return screening->review_queue;
}

uint32_t screening_count_skipped(const struct screening *screening)
{
    return screening->skipped_count;
}

uint32_t screening_count_started(const struct screening *screening)
{
    return screening->started_count;
}

bool screening_is_queued(const struct screening *screening, node_t node)
{
    return node < screening->entry_capacity && screening->entries[node].is_queued;
}
