#include "http/transfer.h"

#include <arpa/inet.h>
#include <netdb.h>

#include "base/clock.h"

constexpr size_t HEADERS_MAX_BYTES = 256 << 10;
constexpr int64_t CONNECT_TIMEOUT_MS = 15'000;
constexpr int64_t RETRY_AFTER_MAX_SECONDS = 7 * 86400;
constexpr size_t PASSWORD_MIN_BYTES = 8; /* redacting a shorter one would corrupt ordinary text */

struct transfer {
    CURL *easy;
    const struct fetcher_options *options;
    char error_buffer[CURL_ERROR_SIZE];

    const struct request *request;
    struct response *response;
    struct curl_slist *headers, *dns_entries;
    GPtrArray *redacted_texts;
    int64_t started_at;
    char *refused_address;
    char *unresolved_host, *unresolved_port;
    bool is_resolved, has_permitted_address, is_too_large, is_resent, has_body_started;
};

/* Sets *host and *port, to be freed with curl_free, unless `text` is malformed. */
static bool split_url(const char *text, unsigned port_flags, char **host, char **port)
{
    CURLU *url = curl_url();
    bool ok = !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME) &&
              !curl_url_get(url, CURLUPART_HOST, host, 0);
    if (ok)
        curl_url_get(url, CURLUPART_PORT, port, port_flags);
    curl_url_cleanup(url);
    return ok;
}

static bool is_localhost(const char *host)
{
    g_autofree char *lower = g_ascii_strdown(host, -1);
    return g_str_equal(lower, "localhost") || g_str_has_suffix(lower, ".localhost");
}

static const char *get_proxy(const struct transfer *transfer)
{
    return transfer->request->allows_loopback ? nullptr : transfer->options->proxy;
}

/* Runs on a miss in libcurl's DNS cache. It stops the transfer if libcurl would start a resolver thread. */
static int on_resolver_start(void *resolver, void *reserved, void *data)
{
    struct transfer *transfer = data;
    const char *proxy = get_proxy(transfer);
    char *host = nullptr, *port = nullptr;
    if (!transfer->is_resolved &&
        split_url(proxy ? proxy : transfer->request->url, proxy ? 0 : CURLU_DEFAULT_PORT, &host, &port) &&
        *host != '[' && !g_hostname_is_ip_address(host) && !is_localhost(host)) {
        g_free(transfer->unresolved_host);
        g_free(transfer->unresolved_port);
        transfer->unresolved_host = g_hostname_to_ascii(host);
        transfer->unresolved_port = g_strdup(port ? port : proxy && g_str_has_prefix(proxy, "https:") ? "443" : "1080");
    }
    curl_free(host);
    curl_free(port);
    return transfer->unresolved_host && !transfer->is_resolved;
}

static bool check_address(struct transfer *transfer, const char *address, int port)
{
    if (transfer->request->allows_loopback ? address_is_loopback(address)
                                           : policy_permits(transfer->options->policy, address, port))
        return true;
    g_free(transfer->refused_address);
    transfer->refused_address = g_strdup_printf(strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, port);
    return false;
}

/* Checks each address of the host before libcurl connects to it. */
static curl_socket_t on_open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    struct transfer *transfer = data;
    char host[INET6_ADDRSTRLEN] = "", port[8] = "";
    getnameinfo(&address->addr, address->addrlen, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (!get_proxy(transfer) && !check_address(transfer, host, (int)g_ascii_strtoll(port, nullptr, 10)))
        return CURL_SOCKET_BAD;
    transfer->has_permitted_address = true;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* Runs before each request, also on a pooled connection. */
static int on_ready_to_send(void *data, char *address, char *local_address, int port, int local_port)
{
    struct transfer *transfer = data;
    /* libcurl resends a request if a pooled connection has closed, which would bypass the budget. */
    transfer->is_resent = transfer->response->sent;
    transfer->has_permitted_address = get_proxy(transfer) || check_address(transfer, address, port);
    if (transfer->is_resent || !transfer->has_permitted_address)
        return CURL_PREREQFUNC_ABORT;
    transfer->response->sent = true;
    return CURL_PREREQFUNC_OK;
}

static size_t on_header(char *bytes, size_t unit_size, size_t size, void *data)
{
    struct transfer *transfer = data;
    GString *headers = transfer->response->headers;
    if (size > 5 && memcmp(bytes, "HTTP/", 5) == 0 && g_str_has_suffix(headers->str, "\n\r\n"))
        g_string_truncate(headers, 0); /* they belong to an interim response */
    transfer->is_too_large = headers->len + size > HEADERS_MAX_BYTES;
    g_string_append_len(headers, bytes, (gssize)size);
    return transfer->is_too_large ? 0 : size;
}

static bool is_type_accepted(const struct transfer *transfer)
{
    const char *content_type = nullptr;
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_TYPE, &content_type);
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (!content_type || status / 100 != 2)
        return true;
    g_autofree char *type = g_strstrip(g_ascii_strdown(content_type, (gssize)strcspn(content_type, ";,")));
    return g_strv_contains((const char *const *)transfer->request->accepted_types, type);
}

