#include "source/parse_result.h"

constexpr int ALIAS_MAX_HOPS = 20;

static void clear_record(void *record)
{
    json_decref(((struct record *)record)->attrs);
}

struct parse_result *parse_result_new(void)
{
    struct parse_result *result = g_new0(struct parse_result, 1);
    result->records = g_array_new(FALSE, FALSE, sizeof(struct record));
    g_array_set_clear_func(result->records, clear_record);
    result->links = g_array_new(FALSE, FALSE, sizeof(struct parsed_link));
    result->aliases = g_array_new(FALSE, FALSE, sizeof(struct alias));
    result->issues = g_array_new(FALSE, FALSE, sizeof(struct fetch_issue));
    result->state_entries = g_array_new(FALSE, FALSE, sizeof(struct source_state_entry));
    result->modifications = g_array_new(FALSE, FALSE, sizeof(struct modification));
    result->requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    result->seeds = g_ptr_array_new();
    result->strings = g_string_chunk_new(4096);
    fetch_outcome_reset(&result->outcome);
    return result;
}

void parse_result_clear(struct parse_result *result)
{
    GArray *arrays[] = {result->records, result->links,         result->aliases,
                        result->issues,  result->state_entries, result->modifications};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_set_size(arrays[i], 0);
    g_ptr_array_set_size(result->requests, 0);
    g_ptr_array_set_size(result->seeds, 0);
    g_string_chunk_clear(result->strings);
    result->hit_count = 0;
    result->is_search_incomplete = false;
    fetch_outcome_reset(&result->outcome);
}

void parse_result_free(struct parse_result *result)
{
    if (!result)
        return;
    GArray *arrays[] = {result->records, result->links,         result->aliases,
                        result->issues,  result->state_entries, result->modifications};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(result->requests);
    g_ptr_array_unref(result->seeds);
    g_string_chunk_free(result->strings);
    g_free(result->outcome.reason);
    g_free(result);
}

const char *parse_result_copy_string(struct parse_result *result, const char *text)
{
    return text ? g_string_chunk_insert(result->strings, text) : nullptr;
}

G_GNUC_PRINTF(2, 0) static const char *format_reason(struct parse_result *result, const char *format, va_list arguments)
{
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    return parse_result_copy_string(result, valid);
}

void parse_result_add_record(struct parse_result *result, const char *id, const char *text, json_t *attrs,
                             const char *payload)
{
    struct record record = {parse_result_copy_string(result, id), parse_result_copy_string(result, text), attrs,
                            parse_result_copy_string(result, payload)};
    g_array_append_val(result->records, record);
}

void parse_result_add_link(struct parse_result *result, struct parsed_link link)
{
    GArray *links = result->links;
    const char *previous = links->len ? g_array_index(links, struct parsed_link, links->len - 1).from : nullptr;
    link.from = previous && g_str_equal(previous, link.from) ? previous : parse_result_copy_string(result, link.from);
    link.to = parse_result_copy_string(result, link.to);
    link.preview = parse_result_copy_string(result, link.preview);
    link.direction = link.direction ? link.direction : DIRECTION_OUT;
    g_array_append_val(links, link);
}

void parse_result_add_alias(struct parse_result *result, const char *alias, const char *canonical)
{
    g_array_append_vals(
        result->aliases,
        &(struct alias){parse_result_copy_string(result, alias), parse_result_copy_string(result, canonical)}, 1);
}

void parse_result_add_issue(struct parse_result *result, const char *id, enum issue_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct fetch_issue issue = {parse_result_copy_string(result, id), kind, format_reason(result, format, arguments)};
    va_end(arguments);
    g_array_append_val(result->issues, issue);
}

void parse_result_add_state(struct parse_result *result, const char *key, const char *value)
{
    g_array_append_vals(
        result->state_entries,
        &(struct source_state_entry){parse_result_copy_string(result, key), parse_result_copy_string(result, value)},
        1);
}

void parse_result_add_seed(struct parse_result *result, const char *id)
{
    g_ptr_array_add(result->seeds, (char *)parse_result_copy_string(result, id));
}

void parse_result_add_modification(struct parse_result *result, const char *id, int64_t time)
{
    g_array_append_vals(result->modifications, &(struct modification){parse_result_copy_string(result, id), time}, 1);
}

void parse_result_add_request(struct parse_result *result, struct request *request)
{
    g_ptr_array_add(result->requests, request);
}

void parse_result_append(struct parse_result *result, const struct parse_result *addition)
{
    result->hit_count = MAX(result->hit_count, addition->hit_count);
    ARRAY_FOREACH (struct record, record, addition->records) {
        parse_result_add_record(result, record->id, record->text, json_incref(record->attrs), record->payload);
        g_array_index(result->records, struct record, result->records->len - 1).markdown =
            parse_result_copy_string(result, record->markdown);
    }
    ARRAY_FOREACH (struct parsed_link, link, addition->links)
        parse_result_add_link(result, *link);
    ARRAY_FOREACH (struct alias, alias, addition->aliases)
        parse_result_add_alias(result, alias->alias, alias->canonical);
    ARRAY_FOREACH (struct fetch_issue, issue, addition->issues) {
        parse_result_add_issue(result, issue->id, issue->kind, "%s", issue->reason);
        g_array_index(result->issues, struct fetch_issue, result->issues->len - 1).is_retryable = issue->is_retryable;
    }
    ARRAY_FOREACH (struct source_state_entry, entry, addition->state_entries)
        parse_result_add_state(result, entry->key, entry->value);
    for (unsigned i = 0; i < addition->seeds->len; i++)
        parse_result_add_seed(result, addition->seeds->pdata[i]);
}

const char *parse_result_resolve_alias(const struct parse_result *result, const char *id)
{
    const char *previous_id = nullptr;
    for (int hop = 0; hop < ALIAS_MAX_HOPS && id != previous_id; hop++) {
        previous_id = id;
        ARRAY_FOREACH (struct alias, alias, result->aliases)
            if (id == previous_id && g_str_equal(alias->alias, id))
                id = alias->canonical;
    }
    return id;
}

const struct record *parse_result_find_record(const struct parse_result *result, const char *id)
{
    const struct record *last = nullptr;
    ARRAY_FOREACH (struct record, record, result->records)
        if (g_str_equal(record->id, id))
            last = record;
    return last;
}

const struct fetch_issue *parse_result_find_dropping_issue(const struct parse_result *result, const char *id)
{
    const char *canonical = parse_result_resolve_alias(result, id);
    ARRAY_FOREACH (struct fetch_issue, issue, result->issues)
        if (issue->kind <= ISSUE_SKIPPED && (g_str_equal(issue->id, id) || g_str_equal(issue->id, canonical)))
            return issue;
    return nullptr;
}

bool parse_result_accept_status(struct parse_result *result, const struct request *request,
                                const struct response *response)
{
    if ((response->status == 404 || response->status == 410) && request->subject) {
        parse_result_add_issue(result, request->subject, ISSUE_MISSING, "it does not exist (HTTP %d)",
                               response->status);
        return false;
    }
    struct request *redirect = nullptr;
    bool is_success = fetch_outcome_accept_status(&result->outcome, request, response, &redirect);
    if (redirect)
        parse_result_add_request(result, redirect);
    return is_success;
}
