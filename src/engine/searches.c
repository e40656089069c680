#include "engine/searches.h"

#include "engine/admission.h"
#include "engine/ingest.h"
#include "engine/source_set.h"

constexpr uint32_t ORIGINS_MAX = 10'000;

struct searches {
    uint32_t *request_counts; /* outstanding, by origin */
    size_t capacity;
};

struct searches *searches_new(void)
{
    return g_new0(struct searches, 1);
}

void searches_free(struct searches *searches)
{
    g_free(searches->request_counts);
    g_free(searches);
}

static bool is_same_query(const struct origin *origin, const struct origin *other)
{
    return origin->kind == ORIGIN_QUERY && other->kind == ORIGIN_QUERY && origin->source == other->source &&
           g_str_equal(origin->name, other->name);
}

/* The first date of the query's results, which the caller frees: a recent one if an earlier run has completed it. */
static char *make_start_date(const struct engine *engine, const struct origin *origin)
{
    const char *from = engine->spec->published_from;
    for (uint32_t number = 1; number <= run_log_get_current(engine->run_log)->origin_count; number++) {
        const struct origin *earlier = provenance_get_origin(engine->provenance, number);
        if (earlier->state != ORIGIN_COMPLETE || !is_same_query(origin, earlier) ||
            earlier->max_results < origin->max_results)
            continue;
        g_autofree char *update_date = run_log_make_update_date(engine->run_log);
        return g_strdup(g_strcmp0(update_date, from) > 0 ? update_date : from);
    }
    return g_strdup(from);
}

static struct request *make_request(const struct engine *engine, const struct origin *origin, GError **error)
{
    const struct source *source = source_set_get(engine->sources, origin->source);
    if (!source->ops->search) {
        error_set(error, ERROR_INVALID, "the source %s cannot search",
                  source_set_get_name(engine->sources, origin->source));
        return nullptr;
    }
    g_autofree char *from = make_start_date(engine, origin);
    const char *to = engine->spec->published_to;
    struct search_query query = {origin->name, origin->kind == ORIGIN_GENERATED_QUERY, origin->max_results,
                                 from && to && strcmp(from, to) > 0 ? to : from, to};
    return source->ops->search(source, &query, error);
}

bool searches_add_query(const struct engine *engine, const json_t *query, GError **error)
{
    const char *source_name = json_get_string(query, "source");
    struct origin origin = {ORIGIN_QUERY,
                            ORIGIN_QUEUED,
                            source_name ? source_set_find(engine->sources, source_name) : 0,
                            json_get_string(query, "query"),
                            engine->network->step_count,
                            json_get_integer(query, "max_results", DEFAULT_MAX_RESULTS)};
    if (!source_set_get(engine->sources, origin.source))
        return source_name ? error_set(error, ERROR_INVALID,
                                       "the query's source \"%.60s\" is not a source of the session", source_name)
                           : error_set(error, ERROR_INVALID, "a query needs a source, and the session has none");
    if (provenance_count_origins(engine->provenance) >= ORIGINS_MAX)
        return error_set(error, ERROR_CONFLICT, "the session has %u files and queries, which is the limit",
                         ORIGINS_MAX);
    struct request *request = make_request(engine, &origin, error);
    if (!request)
        return false;
    request_free(request);
    provenance_add_origin(engine->provenance, origin);
    return true;
}

static void add_action(const struct engine *engine, struct action action, const struct action *parent,
                       uint32_t stored_number)
{
    ARRAY_RESERVE(engine->searches->request_counts, engine->searches->capacity, action.origin + 1);
    engine->searches->request_counts[action.origin]++;
    source_set_add_action(engine, action.source, action, parent, stored_number);
}

void searches_restore_action(const struct engine *engine, struct action action, uint32_t stored_number)
{
    add_action(engine, action, nullptr, stored_number);
}

