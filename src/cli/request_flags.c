#include "cli/request_flags.h"

#include "base/array.h"
#include "cli/request_files.h"
#include "cli/source_catalog.h"
#include "cli/terminal.h"

enum flag_type {
    FLAG_TEXT,
    FLAG_INTEGER,
    FLAG_NUMBER,
    FLAG_WORDS,
    FLAG_TRUE,
    FLAG_FALSE,
    FLAG_FIRST_DAY,
    FLAG_LAST_DAY,
    FLAG_FIELD,
    FLAG_SEED,
    FLAG_RECORD_FILE,
    FLAG_SOURCE,
    FLAG_QUERY,
    FLAG_MAX_RESULTS,
};

struct flag {
    const char *name;
    unsigned commands; /* a set of enum request_command */
    enum flag_type type;
    const char *key; /* a dotted path in the request; "source." stands for each source of the flag's group */
    const char *placeholder, *help;
    bool is_source_specific; /* only sources that list the key among their options take it */
};

constexpr unsigned START_ADD = REQUEST_START | REQUEST_ADD;
constexpr unsigned START_CHANGE = REQUEST_START | REQUEST_CHANGE;
#define SOURCE_PREFIX "source."

static const struct flag fixed_flags[] = {
    {"source", START_ADD, FLAG_SOURCE, "", "TYPE", "A name from spoor source list; may be repeated"},
    {"source-url", REQUEST_START, FLAG_TEXT, "source.url", "URL", "The source's URL; alone, that of a node API"},
    {"seed", START_ADD, FLAG_SEED, "seeds", "ID", "A node to start from; may be repeated"},
    {"seeds-file", START_ADD, FLAG_RECORD_FILE, "seeds", "FILE",
     "Seeds from a reference file or a list of ids; may be repeated"},
    {"import", START_ADD, FLAG_RECORD_FILE, "imports", "FILE", "Screen the records of this file; may be repeated"},
    {"query", START_ADD, FLAG_QUERY, "queries", "TEXT", "Screen the results of this search; may be repeated"},
    {"max-results", START_ADD, FLAG_MAX_RESULTS, "", "N", "The maximum number of results of each query (10000)"},
    {"generated-queries", START_CHANGE, FLAG_TRUE, "generated_queries", nullptr, "Also search with learned words"},
    {"no-generated-queries", REQUEST_CHANGE, FLAG_FALSE, "generated_queries", nullptr, "Stop generating queries"},
    {"published-from", REQUEST_START, FLAG_FIRST_DAY, "published.from", "DATE", "The first year or YYYY-MM-DD"},
    {"published-to", REQUEST_START, FLAG_LAST_DAY, "published.to", "DATE", "The last year or YYYY-MM-DD"},
    {"prior-labels", REQUEST_START, FLAG_RECORD_FILE, "prior_labels", "FILE",
     "Records screened earlier; in a file without labels, all are other; may be repeated"},
    {"known-targets", REQUEST_START, FLAG_RECORD_FILE, "known_targets", "FILE",
     "Targets hidden from the strategy, to estimate recall; may be repeated"},

    {"judge", REQUEST_START, FLAG_TEXT, "judge.type", "TYPE", "human or model, unless another option implies the type"},
    {"field", REQUEST_START, FLAG_FIELD, "judge", "NAME=VALUE", "A target has this attribute"},
    {"regex", REQUEST_START, FLAG_TEXT, "judge.pattern", "PATTERN", "A target's text matches this pattern"},
    {"min-matches", REQUEST_START, FLAG_INTEGER, "judge.min_matches", "N", "The number of matches that a target needs"},
    {"webhook", REQUEST_START, FLAG_TEXT, "judge.url", "URL", "This URL judges each node"},
    {"criteria", START_CHANGE, FLAG_TEXT, "judge.criteria", "TEXT", "A language model judges by these criteria"},
    {"llm-url", START_CHANGE, FLAG_TEXT, "judge.url", "URL", "Its OpenAI-compatible server (from the settings)"},
    {"llm-model", START_CHANGE, FLAG_TEXT, "judge.model", "NAME", "Its model (from the settings)"},
    {"judge-again", REQUEST_CHANGE, FLAG_TRUE, "judge_again", nullptr, "Judge the fetched nodes again"},
    {"reviewers-per-record", REQUEST_START, FLAG_INTEGER, "judge.reviewers_per_record", "N",
     "The number of blind reviewers who must agree on a record"},
    {"exclusion-reasons", START_CHANGE, FLAG_WORDS, "exclusion_reasons", "A,B", "The reasons that reviewers can give"},
    {"embeddings", REQUEST_START, FLAG_TEXT, "embeddings.model", "MODEL",
     "Also rank and judge by this model's vectors"},
    {"embeddings-url", REQUEST_START, FLAG_TEXT, "embeddings.url", "URL", "Its server (from the settings)"},
    {"keywords", REQUEST_START, FLAG_WORDS, "keywords", "A,B",
     "Words that targets are likely to contain; without a judge, they are the judge"},
    {"description", REQUEST_START, FLAG_TEXT, "description", "TEXT", "A paragraph about the targets"},
    {"features", REQUEST_START, FLAG_WORDS, "features", "A,B", "Attributes that the model may read"},

    {"name", START_CHANGE, FLAG_TEXT, "name", "TEXT", "The session's name"},
    {"strategy", START_CHANGE, FLAG_TEXT, "strategy", "NAME", "The strategy that selects the next node (guided)"},
    {"concurrency", START_CHANGE, FLAG_INTEGER, "concurrency", "N", "The number of fetches in flight"},
    {"nodes", START_CHANGE, FLAG_INTEGER, "budget.nodes", "N|none", "The budget of fetched nodes (1000)"},
    {"requests", START_CHANGE, FLAG_INTEGER, "budget.requests", "N|none", "The budget of requests"},
    {"credits", START_CHANGE, FLAG_INTEGER, "budget.credits", "N|none", "The budget of the sources' credits"},
    {"tokens", START_CHANGE, FLAG_INTEGER, "budget.tokens", "N|none", "The budget of a language model's tokens"},
    {"stop-targets", START_CHANGE, FLAG_INTEGER, "stop.targets", "N|none", "Stop at this many targets"},
    {"stop-misses", START_CHANGE, FLAG_INTEGER, "stop.misses_in_a_row", "N|none",
     "Stop after this many consecutive nodes that are not targets"},
    {"stop-recall", START_CHANGE, FLAG_NUMBER, "stop.recall", "X|none",
     "Stop when the hypergeometric test supports this recall, such as 0.95"},
    {"total-targets", START_CHANGE, FLAG_INTEGER, "total_targets", "N", "The number of targets, for exact recall"},
    {"max-depth", START_CHANGE, FLAG_INTEGER, "max_depth", "N|none", "The maximum number of links from a seed"},
    {"expand", REQUEST_START, FLAG_TEXT, "expand", "all|targets", "The nodes whose links are followed"},
    {"random-seed", REQUEST_START, FLAG_INTEGER, "random_seed", "N", "The seed for ties and samples"},
    {"notify", REQUEST_START, FLAG_TEXT, "notify.url", "URL",
     "POST the status here when the session stops or waits for you"},
    {"every-hours", START_CHANGE, FLAG_NUMBER, "schedule.every_hours", "X|none",
     "Refresh the session at this interval"},
    {"paused", REQUEST_START, FLAG_TRUE, "paused", nullptr, "Create the session without starting it"},

    {"blind", REQUEST_START, FLAG_TRUE, "source.blind", nullptr, "Hide the previews of unfetched nodes"},
    {"timeout-ms", REQUEST_START, FLAG_INTEGER, "source.timeout_ms", "N", "The timeout of one request"},
    {"retry-seconds", REQUEST_START, FLAG_INTEGER, "source.retry_seconds", "N",
     "How long a failing request is retried"},
    {"per-host-delay-ms", REQUEST_START, FLAG_INTEGER, "source.per_host.delay_ms", "N",
     "The delay between requests to one host"},
    {"per-host-concurrency", REQUEST_START, FLAG_INTEGER, "source.per_host.concurrency", "N",
     "The number of requests in flight to one host"},
    {"latency-ms", REQUEST_START, FLAG_INTEGER, "source.latency_ms", "N", "The simulated delay of a --graph"},
};

