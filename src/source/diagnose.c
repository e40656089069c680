#include "source/diagnose.h"

constexpr size_t LIST_MAX_ITEMS = 100;
constexpr size_t TEXT_MAX_BYTES = 20'000;

static bool run_action(struct source_lookup *lookup, enum action_kind kind, const struct fetch_item *node,
                       struct parse_result *combined, GError **error)
{
    struct source *source = source_lookup_get_source(lookup);
    struct parse_result *result = parse_result_new();
    source_lookup_add_seed(lookup, node->id);
    source->ops->plan(source, kind, node, 1, result);
    bool ok = source_lookup_run(lookup, kind, result, error);
    parse_result_append(combined, result);
    parse_result_free(result);
    return ok;
}

static bool fetch_node_and_links(struct source_lookup *lookup, const char *id, struct parse_result *result,
                                 GError **error)
{
    if (!run_action(lookup, ACTION_FETCH, &(struct fetch_item){id}, result, error))
        return false;
    const struct record *record = parse_result_find_record(result, parse_result_resolve_alias(result, id));
    const struct fetch_issue *issue = parse_result_find_dropping_issue(result, id);
    if (!record)
        return error_set(error, ERROR_NOT_FOUND, "%s", issue ? issue->reason : "no response had a record of it");
    if (source_lookup_get_source(lookup)->has_list_requests &&
        !run_action(lookup, ACTION_EXPAND, &(struct fetch_item){record->id, *record}, result, error))
        return false;
    return !source_lookup_get_outage(lookup) ||
           error_set(error, ERROR_UPSTREAM, "%s", source_lookup_get_outage(lookup));
}

static json_t *describe_links(const struct parse_result *result)
{
    static const char *const direction_names[] = {nullptr, "out", "in", "both"};
    json_t *links = json_array();
    for (unsigned i = 0; i < MIN(result->links->len, LIST_MAX_ITEMS); i++) {
        const struct parsed_link *link = &g_array_index(result->links, struct parsed_link, i);
        const struct record *record = parse_result_find_record(result, link->to);
        const char *preview = record && record->text ? record->text : link->preview;
        json_array_append_new(links,
                              json_pack("{ssssso}", "id", link->to, "direction", direction_names[link->direction],
                                        "preview", source_lookup_quote_text(preview, LOOKUP_PREVIEW_BYTES)));
    }
    return links;
}

static json_t *describe_aliases(const struct parse_result *result)
{
    json_t *aliases = json_array();
    ARRAY_FOREACH (struct alias, alias, result->aliases)
        if (json_array_size(aliases) < LIST_MAX_ITEMS)
            json_array_append_new(aliases, json_pack("{ssss}", "alias", alias->alias, "canonical", alias->canonical));
    return aliases;
}

static json_t *describe_issues(const struct parse_result *result)
{
    json_t *issues = json_array();
    ARRAY_FOREACH (struct fetch_issue, issue, result->issues)
        if (json_array_size(issues) < LIST_MAX_ITEMS || issue->kind > ISSUE_SKIPPED)
            json_array_append_new(issues, json_pack("{ssssss}", "id", issue->id, "kind",
                                                    issue_kind_get_name(issue->kind), "reason", issue->reason));
    return issues;
}

json_t *source_diagnose(struct source_lookup *lookup, const char *raw_id, GError **error)
{
    g_autofree char *requested_id = source_normalize(source_lookup_get_source(lookup), raw_id, error);
    if (!requested_id)
        return nullptr;
    json_t *trace = json_array();
    source_lookup_set_trace(lookup, trace);
    struct parse_result *result = parse_result_new();
    g_autoptr(GError) failure = nullptr;
    bool ok = fetch_node_and_links(lookup, requested_id, result, &failure);
    const char *id = parse_result_resolve_alias(result, requested_id);
    const struct record *record = parse_result_find_record(result, id);
    json_t *report =
        json_pack("{ss ss? so so so so si so so}", "id", id, "problem", ok ? nullptr : failure->message, "requests",
                  trace, "node", record ? source_lookup_describe_record(record, TEXT_MAX_BYTES) : json_null(), "spent",
                  source_lookup_get_usage(lookup), "links", describe_links(result), "link_count",
                  (int)result->links->len, "aliases", describe_aliases(result), "notes", describe_issues(result));
    parse_result_free(result);
    return report;
}
