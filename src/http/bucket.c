#include "http/bucket.h"

#include "base/array.h"

/* Charges within this fraction of a window are merged into one entry, which has the later time. */
constexpr int64_t ENTRIES_PER_WINDOW = 64;
constexpr int64_t WAIT_MAX_MS = 32LL * 86'400'000;
constexpr int64_t RESET_TOLERANCE_MS = 5000;
/* An unused bucket is kept this long, since the next session may require a longer delay than the last one. */
constexpr int64_t RETENTION_MS = 600'000;

struct client_limit {
    const void *client;
    int delay_ms, concurrency;
};

struct charge {
    int64_t first_at, last_at, amount;
};

/* A charge counts from the time of its response, since the server may have received the request that late. */
struct sliding_window {
    struct rate_window config;
    GArray *charges;
    int64_t total;
};

struct bucket {
    GArray *client_limits, *windows;
    int delay_ms, concurrency; /* the strictest */
    int64_t in_flight, credits_in_flight;
    int64_t last_start, last_end;
    int64_t closed_until;
    int64_t remaining, reset_at; /* as the service last reported, minus what was sent since */
    bool remaining_credits;
};

static void clear_window(void *window)
{
    g_array_unref(((struct sliding_window *)window)->charges);
}

struct bucket *bucket_new(void)
{
    struct bucket *bucket = g_new0(struct bucket, 1);
    bucket->client_limits = g_array_new(FALSE, FALSE, sizeof(struct client_limit));
    bucket->windows = g_array_new(FALSE, FALSE, sizeof(struct sliding_window));
    g_array_set_clear_func(bucket->windows, clear_window);
    bucket->last_start = bucket->last_end = INT64_MIN / 2;
    return bucket;
}

void bucket_free(struct bucket *bucket)
{
    g_array_unref(bucket->client_limits);
    g_array_unref(bucket->windows);
    g_free(bucket);
}

static void update_strictest_limit(struct bucket *bucket)
{
    bucket->delay_ms = bucket->concurrency = 0;
    ARRAY_FOREACH (struct client_limit, client_limit, bucket->client_limits) {
        bucket->delay_ms = MAX(bucket->delay_ms, client_limit->delay_ms);
        if (client_limit->concurrency && (!bucket->concurrency || client_limit->concurrency < bucket->concurrency))
            bucket->concurrency = client_limit->concurrency;
    }
}

static struct sliding_window *get_window(struct bucket *bucket, struct rate_window config)
{
    ARRAY_FOREACH (struct sliding_window, window, bucket->windows) {
        if (window->config.seconds == config.seconds && window->config.credits == config.credits) {
            window->config = config; /* a key that was added since may have raised the limit */
            return window;
        }
    }
    g_array_append_vals(bucket->windows,
                        &(struct sliding_window){config, g_array_new(FALSE, FALSE, sizeof(struct charge))}, 1);
    return &g_array_index(bucket->windows, struct sliding_window, bucket->windows->len - 1);
}

void bucket_remove_client(struct bucket *bucket, const void *client)
{
    for (unsigned i = bucket->client_limits->len; i-- > 0;)
        if (g_array_index(bucket->client_limits, struct client_limit, i).client == client)
            g_array_remove_index_fast(bucket->client_limits, i);
    update_strictest_limit(bucket);
}

void bucket_set_client_limit(struct bucket *bucket, const void *client, const struct rate_limit *rate_limit)
{
    bucket_remove_client(bucket, client);
    g_array_append_vals(bucket->client_limits,
                        &(struct client_limit){client, rate_limit->delay_ms, rate_limit->concurrency}, 1);
    update_strictest_limit(bucket);
    for (int i = 0; i < RATE_LIMIT_MAX_WINDOWS; i++)
        if (rate_limit->windows[i].limit > 0 && rate_limit->windows[i].seconds > 0)
            get_window(bucket, rate_limit->windows[i]);
}