/* One use of a flag on the command line. */
struct flag_value {
    const struct flag *flag;
    const char *text;
    /* Consecutive --source flags form a group. Source options and queries belong to the group before them. */
    unsigned group;
};

struct request_flags {
    enum request_command command;
    const GOptionEntry *other_options;
    GArray *flags;  /* struct flag */
    GArray *values; /* struct flag_value, in the order given */
    GStringChunk *strings;
    unsigned group;
    bool has_source, is_group_complete;
};

struct request_flags *request_flags_new(enum request_command command, const GOptionEntry *options)
{
    struct request_flags *flags = g_new(struct request_flags, 1);
    *flags = (struct request_flags){command, options, g_array_new(FALSE, FALSE, sizeof(struct flag)),
                                    g_array_new(FALSE, FALSE, sizeof(struct flag_value)), g_string_chunk_new(1024)};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_flags); i++)
        if (fixed_flags[i].commands & command)
            g_array_append_val(flags->flags, fixed_flags[i]);
    return flags;
}

void request_flags_free(struct request_flags *flags)
{
    g_array_unref(flags->flags);
    g_array_unref(flags->values);
    g_string_chunk_free(flags->strings);
    g_free(flags);
}

static const struct flag *find_flag(const struct request_flags *flags, const char *name)
{
    ARRAY_FOREACH (struct flag, flag, flags->flags)
        if (g_str_equal(flag->name, name))
            return flag;
    return nullptr;
}

