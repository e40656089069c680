/* A seed has up to four names: id, DOI, PMID and title. Round n looks up the nth name of each unresolved seed. */
#include "source/resolve.h"

#include "source/title_id.h"

constexpr int SEED_MAX_NAMES = 4;
constexpr int64_t GRAPH_TITLE_CANDIDATES = 1000;

struct seed {
    char *names[SEED_MAX_NAMES + 1];
    json_t *result;
    int tried_count;
    bool is_final;
};

struct seed_resolver {
    struct source_lookup *lookup;
    struct source *source;
    struct seed *seeds;
    size_t seed_count;
    int round;
    bool is_dry_run;
    json_int_t planned_requests, planned_credits;
    GError *stop_error;
};

static void set_state(struct seed *seed, const char *state, const char *name, const char *reason)
{
    json_decref(seed->result);
    seed->result = json_pack("{ss ss ss? sn sn sn ss? sn}", "state", state, "by",
                             name && title_id_parse(name, nullptr) ? "title" : "id", "id",
                             g_str_equal(state, "unchecked") ? name : nullptr, "title", "text", "attrs", "reason",
                             reason, "duplicate_of");
}

static void read_seed(const struct source *source, const json_t *input, struct seed *seed)
{
    g_autofree char *pmid = json_scalar_to_text(json_object_get(input, "pmid"));
    g_autofree char *year = json_scalar_to_text(json_object_get(input, "year"));
    const char *title = source->can_search ? json_get_string(input, "title") : nullptr;
    char *raw_names[SEED_MAX_NAMES] = {
        json_scalar_to_text(json_is_object(input) ? json_object_get(input, "id") : input),
        g_strdup(json_get_string(input, "doi")), pmid && *pmid ? g_strconcat("pmid:", pmid, nullptr) : nullptr,
        title && *title ? title_id_format(title, year ? (int)g_ascii_strtoll(year, nullptr, 10) : 0) : nullptr};
    g_autoptr(GError) error = nullptr;
    for (int i = 0, count = 0; i < SEED_MAX_NAMES; i++) {
        g_autofree char *name =
            raw_names[i] ? source_normalize(source, raw_names[i], error ? nullptr : &error) : nullptr;
        if (name && !g_strv_contains((const char *const *)seed->names, name))
            seed->names[count++] = g_steal_pointer(&name);
        g_free(raw_names[i]);
    }
    if (seed->names[0])
        set_state(seed, "unchecked", seed->names[0], nullptr);
    else
        set_state(seed, "invalid", nullptr,
                  error ? error->message : "it has no id, and no title that can be searched for");
}

/* If the look-up was interrupted, a name that `result` does not mention stays untried. */
static void update_seed(struct seed *seed, const struct parse_result *result, bool is_interrupted)
{
    const char *name = seed->names[seed->tried_count];
    const struct record *record = parse_result_find_record(result, parse_result_resolve_alias(result, name));
    const struct fetch_issue *issue = parse_result_find_dropping_issue(result, name);
    if (is_interrupted && !record && !issue)
        return;
    seed->tried_count++;
    seed->is_final = record || (issue && issue->kind != ISSUE_MISSING);
    if (record) {
        set_state(seed, "found", name, nullptr);
        json_object_update_new(seed->result, source_lookup_describe_record(record, LOOKUP_PREVIEW_BYTES));
    } else {
        set_state(seed, issue_kind_get_name(issue ? issue->kind : ISSUE_MISSING), name,
                  issue ? issue->reason : "the source does not know it");
    }
}

static bool is_pending(const struct seed_resolver *resolver, const struct seed *seed)
{
    return !seed->is_final && seed->names[resolver->round];
}

/* A definition accepts a title as an id, but a graph must be searched. Returns false if this does not apply. */
static bool search_graph_for_title(struct seed_resolver *resolver, const char *name, struct parse_result *result)
{
    const struct source *source = resolver->source;
    int year;
    const char *title = title_id_parse(name, &year);
    if (!title || !source->dataset || resolver->is_dry_run)
        return false;
    struct search_query query = {title, .max_results = GRAPH_TITLE_CANDIDATES};
    parse_result_add_request(result, source->ops->search(source, &query, nullptr));
    if (source_lookup_run(resolver->lookup, ACTION_FETCH, result, &resolver->stop_error))
        ARRAY_FOREACH (struct record, record, result->records)
            if (title_matches_record(title, year, record))
                parse_result_add_alias(result, name, record->id);
    return true;
}