int64_t bucket_get_slot_time(const struct bucket *bucket)
{
    if (bucket->concurrency && bucket->in_flight >= bucket->concurrency)
        return TIME_ON_RELEASE;
    /* Times are truncated to milliseconds, so one more guarantees the full delay. */
    return (bucket->concurrency == 1 ? bucket->last_end : bucket->last_start) + bucket->delay_ms +
           (bucket->delay_ms > 0);
}

int64_t bucket_get_delay_ms(const struct bucket *bucket, int64_t now)
{
    return MAX((bucket->concurrency == 1 ? now : bucket->last_start) + bucket->delay_ms - now, 0);
}

static int64_t get_expiry_time(const struct sliding_window *window, const struct charge *charge)
{
    return charge->last_at + window->config.seconds * 1000 + 1;
}

static int64_t get_window_time(struct sliding_window *window, int64_t in_flight, int64_t amount, int64_t now)
{
    while (window->charges->len && get_expiry_time(window, (struct charge *)window->charges->data) <= now) {
        window->total -= g_array_index(window->charges, struct charge, 0).amount;
        g_array_remove_index(window->charges, 0);
    }
    int64_t excess = window->total + in_flight + MIN(amount, window->config.limit) - window->config.limit;
    if (!amount || excess <= 0)
        return now;
    ARRAY_FOREACH (struct charge, charge, window->charges)
        if ((excess -= charge->amount) <= 0)
            return get_expiry_time(window, charge);
    return TIME_ON_RELEASE;
}

int64_t bucket_get_quota_time(struct bucket *bucket, int64_t credits, int64_t now, const char **reason)
{
    int64_t time = MAX(now, bucket->closed_until);
    *reason = "the service asked for a pause";
    if (bucket->reset_at > time && bucket->remaining < (bucket->remaining_credits ? credits : 1)) {
        time = bucket->reset_at;
        *reason = "the service reports that its allowance is spent";
    }
    ARRAY_FOREACH (struct sliding_window, window, bucket->windows) {
        bool counts_credits = window->config.credits;
        int64_t available_at = get_window_time(window, counts_credits ? bucket->credits_in_flight : bucket->in_flight,
                                               counts_credits ? credits : 1, now);
        if (available_at > time) {
            time = available_at;
            *reason = counts_credits ? "the service's allowance of credits is spent"
                                     : "the service's allowance of requests is spent";
        }
    }
    return time;
}

void bucket_acquire(struct bucket *bucket, int64_t credits, int64_t now)
{
    bucket->in_flight++;
    bucket->credits_in_flight += credits;
    bucket->last_start = now;
    bucket->remaining = MAX(bucket->remaining - (bucket->remaining_credits ? credits : 1), 0);
}

bool bucket_delays_starts(const struct bucket *bucket)
{
    return bucket->delay_ms > 0 && bucket->concurrency != 1;
}

void bucket_record_start(struct bucket *bucket, int64_t now)
{
    bucket->last_start = now;
}

void bucket_record_response(struct bucket *bucket, int64_t now)
{
    bucket->last_end = now;
}

static void add_charge(struct sliding_window *window, int64_t amount, int64_t now)
{
    GArray *charges = window->charges;
    if (amount <= 0)
        return;
    if (!charges->len || now - g_array_index(charges, struct charge, charges->len - 1).first_at >
                             window->config.seconds * 1000 / ENTRIES_PER_WINDOW)
        g_array_append_vals(charges, &(struct charge){now}, 1);
    g_array_index(charges, struct charge, charges->len - 1).last_at = now;
    g_array_index(charges, struct charge, charges->len - 1).amount += amount;
    window->total += amount;
}

static void update_quota(struct bucket *bucket, const struct fetch_outcome *outcome, bool counts_credits, int64_t now)
{
    int64_t reset_at = now + MIN(outcome->limits.reset_ms, WAIT_MAX_MS);
    int64_t remaining =
        MAX(outcome->limits.remaining - (counts_credits ? bucket->credits_in_flight : bucket->in_flight), 0);
    /* Responses can arrive out of order, so while others are in flight the lower quota of the same period is kept. */
    bool may_be_stale =
        bucket->in_flight && bucket->reset_at > now && ABS(reset_at - bucket->reset_at) < RESET_TOLERANCE_MS;
    bucket->remaining = may_be_stale ? MIN(bucket->remaining, remaining) : remaining;
    bucket->reset_at = reset_at;
    bucket->remaining_credits = counts_credits;
}