/* Content-Length counts compressed bytes, so the limit is applied here, after decoding. */
static size_t on_body(char *bytes, size_t unit_size, size_t size, void *data)
{
    struct transfer *transfer = data;
    struct response *response = transfer->response;
    if (!transfer->has_body_started && transfer->request->accepted_types && !is_type_accepted(transfer)) {
        response->body_dropped = true;
        return 0;
    }
    transfer->has_body_started = true;
    size_t capacity = transfer->request->body_limit - response->body->len;
    g_string_append_len(response->body, bytes, (gssize)MIN(size, capacity));
    if (size <= capacity)
        return size;
    response->body_dropped = transfer->request->truncates_body;
    transfer->is_too_large = !response->body_dropped;
    return 0;
}

struct transfer *transfer_new(const struct fetcher_options *options, void *owner)
{
    struct transfer *transfer = g_new0(struct transfer, 1);
    CURL *easy = transfer->easy = curl_easy_init();
    transfer->options = options;
    transfer->redacted_texts = g_ptr_array_new_with_free_func(g_free);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, owner);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error_buffer);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    if (g_getenv("SSL_CERT_FILE")) /* libcurl does not read this variable itself */
        curl_easy_setopt(easy, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 65536L);
    /* libcurl still resolves targets for a SOCKS proxy, and a timeout must not wait for that thread. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_resolver_start);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_ready_to_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    return transfer;
}

void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    g_ptr_array_unref(transfer->redacted_texts);
    g_free(transfer);
}

CURL *transfer_get_handle(const struct transfer *transfer)
{
    return transfer->easy;
}

/* A proxy hides the target's address from the callbacks above, but a literal one in the URL can be checked. */
static bool check_proxied_url(struct transfer *transfer)
{
    char *host = nullptr, *port = nullptr;
    bool is_permitted = true;
    if (split_url(transfer->request->url, CURLU_DEFAULT_PORT, &host, &port) && port) {
        const char *address = is_localhost(host) ? "127.0.0.1" : g_strstrip(g_strdelimit(host, "[]", ' '));
        is_permitted = !g_hostname_is_ip_address(address) ||
                       check_address(transfer, address, (int)g_ascii_strtoll(port, nullptr, 10));
    }
    curl_free(host);
    curl_free(port);
    return is_permitted;
}

/* Some services echo a credential in an error or a paging link, from where it would reach the database. */
static void add_redaction(struct transfer *transfer, const char *text)
{
    g_ptr_array_add(transfer->redacted_texts, g_strdup(text));
    g_ptr_array_add(transfer->redacted_texts, g_uri_escape_string(text, nullptr, FALSE));
}

static char *encode_basic_credential(struct transfer *transfer, const char *credential)
{
    g_autofree char *pair = g_strconcat(credential, strchr(credential, ':') ? "" : ":", nullptr);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    g_auto(GStrv) parts = g_strsplit(pair, ":", 2);
    /* Some services take an API key as the user name, with a placeholder as the password. */
    const char *confidential_part = parts[strlen(parts[1]) >= PASSWORD_MIN_BYTES];
    add_redaction(transfer, encoded);
    if (strlen(confidential_part) >= PASSWORD_MIN_BYTES)
        add_redaction(transfer, confidential_part);
    return g_strconcat("Basic ", encoded, nullptr);
}

