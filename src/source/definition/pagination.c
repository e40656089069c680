#include "source/definition/pagination.h"

#include <inttypes.h>
#include <xxhash.h>

#include "source/definition/options.h"

/* A request keeps the digests of the first page and of the latest ones, two for each page. */
constexpr size_t DIGESTS_PER_PAGE = 2;
constexpr size_t DIGEST_MAX_COUNT = 16 * DIGESTS_PER_PAGE;
/* A record's link count may include deleted neighbors, so a list of unknown page size may lack one in this many. */
constexpr int64_t SHORTFALL_DIVISOR = 10;

static int64_t get_context_integer(const struct request *request, const char *key)
{
    return json_integer_value(json_object_get(request->context, key));
}

/* One digest covers the items' text. The other covers their ids and the cursor, for items that hold a timestamp. */
static json_t *digest_page(const struct page *page)
{
    g_autofree char *next = json_scalar_to_text(json_object_get(page->values, "next"));
    uint64_t cursor_digest = XXH3_64bits_withSeed(next, next ? strlen(next) : 0, page->id_digest);
    uint64_t text_digest = json_array_size(page->items) ? 0 : cursor_digest;
    size_t index;
    json_t *item;
    json_array_foreach (page->items, index, item)
        text_digest = XXH3_64bits_withSeed(json_string_value(item), json_string_length(item), text_digest);
    return json_pack("[II]", (json_int_t)(text_digest >> 1), (json_int_t)(cursor_digest >> 1));
}

static bool is_repeated(const struct request *request, const struct page *page)
{
    const json_t *earlier = json_object_get(request->context, "page_digests");
    g_autoptr(json_t) digests = earlier ? digest_page(page) : nullptr;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        if (json_equal(json_array_get(earlier, i), json_array_get(digests, i % DIGESTS_PER_PAGE)))
            return true;
    return false;
}

json_t *pagination_make_next_context(const struct request *request, const struct page *page)
{
    json_t *context = json_deep_copy(request->context);
    json_object_update_missing_new(context, json_pack("{s[]}", "page_digests"));
    json_t *all_digests = json_object_get(context, "page_digests");
    g_autoptr(json_t) digests = digest_page(page);
    json_array_extend(all_digests, digests);
    while (json_array_size(all_digests) > DIGEST_MAX_COUNT)
        json_array_remove(all_digests, DIGESTS_PER_PAGE);
    json_object_del(context, "is_repeat");
    json_object_update_new(context,
                           json_pack("{sI sI so}", "page", (json_int_t)get_context_integer(request, "page") + 1, "seen",
                                     (json_int_t)page->seen_count, "next",
                                     json_deep_copy(json_object_get(page->values, "next"))));
    return context;
}

/* The least number of items that the list should have, by the records' link counts or the search's hit count. */
static int64_t get_expected_count(const struct request *request, const struct parse_result *result)
{
    int64_t expected_count = MIN(MAX(result->hit_count, get_context_integer(request, "hit_count")),
                                 get_context_integer(request, "max_results"));
    const char *id;
    json_t *count;
    json_object_foreach (json_object_get(request->context, "counts"), id, count)
        expected_count = MAX(expected_count, json_integer_value(count));
    return expected_count;
}

static bool is_empty_in_error(const struct operation *operation, const struct page *page, int64_t expected_count)
{
    bool has_next = expression_is_true(page->values, "next");
    if (expression_is_true(page->values, "cut"))
        return true;
    if (!page->seen_count && !has_next)
        return expected_count > 0;
    if (operation->allows_empty_pages)
        return false;
    if (operation->page_size && page->seen_count % operation->page_size == 0)
        return page->seen_count < expected_count;
    return !has_next && page->seen_count < expected_count - expected_count / SHORTFALL_DIVISOR;
}

/* Sends a request a second time before its doubtful page is believed. Returns false if this was the second time. */
static bool repeat_request(const struct request *request, struct parse_result *out)
{
    if (json_object_get(request->context, "is_repeat"))
        return false;
    struct request *repeat = request_copy(request);
    json_decref(repeat->context);
    repeat->context = json_deep_copy(request->context);
    json_object_set_new(repeat->context, "is_repeat", json_true());
    parse_result_add_request(out, repeat);
    return true;
}

static bool request_next_page(const struct request_builder *builder, const struct operation *operation,
                              const struct request *request, const struct page *page, struct parse_result *out,
                              GError **error)
{
    int64_t max_pages = get_context_integer(request, "max_pages");
    if (max_pages && request->page >= max_pages)
        return error_set(error, ERROR_TOO_LARGE, "only %" PRId64 " links were read, to stay within max_pages",
                         page->seen_count);
    if (request->page >= LIST_MAX_PAGES)
        return error_set(error, ERROR_TOO_LARGE, "only %" PRId64 " links were read; the limit is %" PRId64 " pages",
                         page->seen_count, LIST_MAX_PAGES);
    g_autoptr(json_t) context = pagination_make_next_context(request, page);
    if (out->hit_count)
        json_object_set_new(context, "hit_count", json_integer(out->hit_count));
    struct request *next_request = request_builder_build(builder, operation, context, error);
    if (next_request)
        parse_result_add_request(out, next_request);
    return next_request;
}

enum page_status pagination_advance(const struct request_builder *builder, const struct operation *operation,
                                    const struct request *request, const struct page *page, struct parse_result *out,
                                    GError **error)
{
    int64_t expected_count = get_expected_count(request, out),
            max_results = get_context_integer(request, "max_results");
    bool is_empty = !json_array_size(page->items), has_next = expression_is_true(page->values, "next");
    if (!has_next && expression_is_true(page->values, "withheld")) {
        if (is_empty && expected_count && repeat_request(request, out))
            return PAGE_ACCEPTED;
        const char *reason = json_get_string(page->values, "withheld");
        error_set(error, ERROR_UPSTREAM, "%s", reason ? reason : "the service withholds the list");
        return PAGE_WITHHELD;
    }
    if (is_empty && is_empty_in_error(operation, page, expected_count)) {
        error_set(error, ERROR_UPSTREAM,
                  "the service gave an empty page after %" PRId64 " items, although it counts more", page->seen_count);
        return PAGE_UNREADABLE;
    }
    if (is_repeated(request, page)) {
        /* Some services repeat the last page, or its cursor, instead of ending the list. */
        int64_t earlier_count = get_context_integer(request, "seen");
        if (earlier_count >= expected_count && (expected_count || is_empty) &&
            !expression_is_true(page->values, "cut") &&
            json_object_size(json_object_get(request->context, "counts")) <= 1)
            return PAGE_ACCEPTED;
        error_set(error, ERROR_UPSTREAM, "the service gave the same page again");
        return PAGE_UNREADABLE;
    }
    if (max_results && page->seen_count >= max_results)
        return PAGE_ACCEPTED;
    if (has_next)
        return request_next_page(builder, operation, request, page, out, error) ? PAGE_ACCEPTED : PAGE_TRUNCATED;
    /* The page's items are kept either way. A search is not repeated, since its results would count twice. */
    if (!expression_is_true(page->values, "cut") || (!max_results && repeat_request(request, out)))
        return PAGE_ACCEPTED;
    error_set(error, ERROR_UPSTREAM, "the service gave only %" PRId64 " of the links", page->seen_count);
    return PAGE_INCOMPLETE;
}
