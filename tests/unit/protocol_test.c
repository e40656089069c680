#include "support.h"

#include "base/rng.h"
#include "worker/encoding.h"
#include "worker/protocol.h"
#include "worker/worker_registry.h"

static GString *encode_sample_result(void)
{
    struct response *response = response_new();
    response->sent = true;
    response->status = 200;
    g_string_append_len(response->body, "a\0\xff", 3);
    struct parse_result *result = parse_result_new();
    parse_result_add_record(result, "a", "Grüße", json_pack("{s[si]}", "authors", "Ada", 7), "payload");
    parse_result_add_record(result, "b", nullptr, nullptr, nullptr);
    parse_result_add_link(result, (struct parsed_link){"a", "b", "more", DIRECTION_IN, REGION_NAVIGATION});
    parse_result_add_link(result, (struct parsed_link){"a", "c"});
    parse_result_add_link(result, (struct parsed_link){"b", "", ""});
    parse_result_add_alias(result, "A", "a");
    parse_result_add_issue(result, "d", ISSUE_WITHHELD, "no");
    parse_result_add_state(result, "key", "value");
    parse_result_add_seed(result, "e");
    result->hit_count = 40362;
    result->outcome.limits.remaining = 0;
    result->outcome.limits.wait_ms = 70000;
    GString *bytes = result_message_encode(&(struct result_message){"worker", response, result});
    response_free(response);
    parse_result_free(result);
    return bytes;
}

/* Decodes a result and encodes it again. Returns nullptr if it is rejected. */
static GString *reencode_result(const char *bytes, size_t size)
{
    g_autofree char *exact = g_memdup2(bytes, size + !size);
    struct result_message result;
    if (!result_message_decode(exact, size, &result))
        return nullptr;
    GString *reencoded = result_message_encode(&result);
    response_free(result.response);
    parse_result_free(result.result);
    return reencoded;
}

static void test_result_round_trip(void **state)
{
    g_autoptr(GString) bytes = encode_sample_result(), reencoded = reencode_result(bytes->str, bytes->len);
    assert_true(g_string_equal(bytes, reencoded));
    struct result_message result;
    assert_true(result_message_decode(bytes->str, bytes->len, &result));
    const struct parsed_link *links = (struct parsed_link *)result.result->links->data;
    assert_memory_equal(result.response->body->str, "a\0\xff", 4);
    assert_string_equal(links[1].from, "a");
    assert_string_equal(links[2].from, "b");
    assert_int_equal(result.result->hit_count, 40362);
    assert_null(links[1].preview);
    assert_int_equal(links[0].region, REGION_NAVIGATION);
    assert_int_equal(result.result->outcome.limits.remaining, 0);
    assert_int_equal(result.result->outcome.credits, -1);
    response_free(result.response);
    parse_result_free(result.result);
}

static void test_corrupt_results_are_rejected_or_stable(void **state)
{
    g_autoptr(GString) bytes = encode_sample_result();
    int accepted_count = 0;
    for (size_t size = 0; size < bytes->len; size++) {
        g_autoptr(GString) reencoded = reencode_result(bytes->str, size);
        accepted_count += reencoded != nullptr;
    }
    assert_int_equal(accepted_count, 1); /* the response without the parse result */

    struct rng rng = {1};
    for (int iteration = 0; iteration < 20000; iteration++) {
        g_autofree char *damaged = g_memdup2(bytes->str, bytes->len);
        damaged[rng_draw_below(&rng, bytes->len)] = (char)rng_draw_bits(&rng);
        g_autoptr(GString) reencoded = reencode_result(damaged, bytes->len);
        g_autoptr(GString) third = reencoded ? reencode_result(reencoded->str, reencoded->len) : nullptr;
        assert_true(!reencoded || g_string_equal(reencoded, third));
    }
    *(char *)memmem(bytes->str, bytes->len, "üß", 4) = 'u';
    assert_null(reencode_result(bytes->str, bytes->len));
}

static char *generate_text(struct rng *rng, unsigned length)
{
    static const char *const parts[] = {" ", " ", "the ", "Run", "running ", "s", "7", "é", "Ü", "水獺", "€", "𝔸", "."};
    GString *text = g_string_new(nullptr);
    while (length--)
        g_string_append(text, parts[rng_draw_below(rng, G_N_ELEMENTS(parts))]);
    return g_string_free(text, FALSE);
}