static char *intern_concatenation(struct request_flags *flags, const char *prefix, const char *text)
{
    g_autofree char *joined = g_strconcat(prefix, text, nullptr);
    return g_string_chunk_insert(flags->strings, joined);
}

static bool is_other_option(const struct request_flags *flags, const char *name)
{
    for (const GOptionEntry *option = flags->other_options; option && option->long_name; option++)
        if (g_str_equal(option->long_name, name))
            return true;
    return g_strv_contains(STRING_LIST("url", "state", "json", "help"), name);
}

/* An option whose name spoor start uses for something else gets the prefix "source-". */
static void add_source_flag(struct request_flags *flags, const char *name_prefix, const char *option_name,
                            struct flag flag)
{
    flag.key = intern_concatenation(flags, SOURCE_PREFIX, option_name);
    flag.name = g_strdelimit(intern_concatenation(flags, name_prefix, option_name), "_", '-');
    flag.is_source_specific = true;
    const struct flag *existing = find_flag(flags, flag.name);
    if ((existing && !g_str_equal(existing->key, flag.key)) || is_other_option(flags, flag.name))
        flag.name = intern_concatenation(flags, "source-", flag.name);
    if (!find_flag(flags, flag.name))
        g_array_append_val(flags->flags, flag);
}

void request_flags_add_source_options(struct request_flags *flags, const json_t *source_description)
{
    size_t option_index, choice_index;
    const json_t *option, *choice;
    json_array_foreach (json_object_get(source_description, "options"), option_index, option) {
        const char *name = json_get_string(option, "name"), *type = json_get_string(option, "type");
        g_autofree char *title = get_display_text(option, "title", REASON_DISPLAY_BYTES);
        struct flag flag = {.help = g_string_chunk_insert(flags->strings, title)};
        if (g_str_equal(type, "boolean")) {
            flag.type = FLAG_TRUE;
            add_source_flag(flags, "", name, flag);
            add_source_flag(flags, "no-", name, (struct flag){.type = FLAG_FALSE, .help = "The opposite"});
            continue;
        }
        flag.type = g_str_equal(type, "integer") ? FLAG_INTEGER : FLAG_TEXT;
        flag.placeholder = flag.type == FLAG_INTEGER ? "N" : "TEXT";
        json_array_foreach (json_object_get(option, "choices"), choice_index, choice) {
            g_autofree char *value = get_display_text(choice, "value", TITLE_DISPLAY_BYTES);
            const char *prefix = choice_index ? intern_concatenation(flags, flag.placeholder, "|") : "";
            flag.placeholder = intern_concatenation(flags, prefix, value);
        }
        add_source_flag(flags, "", name, flag);
    }
}

static bool belongs_to_source(const struct flag *flag)
{
    return flag->type == FLAG_QUERY || g_str_has_prefix(flag->key, SOURCE_PREFIX);
}

static gboolean record_value(const char *option, const char *text, void *data, GError **error)
{
    struct request_flags *flags = data;
    const struct flag *flag = find_flag(flags, option + strlen("--"));
    if (flag->type == FLAG_SOURCE) {
        flags->group += flags->is_group_complete;
        flags->has_source = true;
        flags->is_group_complete = false;
    }
    flags->is_group_complete |= flags->has_source && belongs_to_source(flag);
    struct flag_value value = {flag, text ? g_string_chunk_insert(flags->strings, text) : nullptr, flags->group};
    g_array_append_val(flags->values, value);
    return TRUE;
}