void bucket_release(struct bucket *bucket, int64_t credits, bool is_sent, const struct fetch_outcome *outcome,
                    int64_t now)
{
    bucket->in_flight--;
    bucket->credits_in_flight -= credits;
    int64_t charged = outcome->credits >= 0 ? MIN(outcome->credits, credits) : credits;
    ARRAY_FOREACH (struct sliding_window, window, bucket->windows)
        add_charge(window, !is_sent ? 0 : window->config.credits ? charged : 1, now);
    if (outcome->limits.wait_ms > 0)
        bucket->closed_until = MAX(bucket->closed_until, now + MIN(outcome->limits.wait_ms, WAIT_MAX_MS));
    if (outcome->limits.remaining >= 0 && outcome->limits.reset_ms > 0)
        update_quota(bucket, outcome, outcome->limits.remaining_credits || credits, now);
}

bool bucket_has_persistent_state(const struct bucket *bucket, int64_t now)
{
    return bucket->windows->len || bucket->closed_until > now || bucket->reset_at > now;
}

bool bucket_is_idle(const struct bucket *bucket, int64_t now)
{
    return !bucket->client_limits->len && !bucket->in_flight && !bucket_has_persistent_state(bucket, now) &&
           now - bucket->last_end > RETENTION_MS;
}

char *bucket_serialize(const struct bucket *bucket, int64_t now, int64_t unix_offset)
{
    json_t *windows = json_array();
    ARRAY_FOREACH (struct sliding_window, window, bucket->windows) {
        json_t *charges = json_array();
        ARRAY_FOREACH (struct charge, charge, window->charges)
            json_array_append_new(
                charges, json_pack("[II]", (json_int_t)charge->last_at + unix_offset, (json_int_t)charge->amount));
        json_array_append_new(
            charges, json_pack("[II]", (json_int_t)now + unix_offset,
                               (json_int_t)(window->config.credits ? bucket->credits_in_flight : bucket->in_flight)));
        json_array_append_new(windows, json_pack("{sIsIsbso}", "limit", (json_int_t)window->config.limit, "seconds",
                                                 (json_int_t)window->config.seconds, "credits", window->config.credits,
                                                 "spends", charges));
    }
    g_autoptr(json_t) state = json_pack(
        "{sIsIsIsIsbso}", "at", (json_int_t)now + unix_offset, "closed_until",
        (json_int_t)bucket->closed_until + unix_offset, "reset_at", (json_int_t)bucket->reset_at + unix_offset,
        "remaining", (json_int_t)bucket->remaining, "remaining_credits", bucket->remaining_credits, "windows", windows);
    return json_to_text(state);
}

static int64_t get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

void bucket_restore(struct bucket *bucket, const char *text, int64_t now, int64_t unix_offset)
{
    g_autoptr(json_t) state = json_loads(text, 0, nullptr);
    /* If the system clock was set back, the waits must not grow. */
    unix_offset = MAX(unix_offset, get_integer(state, "at") - now);
    bucket->closed_until = get_integer(state, "closed_until") - unix_offset;
    bucket->reset_at = get_integer(state, "reset_at") - unix_offset;
    bucket->remaining = get_integer(state, "remaining");
    bucket->remaining_credits = json_is_true(json_object_get(state, "remaining_credits"));
    size_t index, charge_index;
    json_t *stored, *charge;
    json_array_foreach (json_object_get(state, "windows"), index, stored) {
        struct sliding_window *window =
            get_window(bucket, (struct rate_window){get_integer(stored, "limit"), get_integer(stored, "seconds"),
                                                    json_is_true(json_object_get(stored, "credits"))});
        json_array_foreach (json_object_get(stored, "spends"), charge_index, charge)
            add_charge(window, json_integer_value(json_array_get(charge, 1)),
                       json_integer_value(json_array_get(charge, 0)) - unix_offset);
    }
}
