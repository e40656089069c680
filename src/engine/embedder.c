#include "engine/embedder.h"

#include <math.h>

#include "base/array.h"
#include "engine/labeler.h"
#include "engine/ranker.h"
#include "graph/embeddings.h"
#include "judge/llm_server.h"

/* Text Embeddings Inference accepts no more by default. */
constexpr uint32_t BATCH_SIZE = 32;
constexpr size_t RESPONSE_MAX_BYTES = 32 << 20;
constexpr int EMBEDDING_TIMEOUT_MS = 300'000;

struct embedder {
    struct llm_server server;
    uint32_t batch_size; /* of the outstanding request, or 0 */
    float *vectors;      /* those of the last response, in the order of the texts */
    uint32_t dimensions;
};

/* Returns nullptr if the session has no embeddings, or a patch has removed them. */
static const char *get_model(const struct engine *engine)
{
    return json_get_string(json_object_get(engine->spec->json, "embeddings"), "model");
}

struct embedder *embedder_new(const struct engine *engine, const char *operator_url, GError **error)
{
    const json_t *options = json_object_get(engine->spec->json, "embeddings");
    struct embedder embedder = {};
    if (json_is_object(options) || json_is_true(options)) {
        if (!get_model(engine) || !json_get_string(options, "url")) {
            error_set(error, ERROR_INVALID, "embeddings.%s is required, unless the daemon's settings have llm.%s",
                      json_get_string(options, "url") ? "model" : "url",
                      json_get_string(options, "url") ? "embedding_model" : "url");
            return nullptr;
        }
        if (!llm_server_init(&embedder.server, options, "embeddings", "/embeddings", operator_url, error))
            return nullptr;
        corpus_enable_embeddings(engine->corpus);
        g_autofree char *keywords = g_strjoinv(", ", engine->spec->keywords);
        g_autofree char *query = g_strjoin(" ", keywords, engine->spec->description, nullptr);
        embeddings_set_text(engine->network->embeddings, EMBEDDING_QUERY, query);
    }
    return g_memdup2(&embedder, sizeof embedder);
}

void embedder_free(struct embedder *embedder)
{
    llm_server_clear(&embedder->server);
    g_free(embedder->vectors);
    g_free(embedder);
}

bool embedder_is_busy(const struct engine *engine)
{
    return engine->network->embeddings && embeddings_get_counts(engine->network->embeddings).pending &&
           get_model(engine);
}

/* Takes the reference to `texts`. */
static char *make_body(const struct engine *engine, json_t *texts)
{
    g_autoptr(json_t) body = json_pack("{ss so}", "model", get_model(engine), "input", texts);
    return json_to_text(body);
}

static void cancel_unsent_actions(const struct engine *engine)
{
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        struct action *action = actions->pdata[i];
        if (action->channel != CHANNEL_EMBEDDINGS || scheduler_is_sent(action))
            continue;
        if (action->kind == ACTION_EMBED)
            engine->embedder->batch_size = 0;
        scheduler_remove(engine->scheduler, action);
    }
}

void embedder_start_batch(const struct engine *engine)
{
    struct embedder *embedder = engine->embedder;
    if (embedder->batch_size && !get_model(engine))
        cancel_unsent_actions(engine);
    if (embedder->batch_size || !embedder_is_busy(engine))
        return;
    embedder->batch_size = MIN(embeddings_get_counts(engine->network->embeddings).pending, BATCH_SIZE);
    json_t *texts = json_array();
    for (uint32_t i = 0; i < embedder->batch_size; i++)
        json_array_append_new(texts, json_string(embeddings_get_pending_text(engine->network->embeddings, i)));
    struct request *request = llm_server_make_request(&embedder->server, make_body(engine, texts));
    request->probe_body = make_body(engine, json_pack("[s]", "test"));
    /* A token has at least one byte, and a text's quotes and comma outnumber its special tokens. */
    request->tokens = (int64_t)strlen(request->body);
    request->body_limit = RESPONSE_MAX_BYTES;
    request->timeout_ms = EMBEDDING_TIMEOUT_MS;
    scheduler_add(engine->scheduler, (struct action){ACTION_EMBED, NO_SOURCE, request, .channel = CHANNEL_EMBEDDINGS},
                  nullptr, 0);
}

