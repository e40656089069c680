#include "cli/price.h"

#include <math.h>

#include "cli/source_catalog.h"
#include "cli/terminal.h"
#include "engine/searches.h"

/* The limit of POST /sources/resolve. */
constexpr size_t SEEDS_PER_ESTIMATE = 1000;

static double get_price(const json_t *description, const char *request_kind)
{
    return json_get_number(json_object_get(description, "prices"), request_kind, 0);
}

static double get_page_size(const json_t *description, const char *request_kind)
{
    return json_get_number(json_object_get(description, "page_sizes"), request_kind, 1);
}

static double get_total_price(const json_t *description, const char *request_kind, double record_count)
{
    return ceil(record_count / get_page_size(description, request_kind)) * get_price(description, request_kind);
}

/* Prints nothing if the daemon rejects the source or the seeds, because it then rejects the session too. */
static void print_seed_price(struct client *client, const json_t *source, const json_t *seeds)
{
    long long credits = 0, max_credits = 0;
    for (size_t start = 0; start < json_array_size(seeds); start += SEEDS_PER_ESTIMATE) {
        json_t *batch = json_array();
        for (size_t i = start; i < MIN(start + SEEDS_PER_ESTIMATE, json_array_size(seeds)); i++)
            json_array_append(batch, json_array_get(seeds, i));
        g_autoptr(json_t) body = json_pack("{sO so sb}", "source", source, "seeds", batch, "dry_run", true);
        g_autoptr(json_t) response = client_request_json(client, "POST", "sources/resolve", body, nullptr);
        if (!response)
            return;
        credits += json_get_count(json_object_get(response, "estimate"), "credits");
        max_credits += json_get_count(json_object_get(response, "estimate"), "most_credits");
    }
    if (json_array_size(seeds))
        fprintf(stderr, "  %zu seeds: %lld, at most %lld\n", json_array_size(seeds), credits, max_credits);
}

static void print_import_price(const json_t *description, const json_t *imports)
{
    size_t import_index, record_index, record_count = 0;
    const json_t *import, *record;
    json_array_foreach (imports, import_index, import)
        json_array_foreach (json_object_get(import, "records"), record_index, record)
            record_count += json_get_string(record, "doi") || json_get_string(record, "pmid");
    if (record_count)
        fprintf(stderr, "  linking %zu imported records by DOI or PMID: about %.0f\n", record_count,
                get_total_price(description, "batch", (double)record_count));
}

static void print_query_price(const json_t *description, const json_t *query)
{
    g_autofree char *text = get_display_text(query, "query", TITLE_DISPLAY_BYTES);
    double max_results = json_get_number(query, "max_results", DEFAULT_MAX_RESULTS);
    fprintf(stderr, "  the query %s: %g per %.0f results, at most %.0f for %.0f\n", text,
            get_price(description, "search"), get_page_size(description, "search"),
            get_total_price(description, "search", max_results), max_results);
}

static void print_source_prices(struct client *client, const json_t *request, const json_t *source,
                                const json_t *description)
{
    const char *name = json_get_string(description, "name");
    fprintf(stderr, "Price on %s, in credits:\n", name);
    print_seed_price(client, source, json_object_get(request, "seeds"));
    print_import_price(description, json_object_get(request, "imports"));
    size_t index;
    const json_t *query;
    json_array_foreach (json_object_get(request, "queries"), index, query)
        if (!json_get_string(query, "source") || g_str_equal(json_get_string(query, "source"), name))
            print_query_price(description, query);
    if (json_get_boolean(request, "generated_queries", false))
        fprintf(stderr, "  each generated query: %g\n", get_price(description, "search"));
    fprintf(stderr, "  following links: %g per page of a list\n", get_price(description, "list"));
}

size_t print_prices(struct client *client, const json_t *request, const json_t *catalog)
{
    size_t index, priced_source_count = 0;
    const json_t *source;
    json_array_foreach (json_object_get(request, "sources"), index, source) {
        const json_t *description = find_source_description(catalog, source);
        if (json_is_object(json_object_get(description, "prices"))) {
            print_source_prices(client, request, source, description);
            priced_source_count++;
        }
    }
    long long budget = json_get_integer(json_object_get(request, "budget"), "credits", -1);
    if (priced_source_count && budget >= 0)
        fprintf(stderr, "The session spends at most %lld credits in all.\n", budget);
    else if (priced_source_count)
        fputs("The session has no budget of credits; --credits of spoor start or spoor change sets one.\n", stderr);
    return priced_source_count;
}
