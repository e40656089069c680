#include "model/refit_scheduler.h"

#include <glib.h>

constexpr uint32_t MAX_STAGES = 12;
/* At this number of labels, the growth is halfway between the early and the late value. */
constexpr float MIDPOINT_LABELS = 1500;
/* A refit is also due when the number of steps has grown by this fraction, since labels may lag behind. */
constexpr float STEP_GROWTH = 0.25F;

struct refit_scheduler {
    const struct network *network;
    struct refit_policy policy;
    struct refit_stage stages[MAX_STAGES];
    void *owners[MAX_STAGES];
    uint32_t stage_count, stage_index;
    node_t next_node;
    bool is_running, is_requested;

    uint32_t label_count, refit_count;
    uint32_t due_label_count, due_step_count;
    uint32_t start_event_count; /* labels plus steps when the last refit started */
    int64_t refit_work, step_work;
};

struct refit_scheduler *refit_scheduler_new(const struct network *network, struct refit_policy policy)
{
    struct refit_scheduler *scheduler = g_new(struct refit_scheduler, 1);
    *scheduler = (struct refit_scheduler){network, policy, .is_requested = true};
    for (uint32_t step = 0; step < network->step_count; step++)
        scheduler->label_count += network->nodes[network->steps[step]].label != LABEL_NONE;
    return scheduler;
}

void refit_scheduler_free(struct refit_scheduler *scheduler)
{
    g_free(scheduler);
}

void refit_scheduler_add_stage(struct refit_scheduler *scheduler, struct refit_stage stage, void *owner)
{
    g_assert(scheduler->stage_count < MAX_STAGES);
    scheduler->owners[scheduler->stage_count] = owner;
    scheduler->stages[scheduler->stage_count++] = stage;
}

void refit_scheduler_set_policy(struct refit_scheduler *scheduler, struct refit_policy policy)
{
    scheduler->policy = policy;
}

void refit_scheduler_count_label(struct refit_scheduler *scheduler, node_t node, enum label previous_label)
{
    if (previous_label == LABEL_NONE && scheduler->network->nodes[node].step)
        scheduler->label_count++;
    else
        scheduler->is_requested = true;
}

void refit_scheduler_request_refit(struct refit_scheduler *scheduler)
{
    scheduler->is_requested = true;
}

static uint32_t count_events(const struct refit_scheduler *scheduler)
{
    return scheduler->label_count + scheduler->network->step_count;
}

bool refit_scheduler_is_due(const struct refit_scheduler *scheduler)
{
    bool has_grown = scheduler->label_count >= scheduler->due_label_count ||
                     scheduler->network->step_count >= scheduler->due_step_count;
    bool is_amortized = count_events(scheduler) - scheduler->start_event_count >=
                        scheduler->refit_work / scheduler->policy.work_per_step;
    return scheduler->is_requested || (has_grown && is_amortized);
}

static void start_refit(struct refit_scheduler *scheduler)
{
    const struct refit_policy *policy = &scheduler->policy;
    uint32_t label_count = scheduler->label_count, step_count = scheduler->network->step_count;
    float growth = policy->early_growth +
                   (policy->late_growth - policy->early_growth) * label_count / (label_count + MIDPOINT_LABELS);
    scheduler->due_label_count = label_count + 1 + (uint32_t)(growth * label_count);
    scheduler->due_step_count = step_count + 1 + (uint32_t)(MAX(STEP_GROWTH, growth) * step_count);
    scheduler->start_event_count = count_events(scheduler);
    scheduler->refit_work = scheduler->stage_index = 0;
    scheduler->is_requested = false;
    scheduler->is_running = true;
}

/* Returns whether the current stage is complete. */
static bool run_stage(struct refit_scheduler *scheduler, int64_t *budget)
{
    struct refit_stage stage = scheduler->stages[scheduler->stage_index];
    void *owner = scheduler->owners[scheduler->stage_index];
    if (stage.run)
        return stage.run(owner, budget);
    for (; scheduler->next_node < scheduler->network->node_count; scheduler->next_node++) {
        if (*budget <= 0)
            return false;
        *budget -= stage.visit_node(owner, scheduler->next_node);
    }
    scheduler->next_node = 0;
    return true;
}

bool refit_scheduler_run(struct refit_scheduler *scheduler)
{
    if (!scheduler->is_running && !refit_scheduler_is_due(scheduler))
        return true;
    if (!scheduler->is_running)
        start_refit(scheduler);

    int64_t budget = SLICE_WORK;
    while (scheduler->stage_index < scheduler->stage_count && budget > 0 && run_stage(scheduler, &budget))
        scheduler->stage_index++;
    scheduler->refit_work += SLICE_WORK - budget;
    scheduler->step_work += SLICE_WORK - budget;
    scheduler->is_running = scheduler->stage_index < scheduler->stage_count;
    scheduler->refit_count += !scheduler->is_running;

    if (scheduler->is_running && (!scheduler->refit_count || scheduler->step_work < scheduler->policy.work_per_step))
        return false;
    scheduler->step_work = 0;
    return true;
}

void refit_scheduler_finish(struct refit_scheduler *scheduler)
{
    while (scheduler->is_running || refit_scheduler_is_due(scheduler))
        refit_scheduler_run(scheduler);
}

uint32_t refit_scheduler_get_refit_count(const struct refit_scheduler *scheduler)
{
    return scheduler->refit_count;
}
