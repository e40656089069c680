/* Name resolution against a DNS server on loopback, which runs on the same loop. */
#include "support.h"

#include <ares.h>

static int server_port;

static int init_loopback_channel(ares_channel *channel, struct ares_options *options, int mask)
{
    g_autofree char *server = g_strdup_printf("127.0.0.1:%d", server_port);
    options->lookups = "b"; /* DNS only, and with no search domains */
    int status = ares_init_options(channel, options, mask | ARES_OPT_LOOKUPS | ARES_OPT_DOMAINS);
    return status == ARES_SUCCESS ? ares_set_servers_ports_csv(*channel, server) : status;
}

/* The system's name servers cannot be overridden from outside a channel. */
#define ares_init_options init_loopback_channel
#include "http/resolver.c" // NOLINT(bugprone-suspicious-include)

constexpr size_t DNS_HEADER_BYTES = 12;

static void allocate_buffer(uv_handle_t *handle, size_t suggested_size, uv_buf_t *buffer)
{
    static char bytes[512];
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

/* known.test has the address 127.0.0.7, silent.test gets no response, and no other name exists. */
static void on_query(uv_udp_t *server, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *client,
                     unsigned flags)
{
    const char *name = buffer->base + DNS_HEADER_BYTES;
    if (size <= 0 || g_ascii_strcasecmp(name, "\6silent\4test") == 0)
        return;
    size_t type_offset = DNS_HEADER_BYTES + strlen(name) + 2;
    bool is_known = g_ascii_strcasecmp(name, "\5known\4test") == 0;
    bool has_answer = is_known && buffer->base[type_offset] == 1;
    g_autoptr(GString) response = g_string_new_len(buffer->base, (gssize)type_offset + 3);
    memcpy(response->str + 2, (uint8_t[]){0x81, is_known ? 0x80 : 0x83, 0, 1, 0, has_answer, 0, 0, 0, 0}, 10);
    static const uint8_t answer[] = {0xc0, DNS_HEADER_BYTES, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 7};
    g_string_append_len(response, (const char *)answer, has_answer ? sizeof answer : 0);
    uv_udp_try_send(server, &(uv_buf_t){response->str, response->len}, 1, client);
}

static void store_result(void *result, const char *addresses, const char *error_message)
{
    assert_null(*(char **)result);
    *(char **)result = g_strdup(addresses ? addresses : error_message);
}

static void test_answer_failure_timeout_and_cancellation(void **state)
{
    uv_loop_t loop;
    uv_udp_t server;
    struct sockaddr_in address;
    uv_loop_init(&loop);
    uv_udp_init(&loop, &server);
    uv_ip4_addr("127.0.0.1", 0, &address);
    assert_int_equal(uv_udp_bind(&server, (struct sockaddr *)&address, 0), 0);
    uv_udp_getsockname(&server, (struct sockaddr *)&address, &(int){sizeof address});
    server_port = ntohs(address.sin_port);
    uv_udp_recv_start(&server, allocate_buffer, on_query);

    g_autofree char *known = nullptr, *unknown = nullptr, *silent = nullptr, *cancelled = nullptr;
    resolution_start(&loop, "silent.test", 100, store_result, (void *)&silent);
    resolution_start(&loop, "known.test", 60'000, store_result, (void *)&known);
    resolution_start(&loop, "unknown.test", 60'000, store_result, (void *)&unknown);
    resolution_cancel(resolution_start(&loop, "known.test", 60'000, store_result, (void *)&cancelled));
    while (!known || !unknown || !silent)
        uv_run(&loop, UV_RUN_ONCE);
    assert_string_equal(known, "127.0.0.7");
    assert_string_equal(unknown, ares_strerror(ARES_ENOTFOUND));
    assert_string_equal(silent, ares_strerror(ARES_ETIMEOUT));

    uv_close((uv_handle_t *)&server, nullptr);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_null(cancelled);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_answer_failure_timeout_and_cancellation)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