/* Returns the URL with the credential in its query, or nullptr if the credential went into a header. */
static char *add_credential(struct transfer *transfer, const char *credential)
{
    const struct request *request = transfer->request;
    const struct secret_use *use = &request->secret;
    const char *prefix = use->scheme == AUTH_OAUTH2 ? "Bearer " : use->prefix ? use->prefix : "";
    add_redaction(transfer, credential);
    g_autofree char *value = use->scheme == AUTH_BASIC ? encode_basic_credential(transfer, credential)
                                                       : g_strconcat(prefix, credential, nullptr);
    if (use->parameter) {
        g_autofree char *escaped = g_uri_escape_string(value, nullptr, FALSE);
        return g_strconcat(request->url, strchr(request->url, '?') ? "&" : "?", use->parameter, "=", escaped, nullptr);
    }
    g_autofree char *header = g_strconcat(use->header ? use->header : "Authorization", ": ", value, nullptr);
    transfer->headers = curl_slist_append(transfer->headers, g_strdelimit(header, "\r\n", ' '));
    return nullptr;
}

int64_t transfer_get_connect_timeout_ms(const struct transfer *transfer)
{
    int64_t deadline = transfer->started_at + MIN(transfer->request->timeout_ms, CONNECT_TIMEOUT_MS);
    return MAX(deadline - clock_get_monotonic_ms(), 1);
}

static void set_timeouts(struct transfer *transfer)
{
    int64_t remaining_ms = transfer->started_at + transfer->request->timeout_ms - clock_get_monotonic_ms();
    curl_easy_setopt(transfer->easy, CURLOPT_TIMEOUT_MS, (long)MAX(remaining_ms, 1));
    curl_easy_setopt(transfer->easy, CURLOPT_CONNECTTIMEOUT_MS, (long)transfer_get_connect_timeout_ms(transfer));
}

