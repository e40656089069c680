#include "service/tickets.h"

#include "base/clock.h"
#include "base/lock.h"
#include "service/tokens.h"

constexpr int64_t TICKET_LIFETIME_MS = 60'000;
constexpr unsigned MAX_TICKETS = 1000;

struct tickets {
    pthread_mutex_t mutex;
    GHashTable *grants; /* ticket -> struct grant */
};

struct grant {
    int64_t expires_at;
    char *path, *reviewer_token;
};

static void free_grant(void *data)
{
    struct grant *grant = data;
    g_free(grant->path);
    g_free(grant->reviewer_token);
    g_free(grant);
}

struct tickets *tickets_new(void)
{
    struct tickets *tickets = g_new(struct tickets, 1);
    *tickets =
        (struct tickets){PTHREAD_MUTEX_INITIALIZER, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_grant)};
    return tickets;
}

void tickets_free(struct tickets *tickets)
{
    g_hash_table_unref(tickets->grants);
    g_free(tickets);
}

static gboolean is_expired(void *, void *grant, void *now)
{
    return ((struct grant *)grant)->expires_at < *(int64_t *)now;
}

char *tickets_issue(struct tickets *tickets, const char *path, const char *reviewer_token, GError **error)
{
    int64_t now = clock_get_monotonic_ms();
    LOCK_GUARD(&tickets->mutex);
    g_hash_table_foreach_remove(tickets->grants, is_expired, &now);
    if (g_hash_table_size(tickets->grants) >= MAX_TICKETS) {
        error_set(error, ERROR_UNAVAILABLE, "%u tickets were issued in the last minute, which is the limit",
                  MAX_TICKETS);
        return nullptr;
    }
    struct grant *grant = g_new(struct grant, 1);
    *grant = (struct grant){now + TICKET_LIFETIME_MS, g_strndup(path, strcspn(path, "?")), g_strdup(reviewer_token)};
    char *ticket = token_generate();
    g_hash_table_insert(tickets->grants, g_strdup(ticket), grant);
    return ticket;
}

bool tickets_is_valid(struct tickets *tickets, const char *ticket, const char *path, char **reviewer_token)
{
    LOCK_GUARD(&tickets->mutex);
    const struct grant *grant = g_hash_table_lookup(tickets->grants, ticket);
    bool is_valid = grant && grant->expires_at >= clock_get_monotonic_ms() && g_str_equal(path, grant->path);
    *reviewer_token = is_valid ? g_strdup(grant->reviewer_token) : nullptr;
    return is_valid;
}