static void report_failure(const struct engine *engine, uint32_t number, const char *failure)
{
    const struct origin *origin = provenance_get_origin(engine->provenance, number);
    g_autofree char *id = g_strconcat("query: ", origin->name, nullptr);
    if (failure)
        issue_log_add(engine->issue_log, &(struct fetch_issue){id, ISSUE_CUT_SHORT, failure}, ISSUE_RETRYABLE, 0);
    else
        issue_log_remove(engine->issue_log, id, ISSUE_CUT_SHORT);
    provenance_update_origin(engine->provenance, number, failure ? ORIGIN_INCOMPLETE : ORIGIN_QUEUED,
                             origin->hit_count);
}

bool searches_start_next(const struct engine *engine, uint8_t source)
{
    for (uint32_t number = 1; provenance_count_in_state(engine->provenance, ORIGIN_QUEUED) &&
                              number <= provenance_count_origins(engine->provenance);
         number++) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        if (origin->state != ORIGIN_QUEUED || origin->source != source)
            continue;
        g_autoptr(GError) error = nullptr;
        struct request *request = make_request(engine, origin, &error);
        provenance_update_origin(engine->provenance, number, ORIGIN_RUNNING, 0);
        if (request)
            add_action(engine, (struct action){ACTION_SEARCH, source, request, .origin = number}, nullptr, 0);
        else
            report_failure(engine, number, error->message);
        return true;
    }
    return false;
}

void searches_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                            const char *failure)
{
    const struct origin *origin = provenance_get_origin(engine->provenance, action->origin);
    const GArray *members = provenance_get_members(engine->provenance, action->origin);
    struct ingest *ingest = ingest_begin(engine, action->source, result, nullptr, 0);
    ARRAY_FOREACH (struct record, record, result->records) {
        node_t node = members->len < origin->max_results ? ingest_add_record(ingest, record->id) : NO_NODE;
        if (node == NO_NODE)
            continue;
        provenance_add_member(engine->provenance, action->origin, node);
        node_t survivor = network_resolve_merges(engine->network, node);
        if (node_is_open(get_node(engine, survivor)))
            admission_make_root(engine, survivor, false, nullptr);
    }
    ingest_finish(ingest);

    while (result->requests->len && members->len < origin->max_results) {
        struct request *request = g_ptr_array_steal_index(result->requests, 0);
        add_action(engine, (struct action){ACTION_SEARCH, action->source, request, .origin = action->origin}, action,
                   0);
    }
    bool is_over = !--engine->searches->request_counts[action->origin] && origin->state == ORIGIN_RUNNING;
    enum origin_state state = result->is_search_incomplete ? ORIGIN_INCOMPLETE
                              : is_over                    ? ORIGIN_COMPLETE
                                                           : origin->state;
    provenance_update_origin(engine->provenance, action->origin, state, MAX(origin->hit_count, result->hit_count));
    if (failure)
        report_failure(engine, action->origin, failure);
}

void searches_repeat_queries(const struct engine *engine)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GArray) repeats = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t number = provenance_count_origins(engine->provenance); number; number--) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        /* If the latest attempt is not complete, that one goes on instead. */
        if (origin->kind == ORIGIN_QUERY &&
            g_hash_table_add(listed, g_strdup_printf("%u %s", origin->source, origin->name)) &&
            origin->state == ORIGIN_COMPLETE)
            g_array_prepend_val(repeats, number);
    }
    ARRAY_FOREACH (uint32_t, number, repeats) {
        const struct origin *origin = provenance_get_origin(engine->provenance, *number);
        provenance_add_origin(engine->provenance,
                              (struct origin){ORIGIN_QUERY, ORIGIN_QUEUED, origin->source, origin->name,
                                              engine->network->step_count, origin->max_results});
    }
}

void searches_retry_abandoned(const struct engine *engine)
{
    for (uint32_t number = 1; number <= provenance_count_origins(engine->provenance); number++)
        if (provenance_get_origin(engine->provenance, number)->state == ORIGIN_INCOMPLETE)
            report_failure(engine, number, nullptr);
}