/* `batch` holds the names of the pending seeds from index `start` to `end`. */
static void resolve_batch(struct seed_resolver *resolver, size_t start, size_t end, const GArray *batch)
{
    struct parse_result *result = parse_result_new();
    const struct fetch_item *nodes = (struct fetch_item *)batch->data;
    if (!search_graph_for_title(resolver, nodes->id, result))
        resolver->source->ops->plan(resolver->source, ACTION_FETCH, nodes, batch->len, result);
    for (unsigned i = 0; i < result->requests->len; i++) {
        const struct request *request = result->requests->pdata[i];
        resolver->planned_requests += request->url != nullptr;
        resolver->planned_credits += request->credits;
    }
    if (!resolver->is_dry_run) {
        bool ok =
            !resolver->stop_error && source_lookup_run(resolver->lookup, ACTION_FETCH, result, &resolver->stop_error);
        for (struct seed *seed = resolver->seeds + start; seed < resolver->seeds + end; seed++)
            if (is_pending(resolver, seed))
                update_seed(seed, result, !ok);
    }
    parse_result_free(result);
}

static void run_round(struct seed_resolver *resolver)
{
    size_t batch_size = MAX(resolver->source->fetch_batch, 1);
    for (size_t start = 0, end = 0; start < resolver->seed_count && !resolver->stop_error; start = end) {
        g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct fetch_item));
        g_autoptr(GHashTable) batch_names = g_hash_table_new(g_str_hash, g_str_equal);
        for (; end < resolver->seed_count && batch->len < batch_size; end++) {
            char *name = resolver->seeds[end].names[resolver->round];
            if (is_pending(resolver, &resolver->seeds[end]) && g_hash_table_add(batch_names, name))
                g_array_append_vals(batch, &(struct fetch_item){name}, 1);
        }
        if (batch->len)
            resolve_batch(resolver, start, end, batch);
    }
}

/* Returns the seeds' results in order, and frees the seeds. */
static json_t *collect_results(const struct seed_resolver *resolver, const json_t *inputs, bool *has_answer)
{
    g_autoptr(json_t) first_indexes = json_object();
    json_t *results = json_array();
    for (size_t index = 0; index < resolver->seed_count; index++) {
        struct seed *seed = &resolver->seeds[index];
        *has_answer |=
            g_strv_contains(STRING_LIST("found", "missing", "skipped"), json_get_string(seed->result, "state"));
        if (resolver->stop_error && !seed->is_final && seed->names[seed->tried_count])
            set_state(seed, "unchecked", seed->names[seed->tried_count], resolver->stop_error->message);
        if (json_is_string(json_array_get(inputs, index)))
            json_object_set(seed->result, "pasted", json_array_get(inputs, index));
        const char *id = json_get_string(seed->result, "id");
        if (id && json_object_get(first_indexes, id))
            json_object_set(seed->result, "duplicate_of", json_object_get(first_indexes, id));
        else if (id)
            json_object_set_new(first_indexes, id, json_integer((json_int_t)index));
        json_array_append_new(results, seed->result);
        for (int i = 0; i < SEED_MAX_NAMES; i++)
            g_free(seed->names[i]);
    }
    return results;
}

json_t *source_resolve_seeds(struct source_lookup *lookup, const json_t *inputs, bool is_dry_run, GError **error)
{
    g_autofree struct seed *seeds = g_new0(struct seed, json_array_size(inputs) + 1);
    struct seed_resolver resolver = {lookup, source_lookup_get_source(lookup), seeds, json_array_size(inputs),
                                     .is_dry_run = is_dry_run};
    for (size_t i = 0; i < resolver.seed_count; i++)
        read_seed(resolver.source, json_array_get(inputs, i), &seeds[i]);

    json_int_t first_round_requests = 0, first_round_credits = 0;
    for (; resolver.round < SEED_MAX_NAMES && !resolver.source->has_anchor_previews; resolver.round++) {
        run_round(&resolver);
        if (!resolver.round) {
            first_round_requests = resolver.planned_requests;
            first_round_credits = resolver.planned_credits;
        }
    }
    bool has_answer = false;
    g_autoptr(json_t) results = collect_results(&resolver, inputs, &has_answer);
    g_autoptr(GError) stop_error = resolver.stop_error;
    /* Results that were paid for are returned even if the look-up had to stop. */
    if (!has_answer && (stop_error || source_lookup_get_outage(lookup))) {
        error_set(error, stop_error ? stop_error->code : ERROR_UPSTREAM, "%s",
                  stop_error ? stop_error->message : source_lookup_get_outage(lookup));
        return nullptr;
    }
    json_t *estimate =
        is_dry_run ? json_pack("{sIsIsIsI}", "requests", first_round_requests, "credits", first_round_credits,
                               "most_requests", resolver.planned_requests, "most_credits", resolver.planned_credits)
                   : nullptr;
    return json_pack("{sO so so*}", "seeds", results, "spent", source_lookup_get_usage(lookup), "estimate", estimate);
}
