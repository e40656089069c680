/* The rate limits of one host or service, shared by all sessions. The caller supplies the time and the locking. */
#pragma once

#include "http/outcome.h"

/* As a time: when a request that is in flight has been released. */
constexpr int64_t TIME_ON_RELEASE = INT64_MAX;

struct bucket;

struct bucket *bucket_new(void);
void bucket_free(struct bucket *bucket);

/* Each client's latest delay and concurrency apply until the client is removed. */
void bucket_set_client_limit(struct bucket *bucket, const void *client, const struct rate_limit *rate_limit);
void bucket_remove_client(struct bucket *bucket, const void *client);

/* When the delay and the concurrency allow the next request. */
int64_t bucket_get_slot_time(const struct bucket *bucket);
/* When the quotas allow a request that costs `credits`. Sets *reason to a static description of the wait. */
int64_t bucket_get_quota_time(struct bucket *bucket, int64_t credits, int64_t now, const char **reason);
/* The delay before the next request, if one ends at `now`. */
int64_t bucket_get_delay_ms(const struct bucket *bucket, int64_t now);
/* Whether the delay is measured from one start to the next, rather than from the end of a request. */
bool bucket_delays_starts(const struct bucket *bucket);

/* The life of a request. bucket_record_start is needed only if it starts later than it was acquired. */
void bucket_acquire(struct bucket *bucket, int64_t credits, int64_t now);
void bucket_record_start(struct bucket *bucket, int64_t now);
void bucket_record_response(struct bucket *bucket, int64_t now);
void bucket_release(struct bucket *bucket, int64_t credits, bool is_sent, const struct fetch_outcome *outcome,
                    int64_t now);

/* Whether it has a quota or a wait that must survive a restart. */
bool bucket_has_persistent_state(const struct bucket *bucket, int64_t now);
/* Whether freeing it would have no effect. */
bool bucket_is_idle(const struct bucket *bucket, int64_t now);

/* The state is JSON with Unix times. `unix_offset` is the Unix time minus `now`. */
char *bucket_serialize(const struct bucket *bucket, int64_t now, int64_t unix_offset);
void bucket_restore(struct bucket *bucket, const char *text, int64_t now, int64_t unix_offset);