bool request_flags_parse(struct request_flags *flags, struct client *client, const struct command *command, int *argc,
                         char ***argv, GError **error)
{
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, flags->flags->len + 1);
    GOptionEntry *entry = entries;
    ARRAY_FOREACH (struct flag, flag, flags->flags) {
        int kind = flag->type == FLAG_RECORD_FILE ? G_OPTION_FLAG_FILENAME : 0;
        *entry++ = (GOptionEntry){flag->name,
                                  0,
                                  flag->placeholder ? kind : G_OPTION_FLAG_NO_ARG,
                                  G_OPTION_ARG_CALLBACK,
                                  (void *)record_value,
                                  flag->help,
                                  flag->placeholder};
    }
    g_autofree GOptionEntry *all_options = concatenate_options(entries, flags->other_options);
    struct command bound_command = *command;
    bound_command.callback_data = flags;
    return client_parse_options(client, &bound_command, all_options, flags->command != REQUEST_START, 1, argc, argv,
                                error);
}

/* The object at `key`, which is created if necessary. A name there, as in "judge": "human", becomes its type. */
static json_t *ensure_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_pack("{ss*}", "type", json_get_string(parent, key)));
    return json_object_get(parent, key);
}

static json_t *ensure_array(json_t *parent, const char *key)
{
    if (!json_is_array(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_array());
    return json_object_get(parent, key);
}

static void set_path(json_t *object, const char *dotted_path, json_t *value)
{
    g_auto(GStrv) keys = g_strsplit(dotted_path, ".", 0);
    char **key = keys;
    for (; key[1]; key++)
        object = ensure_object(object, *key);
    json_object_set(object, *key, value);
}

static json_t *parse_number(const struct flag *flag, const char *text, GError **error)
{
    g_autoptr(json_t) number = g_str_equal(text, "none") ? json_null() : parse_scalar(text);
    if (json_is_null(number) || (flag->type == FLAG_NUMBER ? json_is_number(number) : json_is_integral(number)))
        return g_steal_pointer(&number);
    error_set(error, ERROR_INVALID, "--%s takes %s, not \"%s\"", flag->name,
              flag->type == FLAG_NUMBER ? "a number" : "an integer", text);
    return nullptr;
}

static json_t *parse_value(const struct flag *flag, const char *text, GError **error)
{
    switch (flag->type) {
    case FLAG_INTEGER:
    case FLAG_NUMBER:
    case FLAG_MAX_RESULTS:
        return parse_number(flag, text, error);
    case FLAG_WORDS:
        return parse_comma_list(text);
    case FLAG_TRUE:
    case FLAG_FALSE:
        return json_boolean(flag->type == FLAG_TRUE);
    case FLAG_FIRST_DAY:
    case FLAG_LAST_DAY:
        if (strlen(text) == strlen("YYYY"))
            return json_sprintf("%s-%s", text, flag->type == FLAG_FIRST_DAY ? "01-01" : "12-31");
        return json_string(text);
    case FLAG_FIELD:
        if (strchr(text, '='))
            return json_pack("{ss ss% ss}", "type", "field", "field", text, strcspn(text, "="), "equals",
                             strchr(text, '=') + 1);
        error_set(error, ERROR_INVALID, "--field takes NAME=VALUE, not \"%s\"", text);
        return nullptr;
    case FLAG_RECORD_FILE:
        return read_record_file(text, flag->key, error);
    default:
        return json_string(text);
    }
}

/* Moves the request's sources to an array of objects under "sources". */
static json_t *normalize_sources(json_t *request)
{
    json_t *sources = ensure_array(request, "sources"), *source = json_object_get(request, "source");
    if (source && !json_is_null(source))
        json_array_insert(sources, 0, source);
    json_object_del(request, "source");
    size_t index;
    json_array_foreach (sources, index, source)
        if (json_is_string(source))
            json_array_set_new(sources, index, json_pack("{sO}", "type", source));
    return sources;
}

/* The --source flags replace the types of the request's sources in order, and add to them. */
static void apply_source_flags(const struct request_flags *flags, json_t *sources)
{
    size_t index = 0;
    ARRAY_FOREACH (struct flag_value, use, flags->values) {
        bool is_source = use->flag->type == FLAG_SOURCE;
        if (is_source ? index == json_array_size(sources)
                      : !json_array_size(sources) && g_str_has_prefix(use->flag->key, SOURCE_PREFIX))
            json_array_append_new(sources, json_object());
        if (is_source)
            json_object_set_new(json_array_get(sources, index++), "type", json_string(use->text));
    }
    json_object_update_missing_new(json_array_get(sources, 0), json_pack("{ss}", "type", "node-api"));
}

/* Without a --source, all sources of the request form one group. */
static bool is_in_group(const struct request_flags *flags, const json_t *source, unsigned group)
{
    ARRAY_FOREACH (struct flag_value, use, flags->values)
        if (use->flag->type == FLAG_SOURCE && use->group == group &&
            !g_strcmp0(use->text, json_get_string(source, "type")))
            return true;
    return !flags->has_source;
}

static bool accepts_flag(const json_t *source_description, const struct flag *flag)
{
    if (flag->type == FLAG_QUERY)
        return json_get_boolean(source_description, "can_search", true);
    return !flag->is_source_specific ||
           find_by_name(json_object_get(source_description, "options"), flag->key + strlen(SOURCE_PREFIX));
}

static bool apply_to_sources(const struct request_flags *flags, json_t *request, const struct flag_value *use,
                             json_t *value, const json_t *catalog, GError **error)
{
    bool is_applied = false;
    size_t index;
    json_t *source;
    json_array_foreach (json_object_get(request, "sources"), index, source) {
        if (!is_in_group(flags, source, use->group) ||
            !accepts_flag(find_source_description(catalog, source), use->flag))
            continue;
        if (use->flag->type == FLAG_QUERY)
            json_array_append_new(ensure_array(request, "queries"),
                                  json_pack("{sO sO}", "source", json_object_get(source, "type"), "query", value));
        else
            set_path(source, use->flag->key + strlen(SOURCE_PREFIX), value);
        is_applied = true;
    }
    return is_applied || error_set(error, ERROR_INVALID, "--%s needs a source of the session that %s; see --source",
                                   use->flag->name, use->flag->type == FLAG_QUERY ? "can search" : "has this option");
}

static void apply_to_request(json_t *request, const struct flag_value *use, json_t *value)
{
    const char *key = use->flag->key;
    if (g_str_equal(key, "imports")) {
        g_autofree char *name = g_filename_display_basename(use->text);
        json_array_append_new(ensure_array(request, key), json_pack("{ss sO}", "name", name, "records", value));
    } else if (use->flag->type == FLAG_RECORD_FILE) {
        json_array_extend(ensure_array(request, key), value);
    } else if (use->flag->type == FLAG_SEED) {
        json_array_append(ensure_array(request, key), value);
    } else if (use->flag->type == FLAG_FIELD) {
        json_object_update(ensure_object(request, key), value);
    } else if (json_is_null(value) && g_str_has_prefix(key, "schedule.")) {
        json_object_set(request, "schedule", value);
    } else if (*key) {
        set_path(request, key, value);
    }
}

bool request_flags_apply(const struct request_flags *flags, json_t *request, const json_t *catalog, GError **error)
{
    json_t *sources = normalize_sources(request);
    /* For spoor add, --source only selects among the session's sources. */
    if (flags->command == REQUEST_START)
        apply_source_flags(flags, sources);
    g_autoptr(json_t) max_results = nullptr;
    ARRAY_FOREACH (struct flag_value, use, flags->values) {
        g_autoptr(json_t) value = parse_value(use->flag, use->text, error);
        if (!value)
            return false;
        if (use->flag->type == FLAG_MAX_RESULTS) {
            json_decref(max_results);
            max_results = json_incref(value);
        } else if (!belongs_to_source(use->flag)) {
            apply_to_request(request, use, value);
        } else if (!apply_to_sources(flags, request, use, value, catalog, error)) {
            return false;
        }
    }
    const json_t *queries = json_object_get(request, "queries");
    for (size_t i = 0; max_results && i < json_array_size(queries); i++)
        json_object_set(json_array_get(queries, i), "max_results", max_results);
    if (!json_array_size(sources))
        json_object_del(request, "sources");
    return !max_results || queries || error_set(error, ERROR_INVALID, "--max-results needs a --query");
}
