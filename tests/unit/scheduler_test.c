/* The scheduler's order, limits and retries, on a simulated clock. */
#include "support.h"

#include "scheduler/scheduler.h"

constexpr int64_t WINDOW_MS = 10'000;
static const struct scheduler_limits NO_LIMITS = {.node_capacity = UNLIMITED};

struct fixture {
    struct journal *journal;
    struct budget *budget;
    struct scheduler *scheduler;
    int64_t now;
};

static struct request *make_no_probe(void *owner, uint8_t source)
{
    return nullptr;
}

static void ignore_host_state(void *owner, uint32_t channel, bool is_open)
{
}

static struct fixture open_fixture(int64_t concurrency, bool is_stored)
{
    struct fixture fixture = {journal_new(JOURNAL_OFFLINE), budget_new(is_stored), .now = 1};
    budget_set_limit(fixture.budget, (struct usage){UNLIMITED, UNLIMITED});
    fixture.scheduler = scheduler_new(fixture.journal, fixture.budget,
                                      (struct scheduler_hooks){nullptr, ignore_host_state, make_no_probe});
    scheduler_configure_pool(
        fixture.scheduler, 0,
        (struct pool_options){.concurrency = concurrency, .retry_window_ms = WINDOW_MS, .refusal_attempts = 1});
    return fixture;
}

static void close_fixture(const struct fixture *fixture)
{
    scheduler_free(fixture->scheduler);
    budget_free(fixture->budget);
    journal_free(fixture->journal);
}

/* Adds one record request for each character of `names`, whose URL is that character. */
static void add_actions(const struct fixture *fixture, const char *names)
{
    for (; *names; names++) {
        struct request *request = g_new0(struct request, 1);
        request->url = g_strndup(names, 1);
        request->credits = 2;
        scheduler_add(fixture->scheduler, (struct action){ACTION_FETCH, 0, request}, nullptr, 0);
    }
}

static struct action *poll_action(const struct fixture *fixture)
{
    return scheduler_poll(fixture->scheduler, NO_LIMITS, fixture->now);
}

static enum attempt_status answer_action(const struct fixture *fixture, struct action *action, bool succeeds)
{
    struct response response = {.sent = true, .status = succeeds ? 200 : 503};
    struct fetch_outcome outcome = {succeeds ? FETCH_OK : FETCH_RETRY, .credits = -1};
    enum attempt_status status =
        scheduler_handle_response(fixture->scheduler, action, &response, &outcome, fixture->now).status;
    if (status == ATTEMPT_SUCCEEDED || status == ATTEMPT_ABANDONED)
        scheduler_remove(fixture->scheduler, action);
    return status;
}

struct run_counts {
    unsigned succeeded, abandoned, sent;
};

/* Runs until no action is left. The request `failing_name` always fails, and all fail until `outage_end`. */
static struct run_counts run_actions(struct fixture *fixture, char failing_name, int64_t outage_end)
{
    struct run_counts counts = {};
    const struct scheduler_state *state = scheduler_get_state(fixture->scheduler);
    while (state->action_count) {
        struct action *action = poll_action(fixture);
        if (!action) {
            assert_in_range(state->wake_time, fixture->now + 1, UNLIMITED - 1);
            fixture->now = state->wake_time;
            continue;
        }
        enum attempt_status status =
            answer_action(fixture, action, *action->request->url != failing_name && fixture->now >= outage_end);
        counts.succeeded += status == ATTEMPT_SUCCEEDED;
        counts.abandoned += status == ATTEMPT_ABANDONED;
        assert_in_range(++counts.sent, 1, 1000);
    }
    return counts;
}

static void test_actions_are_sent_in_order_within_the_concurrency(void **state)
{
    struct fixture fixture = open_fixture(2, false);
    add_actions(&fixture, "abc");
    struct action *first = poll_action(&fixture), *second = poll_action(&fixture);
    assert_string_equal(first->request->url, "a");
    assert_string_equal(second->request->url, "b");
    assert_null(poll_action(&fixture));
    answer_action(&fixture, second, true);
    assert_null(scheduler_poll(fixture.scheduler, (struct scheduler_limits){.is_paused = true}, fixture.now));
    assert_string_equal(poll_action(&fixture)->request->url, "c");
    close_fixture(&fixture);
}

static void test_the_credit_budget_is_never_exceeded(void **state)
{
    struct fixture fixture = open_fixture(8, false);
    budget_set_limit(fixture.budget, (struct usage){UNLIMITED, 5});
    add_actions(&fixture, "abcd");
    while (poll_action(&fixture))
        continue;
    assert_int_equal(budget_get_usage(fixture.budget).credits, 4);
    assert_true(scheduler_get_pool_state(fixture.scheduler, 0)->is_starved);
    close_fixture(&fixture);
}

static void test_nothing_is_sent_before_its_reservation_is_committed(void **state)
{
    struct fixture fixture = open_fixture(2, true);
    add_actions(&fixture, "abc");
    assert_null(poll_action(&fixture));
    assert_true(budget_needs_commit(fixture.budget));
    assert_int_equal(budget_take_reservation(fixture.budget, true).requests, 2);
    assert_null(poll_action(&fixture));
    budget_confirm_commit(fixture.budget);
    assert_non_null(poll_action(&fixture));
    close_fixture(&fixture);
}

static void test_a_failing_request_is_abandoned_only_after_its_window(void **state)
{
    struct fixture fixture = open_fixture(1, false);
    add_actions(&fixture, "abcde");
    struct run_counts counts = run_actions(&fixture, 'b', 0);
    assert_int_equal(counts.succeeded, 4);
    assert_int_equal(counts.abandoned, 1);
    assert_in_range(fixture.now, WINDOW_MS, 2 * WINDOW_MS);
    close_fixture(&fixture);
}

static void test_an_outage_of_any_length_loses_no_request(void **state)
{
    for (int64_t length_ms = 100; length_ms < 300 * WINDOW_MS; length_ms *= 3) {
        struct fixture fixture = open_fixture(length_ms % 7 + 1, false);
        add_actions(&fixture, "a");
        run_actions(&fixture, 0, 0);
        add_actions(&fixture, "bcdefghi");
        struct run_counts counts = run_actions(&fixture, 0, length_ms);
        assert_int_equal(counts.succeeded, 8);
        assert_in_range(counts.sent, 8, 40 + length_ms / 20'000);
        assert_in_range(fixture.now, length_ms, 2 * length_ms + 1000);
        close_fixture(&fixture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_actions_are_sent_in_order_within_the_concurrency),
        cmocka_unit_test(test_the_credit_budget_is_never_exceeded),
        cmocka_unit_test(test_nothing_is_sent_before_its_reservation_is_committed),
        cmocka_unit_test(test_a_failing_request_is_abandoned_only_after_its_window),
        cmocka_unit_test(test_an_outage_of_any_length_loses_no_request),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