static void test_text_validation_matches_glib(void **state)
{
    struct rng rng = {2};
    for (int iteration = 0; iteration < 20000; iteration++) {
        g_autofree char *text = generate_text(&rng, 1 + rng_draw_below(&rng, 20));
        size_t size = strlen(text);
        if (iteration % 4)
            text[rng_draw_below(&rng, size)] = (char)rng_draw_bits(&rng);
        assert_int_equal(is_valid_text(text, size), g_utf8_validate_len(text, size, nullptr));
    }
}

static void test_remote_word_counts_match_local(void **state)
{
    struct rng rng = {3};
    struct vocabulary *direct_vocabulary = vocabulary_new(), *counted_vocabulary = vocabulary_new();
    for (unsigned length = 5; length < 20000; length *= 2) {
        g_autofree char *text = generate_text(&rng, length), *counted = words_count(text);
        g_autofree struct terms *direct = vocabulary_read(direct_vocabulary, text, nullptr);
        g_autofree struct terms *from_counts = vocabulary_read_counted(counted_vocabulary, counted);
        assert_true(g_utf8_validate(counted, -1, nullptr));
        assert_true(terms_equal(direct, from_counts));
    }
    vocabulary_free(direct_vocabulary);
    vocabulary_free(counted_vocabulary);
}

static void test_job_round_trip_omits_secret(void **state)
{
    struct request *request = request_new("http://example.org/", "a");
    request_add_header(request, "Accept", "text/plain");
    request->secret.name = g_strdup("sesame");
    request->subjects = g_strsplit("a b", " ", -1);
    request->endpoint = g_strdup("in");
    request->page = 2;
    request->context = json_pack("{si}", "page", 2);
    g_autoptr(GString) bytes = job_message_encode(&(struct job_message){3, true, 1234567, "{}", request});
    struct job_message job;
    assert_null(memmem(bytes->str, bytes->len, "sesame", 6));
    assert_int_equal(bytes->str[0], 3);
    for (size_t size = 0; size < bytes->len; size++)
        assert_false(job_message_decode(bytes->str, size, &job));
    assert_true(job_message_decode(bytes->str, bytes->len, &job));
    assert_int_equal(job.start_deadline, 1234567);
    assert_string_equal(job.request->headers[0], "Accept: text/plain");
    assert_null(job.request->accepted_types);
    g_autoptr(json_t) sent = request_to_json(request), received = request_to_json(job.request);
    json_object_del(sent, "secret_name");
    assert_true(json_equal(sent, received));
    request_free(job.request);
    request_free(request);
}

static void test_result_size_limit(void **state)
{
    struct result_chunk chunk;
    assert_true(result_chunk_decode(&(struct bus_message){.bytes = "P\x80\x80\x80\x40\x00x", .size = 7}, &chunk));
    assert_int_equal(chunk.total, RESULT_MAX_BYTES);
    assert_false(result_chunk_decode(&(struct bus_message){.bytes = "P\x81\x80\x80\x40\x00x", .size = 7}, &chunk));
    assert_false(result_chunk_decode(&(struct bus_message){.bytes = "P\x02\x01xy", .size = 5}, &chunk));
}

static void test_registry_limit_and_timeout(void **state)
{
    struct worker_registry *registry = worker_registry_new();
    for (int i = 0; i <= 1024; i++) {
        g_autoptr(json_t) heartbeat =
            json_pack("{sosss{sb}}", "id", json_sprintf("w%d", i), "version", PACKAGE_VERSION, "serves", "run", true);
        assert_int_equal(worker_registry_handle_heartbeat(registry, heartbeat, "run", i ? 0 : 1000), i < 1024);
    }
    assert_int_equal(worker_registry_count_ready(registry), 1024);
    worker_registry_update(registry, 5500);
    assert_int_equal(worker_registry_count_ready(registry), 1);
    worker_registry_free(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_result_round_trip),
        cmocka_unit_test(test_corrupt_results_are_rejected_or_stable),
        cmocka_unit_test(test_job_round_trip_omits_secret),
        cmocka_unit_test(test_result_size_limit),
        cmocka_unit_test(test_text_validation_matches_glib),
        cmocka_unit_test(test_remote_word_counts_match_local),
        cmocka_unit_test(test_registry_limit_and_timeout),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
