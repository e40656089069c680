/* The input is a session request and, each on a further line, changes to it or more seeds. It runs on a small graph. */
#include "base/api_schema.h"
#include "engine/offline.h"
#include "graph/generate.h"
#include "source/catalog.h"

constexpr uint32_t STEPS = 8;
constexpr int LINES = 4;

static struct dataset *find_graph(void *owner, const char *id, GError **error)
{
    static struct dataset *dataset;
    if (!dataset)
        dataset = generate_graph("scale-free", &(struct generate_options){.nodes = 60, .words = 5}, nullptr);
    return dataset_ref(dataset);
}

static char *find_definition(void *owner, const char *name, bool *trusted)
{
    static struct catalog *catalog;
    return catalog_find(catalog = catalog ? catalog : catalog_new(), name, trusted);
}

static bool should_continue(void *data, struct engine *engine)
{
    return engine_get_network(engine)->step_count % STEPS;
}

static void run_and_query(struct engine *engine)
{
    offline_run(engine, &(struct offline_hooks){.stepped = should_continue});
    g_autoptr(json_t) status = engine_get_status(engine, 0);
    g_assert(status);
    json_decref(engine_get_forecast(engine));
    json_decref(engine_get_model_report(engine));
    json_decref(engine_get_recall_curve(engine));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source_context context = {
        .contact = "a@example.org", .find_graph = find_graph, .find_definition = find_definition};
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", LINES);
    struct engine *engine = nullptr;
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) request = json_loads(*line, JSON_REJECT_DUPLICATES, nullptr);
        g_autoptr(GError) error = nullptr;
        if (!request)
            break;
        bool is_accepted = !engine                  ? (engine = offline_open_with(request, &context, &error)) != nullptr
                           : json_is_array(request) ? engine_add_seeds(engine, request, &error)
                                                    : api_schema_validate("SessionChange", request, "", &error) &&
                                                          engine_apply_patch(engine, request, &error);
        g_assert(is_accepted == !error);
        if (is_accepted)
            run_and_query(engine);
    }
    engine_free(engine);
    return 0;
}
