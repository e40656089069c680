#include "service/reviewers.h"

#include "base/array.h"
#include "base/fiber.h"
#include "base/lock.h"

constexpr unsigned MAX_REVIEWERS = 1000;

struct reviewer {
    uint32_t id;
    char *name, *token_digest;
};

struct reviewers {
    struct store *store;
    struct fiber_mutex write_mutex; /* held across a commit, so that the list and the store change in the same order */
    pthread_mutex_t mutex;
    GArray *list;
};

static void clear_reviewer(void *data)
{
    struct reviewer *reviewer = data;
    g_free(reviewer->name);
    g_free(reviewer->token_digest);
}

struct reviewers *reviewers_open(struct store *store, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return nullptr;
    struct reviewers *reviewers = g_new(struct reviewers, 1);
    *reviewers = (struct reviewers){store, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .list = g_array_new(FALSE, FALSE, sizeof(struct reviewer))};
    g_array_set_clear_func(reviewers->list, clear_reviewer);
    sqlite3_stmt *rows = db_query(db, "SELECT id, name, token_digest FROM reviewers ORDER BY id", "");
    while (db_next_row(db, rows)) {
        struct reviewer reviewer = {sqlite3_column_int(rows, 0), g_strdup(db_get_text(rows, 1)),
                                    g_strdup(db_get_text(rows, 2))};
        g_array_append_val(reviewers->list, reviewer);
    }
    if (!db_check(db, error))
        g_clear_pointer(&reviewers, reviewers_close);
    return reviewers;
}

void reviewers_close(struct reviewers *reviewers)
{
    g_array_unref(reviewers->list);
    g_free(reviewers);
}

static char *compute_digest(const char *token)
{
    return token ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1) : nullptr;
}

uint32_t reviewers_authenticate(struct reviewers *reviewers, const char *token)
{
    g_autofree char *digest = compute_digest(token);
    LOCK_GUARD(&reviewers->mutex);
    ARRAY_FOREACH (struct reviewer, reviewer, reviewers->list)
        if (digest && !g_strcmp0(reviewer->token_digest, digest))
            return reviewer->id;
    return 0;
}

static json_t *describe_reviewer(const struct reviewer *reviewer)
{
    return json_pack("{so ss sb}", "id", json_sprintf("%u", reviewer->id), "name", reviewer->name, "active",
                     reviewer->token_digest != nullptr);
}

json_t *reviewers_describe(struct reviewers *reviewers, int64_t id)
{
    LOCK_GUARD(&reviewers->mutex);
    ARRAY_FOREACH (struct reviewer, reviewer, reviewers->list)
        if (reviewer->id == id)
            return describe_reviewer(reviewer);
    return nullptr;
}

json_t *reviewers_list(struct reviewers *reviewers)
{
    json_t *list = json_array();
    LOCK_GUARD(&reviewers->mutex);
    ARRAY_FOREACH (struct reviewer, reviewer, reviewers->list)
        json_array_append_new(list, describe_reviewer(reviewer));
    return list;
}

static bool check_new_name(struct reviewers *reviewers, const char *name, GError **error)
{
    LOCK_GUARD(&reviewers->mutex);
    ARRAY_FOREACH (struct reviewer, reviewer, reviewers->list)
        if (!g_ascii_strcasecmp(reviewer->name, name))
            return error_set(error, ERROR_CONFLICT, "reviewer %u is already named \"%s\"; rotate their token instead",
                             reviewer->id, reviewer->name);
    if (!*name || !g_ascii_strcasecmp(name, "owner") || !g_ascii_strcasecmp(name, "judge"))
        return error_set(error, ERROR_INVALID, "name must not be blank, or the reserved \"owner\" or \"judge\"");
    return reviewers->list->len < MAX_REVIEWERS ||
           error_set(error, ERROR_CONFLICT, "there are %u reviewers, which is the limit", MAX_REVIEWERS);
}

static void insert_reviewer(struct db *db, void *data)
{
    struct reviewer *reviewer = data;
    reviewer->id = db_run(db, "INSERT INTO reviewers (name, token_digest) VALUES (?, ?) RETURNING id", "ss",
                          reviewer->name, reviewer->token_digest);
}

bool reviewers_add(struct reviewers *reviewers, const char *name, const char *token, uint32_t *id, GError **error)
{
    g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&reviewers->write_mutex);
    struct reviewer reviewer = {0, g_strstrip(g_strdup(name)), compute_digest(token)};
    if (!check_new_name(reviewers, reviewer.name, error) ||
        !store_write(reviewers->store, insert_reviewer, &reviewer, error)) {
        clear_reviewer(&reviewer);
        return false;
    }
    LOCK_GUARD(&reviewers->mutex);
    g_array_append_val(reviewers->list, reviewer);
    *id = reviewer.id;
    return true;
}

static void update_digest(struct db *db, void *data)
{
    const struct reviewer *reviewer = data;
    db_run(db, "UPDATE reviewers SET token_digest = ? WHERE id = ?", "si", reviewer->token_digest, (int)reviewer->id);
}

bool reviewers_set_token(struct reviewers *reviewers, uint32_t id, const char *token, GError **error)
{
    g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&reviewers->write_mutex);
    g_autofree char *digest = compute_digest(token);
    if (!store_write(reviewers->store, update_digest, &(struct reviewer){id, nullptr, digest}, error))
        return false;
    LOCK_GUARD(&reviewers->mutex);
    ARRAY_FOREACH (struct reviewer, reviewer, reviewers->list) {
        if (reviewer->id == id) {
            g_free(reviewer->token_digest);
            reviewer->token_digest = g_steal_pointer(&digest);
        }
    }
    return true;
}
