#include "engine/spec.h"

#include "base/fields.h"
#include "format/doi.h"

constexpr int64_t DEFAULT_NODE_BUDGET = 1000;

static void read_mutable_fields(struct spec *spec)
{
    const json_t *budget = json_object_get(spec->json, "budget"), *stop = json_object_get(spec->json, "stop");
    bool is_node_limit_lifted = json_is_null(json_object_get(budget, "nodes"));
    spec->name = json_get_string(spec->json, "name");
    spec->max_depth = json_get_integer(spec->json, "max_depth", UNLIMITED);
    spec->total_targets = json_get_integer(spec->json, "total_targets", 0);
    spec->concurrency = json_get_integer(spec->json, "concurrency", 0);
    spec->node_budget = json_get_integer(budget, "nodes", is_node_limit_lifted ? UNLIMITED : DEFAULT_NODE_BUDGET);
    spec->budget.requests = json_get_integer(budget, "requests", UNLIMITED);
    spec->budget.credits = json_get_integer(budget, "credits", UNLIMITED);
    spec->budget.tokens = json_get_integer(budget, "tokens", UNLIMITED);
    spec->stop_targets = json_get_integer(stop, "targets", UNLIMITED);
    spec->stop_misses = json_get_integer(stop, "misses_in_a_row", UNLIMITED);
    spec->stop_recall = json_get_number(stop, "recall", 0);
}

static json_t *get_non_null(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? nullptr : value;
}

static json_t *read_strategy(const json_t *object, GError **error)
{
    const json_t *strategy = get_non_null(object, "strategy");
    return strategy ? plugin_read_spec(strategy, "strategy", error) : json_pack("{ss}", "type", "guided");
}

static bool read_sources(struct spec *spec, GError **error)
{
    json_t *source = get_non_null(spec->json, "source"), *sources = get_non_null(spec->json, "sources");
    if (source && sources)
        return error_set(error, ERROR_INVALID, "give either \"source\" or \"sources\", not both");
    spec->sources = sources ? json_incref(sources) : json_pack("[O*]", source);
    return true;
}

static bool read_dates(struct spec *spec, GError **error)
{
    const json_t *published = json_object_get(spec->json, "published");
    spec->published_from = json_get_string(published, "from");
    spec->published_to = json_get_string(published, "to");
    return !spec->published_from || !spec->published_to || strcmp(spec->published_from, spec->published_to) <= 0 ||
           error_set(error, ERROR_INVALID, "published.from (%s) is after published.to (%s)", spec->published_from,
                     spec->published_to);
}

static bool read_model_inputs(struct spec *spec, GError **error)
{
    /* The words that decide the label are also a good start for the model. */
    const json_t *keywords = get_non_null(spec->json, "keywords");
    spec->keywords = json_to_strings(keywords ? keywords : json_object_get(spec->judge, "keywords"));
    spec->features = json_to_strings(json_object_get(spec->json, "features"));
    spec->description = json_get_string(spec->json, "description");
    spec->random_seed = json_get_integer(spec->json, "random_seed", 1);
    const char *label_field = json_get_string(spec->judge, "field");
    for (char **feature = spec->features; label_field && *feature; feature++)
        if (g_ascii_strcasecmp(*feature, label_field) == 0)
            return error_set(error, ERROR_INVALID, "features may not include \"%s\": the judge reads the label from it",
                             label_field);
    return true;
}

struct spec *spec_new(const json_t *request, GError **error)
{
    struct spec *spec = g_new0(struct spec, 1);
    spec->json = json_copy((json_t *)request);
    spec->imports = json_incref(get_non_null(request, "imports"));
    json_object_del(spec->json, "imports");
    /* A review follows the citations of its included records only. */
    if (!get_non_null(request, "expand") && (spec->imports || json_array_size(json_object_get(request, "queries"))))
        json_object_set_new(spec->json, "expand", json_string("targets"));
    spec->expansion = json_get_choice(spec->json, "expand", STRING_LIST("all", "targets"), EXPAND_DEFAULT);
    spec->generates_queries = json_get_boolean(request, "generated_queries", false);
    /* The criteria are a description of the targets, which gives the ranking its start. */
    json_t *criteria = json_object_get(json_object_get(request, "judge"), "criteria");
    if (criteria && !get_non_null(request, "description"))
        json_object_set(spec->json, "description", criteria);
    spec->reviewers_per_record = json_get_integer(json_object_get(request, "judge"), "reviewers_per_record", 1);
    read_mutable_fields(spec);
    if (read_sources(spec, error) && read_dates(spec, error) &&
        (spec->judge = plugin_read_spec(json_object_get(request, "judge"), "judge", error)) &&
        (spec->strategy = read_strategy(request, error)) && read_model_inputs(spec, error))
        return spec;
    spec_free(spec);
    return nullptr;
}