/* Returns false unless `items` has exactly one vector of embedder->dimensions finite numbers for each index. */
static bool read_vectors(struct embedder *embedder, const json_t *items)
{
    if (json_array_size(items) != embedder->batch_size)
        return false;
    bool is_read[BATCH_SIZE] = {};
    embedder->vectors = g_renew(float, embedder->vectors, (size_t)embedder->batch_size * embedder->dimensions);
    for (uint32_t i = 0; i < embedder->batch_size; i++) {
        const json_t *item = json_array_get(items, i), *values = json_object_get(item, "embedding");
        int64_t index = json_get_integer(item, "index", i);
        if (index < 0 || index >= embedder->batch_size || is_read[index] ||
            json_array_size(values) != embedder->dimensions)
            return false;
        is_read[index] = true;
        for (uint32_t column = 0; column < embedder->dimensions; column++) {
            const json_t *value = json_array_get(values, column);
            if (!json_is_number(value) || fabs(json_number_value(value)) > FLT_MAX)
                return false;
            embedder->vectors[index * embedder->dimensions + column] = (float)json_number_value(value);
        }
    }
    return true;
}

void embedder_parse_response(const struct engine *engine, const struct action *action, const struct response *response,
                             struct fetch_outcome *outcome)
{
    struct embedder *embedder = engine->embedder;
    if (!fetch_outcome_accept_transport(outcome, response))
        return;
    g_autoptr(json_t) body = json_loadb(response->body->str, response->body->len, 0, nullptr);
    if (response->status / 100 != 2) {
        g_autofree char *message = llm_server_get_error_message(response, body);
        llm_server_report_error(&embedder->server, response, message, outcome);
        return;
    }
    outcome->tokens = llm_server_get_token_count(body);
    const json_t *items = json_object_get(body, "data");
    size_t dimensions = json_array_size(json_object_get(json_array_get(items, 0), "embedding"));
    uint32_t stored_dimensions = embeddings_get_dimensions(engine->network->embeddings);
    embedder->dimensions = dimensions <= MAX_EMBEDDING_DIMENSIONS ? (uint32_t)dimensions : 0;
    if (dimensions && stored_dimensions && dimensions != stored_dimensions)
        fetch_outcome_fail(outcome, FETCH_DENIED,
                           "embeddings.model now returns %zu dimensions, but the stored vectors have %u", dimensions,
                           stored_dimensions);
    else if (!embedder->dimensions || (action->kind == ACTION_EMBED && !read_vectors(embedder, items)))
        fetch_outcome_fail(outcome, FETCH_UNREADABLE,
                           "the response is not a list with one vector for each text; check embeddings.url");
}

static void notify_models(const struct engine *engine, node_t node)
{
    if (node == EMBEDDING_QUERY)
        return;
    ranker_notify_preview_changed(engine->ranker, node);
    if (get_node(engine, node)->state == NODE_FETCHED && labeler_get_ops(engine->labeler)->learn &&
        !screening_get_decisions(engine->screening, node).reviewer_label)
        labeler_judge_again(engine, node);
}

void embedder_finish_batch(const struct engine *engine, bool has_failed)
{
    struct embedder *embedder = engine->embedder;
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t i = 0; i < embedder->batch_size; i++)
        embeddings_resolve_first(engine->network->embeddings,
                                 has_failed ? nullptr : embedder->vectors + i * embedder->dimensions,
                                 embedder->dimensions, nodes, bytes);
    embedder->batch_size = 0;
    if (has_failed)
        return;
    journal_add(engine->journal, (struct change){CHANGE_EMBEDDINGS, NO_NODE, embedder->dimensions, .bytes = bytes->data,
                                                 .size = bytes->len});
    ARRAY_FOREACH (node_t, node, nodes)
        notify_models(engine, *node);
}
