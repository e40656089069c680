#include "support.h"

#include "base/rng.h"
#include "http/bucket.h"

static int64_t get_quota_time(struct bucket *bucket, int64_t credits, int64_t now)
{
    const char *reason;
    return bucket_get_quota_time(bucket, credits, now, &reason);
}

static void simulate_request(struct bucket *bucket, int64_t credits, struct fetch_outcome outcome, int64_t start,
                             int64_t end)
{
    bucket_acquire(bucket, credits, start);
    bucket_record_response(bucket, end);
    bucket_release(bucket, credits, true, &outcome, end);
}

static const struct fetch_outcome plain_outcome = {.limits.remaining = -1, .credits = -1};

static void test_window_limit_holds_with_little_idle_time(void **state)
{
    constexpr int LIMIT = 300;
    constexpr int SECONDS = 300;
    constexpr int REQUESTS = 6000;
    struct bucket *bucket = bucket_new();
    struct rng rng = {1};
    static int64_t arrival_times[REQUESTS];
    bucket_set_client_limit(bucket, bucket, &(struct rate_limit){.windows = {{LIMIT, SECONDS}}});
    int64_t now = 0;
    for (int i = 0; i < REQUESTS; i++) {
        now = get_quota_time(bucket, 0, now);
        int64_t end = now + rng_draw_below(&rng, 200);
        arrival_times[i] = now + rng_draw_below(&rng, end - now + 1);
        simulate_request(bucket, 0, plain_outcome, now, end);
        now = end;
        assert_true(i < LIMIT || arrival_times[i] - arrival_times[i - LIMIT] > SECONDS * 1000);
    }
    assert_true(now < REQUESTS / LIMIT * SECONDS * 1000);
    bucket_free(bucket);
}

static void test_strictest_client_limit_applies_until_removed(void **state)
{
    struct bucket *bucket = bucket_new();
    int strict, loose;
    bucket_set_client_limit(bucket, &strict, &(struct rate_limit){.delay_ms = 1000, .concurrency = 1});
    bucket_set_client_limit(bucket, &loose, &(struct rate_limit){.delay_ms = 10});
    bucket_acquire(bucket, 0, 0);
    assert_true(bucket_get_slot_time(bucket) == TIME_ON_RELEASE);
    bucket_record_response(bucket, 300);
    bucket_release(bucket, 0, true, &plain_outcome, 300);
    assert_int_equal(bucket_get_slot_time(bucket), 1301);
    bucket_remove_client(bucket, &strict);
    assert_int_equal(bucket_get_slot_time(bucket), 11);
    bucket_free(bucket);
}

static void test_exhausted_credits_block_priced_requests_across_restart(void **state)
{
    const int64_t offset = 1700000000000;
    struct bucket *bucket = bucket_new();
    simulate_request(bucket, 1, (struct fetch_outcome){.limits.remaining = 9, .limits.reset_ms = 50000, .credits = -1},
                     0, 100);
    g_autofree char *serialized = bucket_serialize(bucket, 100, offset);
    bucket_free(bucket);

    /* The machine was rebooted, and ten seconds have passed; or the system clock was set back by an hour. */
    const int64_t elapsed_ms[] = {10000, -3600000}, remaining_ms[] = {40000, 50000};
    for (int i = 0; i < 2; i++) {
        bucket = bucket_new();
        bucket_restore(bucket, serialized, 7, offset + 100 + elapsed_ms[i] - 7);
        assert_int_equal(get_quota_time(bucket, 0, 7), 7);
        assert_int_equal(get_quota_time(bucket, 9, 7), 7);
        assert_int_equal(get_quota_time(bucket, 10, 7), 7 + remaining_ms[i]);
        bucket_free(bucket);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_window_limit_holds_with_little_idle_time),
        cmocka_unit_test(test_strictest_client_limit_applies_until_removed),
        cmocka_unit_test(test_exhausted_credits_block_priced_requests_across_restart),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