void spec_free(struct spec *spec)
{
    json_decref(spec->json);
    json_decref(spec->imports);
    json_decref(spec->sources);
    json_decref(spec->judge);
    json_decref(spec->strategy);
    g_strfreev(spec->keywords);
    g_strfreev(spec->features);
    g_free(spec);
}

json_t *spec_get_patched_strategy(const struct spec *spec, const json_t *patch)
{
    g_autoptr(json_t) strategy = json_object_get(patch, "strategy") ? read_strategy(patch, nullptr) : nullptr;
    return json_equal(strategy, spec->strategy) ? nullptr : g_steal_pointer(&strategy);
}

void spec_apply_patch(struct spec *spec, const json_t *patch, json_t *strategy)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)patch, key, value) {
        if (g_str_equal(key, "judge_again"))
            continue;
        json_t *limits =
            g_strv_contains(STRING_LIST("budget", "stop"), key) ? json_object_get(spec->json, key) : nullptr;
        bool is_merged = json_is_object(limits) && json_is_object(value);
        json_object_set_new(spec->json, key, is_merged ? json_copy(limits) : json_incref(value));
        if (is_merged)
            json_object_update(json_object_get(spec->json, key), value);
    }
    read_mutable_fields(spec);
    if (json_object_get(patch, "judge")) {
        json_decref(spec->judge);
        spec->judge = plugin_read_spec(json_object_get(patch, "judge"), "judge", nullptr);
    }
    if (strategy) {
        json_decref(spec->strategy);
        spec->strategy = json_incref(strategy);
    }
}

void attrs_add_identifier(json_t *attrs, const char *id)
{
    g_autofree char *doi = !json_object_get(attrs, "doi") && strstr(id, "10.") ? doi_normalize(id) : nullptr;
    if (doi)
        json_object_set_new(attrs, "doi", json_string(doi));
    if (!json_object_get(attrs, "pmid") && g_ascii_strncasecmp(id, "pmid:", strlen("pmid:")) == 0)
        json_object_set_new(attrs, "pmid", json_string(id + strlen("pmid:")));
}

struct record_reference record_reference_read(const json_t *item)
{
    struct record_reference reference = {
        .id = json_scalar_to_text(json_is_object(item) ? json_object_get(item, "id") : item),
        .attrs = json_object(),
        .label = LABEL_TARGET + json_get_choice(item, "label", STRING_LIST("target", "other"), -1),
        .note = json_get_string(item, "note"),
    };
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)item, key, value)
        if (!json_is_null(value) &&
            !g_strv_contains(STRING_LIST("id", "label", "note", "text", "line", "references", "local_id"), key))
            json_object_set_nocheck(reference.attrs, key, value);
    if (reference.id)
        attrs_add_identifier(reference.attrs, reference.id);
    return reference;
}

void record_reference_clear(struct record_reference *reference)
{
    g_free(reference->id);
    json_decref(reference->attrs);
}

json_t *record_reference_get_text(const json_t *item)
{
    json_t *title = get_non_null(item, "title"), *text = get_non_null(item, "text");
    text = json_string_length(text) ? text : get_non_null(item, "abstract");
    if (!json_string_length(title) || !json_string_length(text))
        return json_incref(json_string_length(text) ? text : title);
    const char *value = json_string_value(text);
    size_t title_length = g_str_has_prefix(value, json_string_value(title)) ? json_string_length(title) : 0;
    if (title_length && (!value[title_length] || value[title_length] == '\n'))
        return json_incref(text);
    return json_sprintf("%s\n%s", json_string_value(title), value + title_length + strspn(value + title_length, ". "));
}