bool transfer_prepare(struct transfer *transfer, const struct request *request, const char *credential)
{
    const struct fetcher_options *options = transfer->options;
    CURL *easy = transfer->easy;
    transfer->request = request;
    transfer->response = response_new();
    transfer->response->has_secret = credential;
    transfer->started_at = clock_get_monotonic_ms();
    transfer->is_resolved = transfer->has_permitted_address = transfer->is_too_large = transfer->is_resent =
        transfer->has_body_started = false;
    transfer->error_buffer[0] = '\0';

    g_autofree char *contact = options->contact ? options->contact(options->owner) : nullptr;
    g_autofree char *user_agent = contact ? g_strdup_printf("Spoor/" PACKAGE_VERSION " (%s)", contact) : nullptr;
    curl_easy_setopt(easy, CURLOPT_USERAGENT, user_agent ? user_agent : "Spoor/" PACKAGE_VERSION);
    for (char **header = request->headers; header && *header; header++)
        transfer->headers = curl_slist_append(transfer->headers, *header);
    g_autofree char *url = credential ? add_credential(transfer, credential) : nullptr;
    curl_easy_setopt(easy, CURLOPT_URL, url ? url : request->url);
    if (request->body) {
        transfer->headers = curl_slist_append(transfer->headers, "Expect:");
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    } else {
        curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    set_timeouts(transfer);
    /* Only a TLS connection can negotiate HTTP/2, so only that is worth waiting for. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)(g_ascii_strncasecmp(request->url, "https:", 6) == 0));
    /* The empty string keeps libcurl from taking a proxy from the environment. */
    curl_easy_setopt(easy, CURLOPT_PROXY, get_proxy(transfer) ? get_proxy(transfer) : "");
    return !get_proxy(transfer) || check_proxied_url(transfer);
}

const char *transfer_get_unresolved_host(const struct transfer *transfer)
{
    return transfer->is_resolved ? nullptr : transfer->unresolved_host;
}

void transfer_set_addresses(struct transfer *transfer, const char *addresses, const char *error_message)
{
    transfer->is_resolved = true;
    if (!addresses) {
        g_snprintf(transfer->error_buffer, sizeof transfer->error_buffer, "Could not resolve host: %s (%s)",
                   transfer->unresolved_host, error_message);
        return;
    }
    /* With the plus sign, the entry expires from the cache like any other. */
    g_autofree char *entry =
        g_strdup_printf("+%s:%s:%s", transfer->unresolved_host, transfer->unresolved_port, addresses);
    transfer->dns_entries = curl_slist_append(nullptr, entry);
    curl_easy_setopt(transfer->easy, CURLOPT_RESOLVE, transfer->dns_entries);
    set_timeouts(transfer);
}

/* Returns false unless the error may mean that the server of an https URL has no TLS. */
static bool set_missing_tls_error(const struct transfer *transfer, CURLcode result, struct response *response)
{
    const char *url = transfer->request->url, *message = transfer->error_buffer;
    if (!g_str_has_prefix(url, "https://") || get_proxy(transfer))
        return false;
    g_autofree char *authority = g_strndup(url + strlen("https://"), strcspn(url + strlen("https://"), "/?#"));
    if (result == CURLE_SSL_CONNECT_ERROR && g_regex_match_simple("wrong version number|packet length too long|"
                                                                  "unexpected TLS packet",
                                                                  message, G_REGEX_RAW, 0)) {
        response->transport = TRANSPORT_REFUSED;
        response->error_message = g_strdup_printf("the server does not use TLS on this port; try http://%s", authority);
    } else if (result == CURLE_COULDNT_CONNECT && *message && !strchr(authority, ':')) {
        response->transport = TRANSPORT_UNREACHABLE;
        g_autofree char *valid = g_utf8_make_valid(message, -1);
        response->error_message = g_strdup_printf("%s; if the site has no TLS, try http://%s", valid, authority);
    }
    return response->error_message;
}

static void set_transport_error(const struct transfer *transfer, CURLcode result, struct response *response)
{
    if (transfer->refused_address && !transfer->has_permitted_address) {
        response->transport = TRANSPORT_REFUSED;
        response->error_message =
            g_strdup_printf("%s is a private address; start spoord with --allow-private %s to allow it",
                            transfer->refused_address, transfer->refused_address);
    } else if (transfer->is_too_large) {
        response->transport = TRANSPORT_TOO_LARGE;
        response->error_message = g_strdup_printf("the reply is too large: the limit is %zu bytes, and %zu of headers",
                                                  transfer->request->body_limit, HEADERS_MAX_BYTES);
    } else if (!set_missing_tls_error(transfer, result, response)) {
        bool is_invalid_url = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL;
        response->transport = response->sent   ? TRANSPORT_BROKEN
                              : is_invalid_url ? TRANSPORT_REFUSED
                                               : TRANSPORT_UNREACHABLE;
        const char *message = transfer->is_resent       ? "the server closed the connection without a reply"
                              : *transfer->error_buffer ? transfer->error_buffer
                                                        : curl_easy_strerror(result);
        response->error_message = g_utf8_make_valid(message, -1);
    }
}

struct response *transfer_finish(struct transfer *transfer, CURLcode result)
{
    struct response *response = g_steal_pointer(&transfer->response);
    response->received_at = clock_get_unix_ms();
    if (result == CURLE_OK || response->body_dropped) {
        long status = 0;
        curl_off_t retry_after = 0;
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &retry_after);
        response->status = (int)status;
        response->retry_after_ms = CLAMP(retry_after, 0, RETRY_AFTER_MAX_SECONDS) * 1000;
    } else {
        set_transport_error(transfer, result, response);
    }
    for (unsigned i = 0; i < transfer->redacted_texts->len; i++) {
        g_string_replace(response->headers, transfer->redacted_texts->pdata[i], "REDACTED", 0);
        g_string_replace(response->body, transfer->redacted_texts->pdata[i], "REDACTED", 0);
    }
    g_ptr_array_set_size(transfer->redacted_texts, 0);
    curl_easy_setopt(transfer->easy, CURLOPT_RESOLVE, (struct curl_slist *)nullptr);
    curl_slist_free_all(g_steal_pointer(&transfer->dns_entries));
    curl_slist_free_all(g_steal_pointer(&transfer->headers));
    g_clear_pointer(&transfer->refused_address, g_free);
    g_clear_pointer(&transfer->unresolved_host, g_free);
    g_clear_pointer(&transfer->unresolved_port, g_free);
    return response;
}
