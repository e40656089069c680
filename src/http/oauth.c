#include "http/oauth.h"

#include "base/clock.h"

constexpr size_t TOKEN_RESPONSE_MAX_BYTES = 1 << 20;
constexpr int64_t DEFAULT_LIFETIME_SECONDS = 3600;
constexpr int64_t LIFETIME_MAX_SECONDS = 30 * 86400;
constexpr int64_t RENEWAL_MARGIN_MS = 60'000;

struct oauth_client {
    oauth_send_fn *send;
    void *owner;
    GHashTable *grants; /* by token URL, parameters and secret */
};

struct grant {
    struct oauth_client *client;
    char *token; /* or nullptr */
    int64_t renew_at;
    uint64_t token_number;
    struct request *token_request; /* while it is in flight */
    GQueue waiting_calls;
};

struct authorized_call {
    struct grant *grant;
    const struct request *request;
    fetch_done_fn *done;
    void *data;
    uint64_t token_number;
    bool has_cached_token;
};

static void free_grant(void *data)
{
    g_free(((struct grant *)data)->token);
    g_free(data);
}

struct oauth_client *oauth_client_new(oauth_send_fn *send, void *owner)
{
    struct oauth_client *client = g_new(struct oauth_client, 1);
    *client = (struct oauth_client){send, owner, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_grant)};
    return client;
}

void oauth_client_free(struct oauth_client *client)
{
    g_hash_table_unref(client->grants);
    g_free(client);
}

static void finish_call(struct authorized_call *call, struct response *response)
{
    call->done(call->data, response);
    g_free(call);
}

static void on_response(void *data, struct response *response)
{
    struct authorized_call *call = data;
    if (response->status == 401 && call->token_number == call->grant->token_number)
        call->grant->renew_at = 0;
    response->has_expired_token = response->status == 401 && call->has_cached_token;
    finish_call(call, response);
}

static void send_call(struct authorized_call *call)
{
    struct grant *grant = call->grant;
    call->token_number = grant->token_number;
    grant->client->send(grant->client->owner, call->request, grant->token, on_response, call);
}

static struct response *describe_token_failure(const struct response *token_response, const json_t *body)
{
    struct response *response = response_new();
    response->received_at = token_response->received_at;
    response->has_secret = true;
    int status = token_response->status;
    if (status / 100 == 4 && status != 408 && status != 429) {
        const char *code = json_get_string(body, "error");
        g_autoptr(json_t) error = json_pack(
            "{so}", "message",
            json_sprintf("the OAuth2 token request got HTTP %d%s%s", status, code ? ", " : "", code ? code : ""));
        g_autofree char *text = json_to_text(error);
        g_string_assign(response->body, text);
        response->status = 401;
        return response;
    }
    response->transport = token_response->transport == TRANSPORT_REFUSED ? TRANSPORT_REFUSED : TRANSPORT_UNREACHABLE;
    response->error_message =
        token_response->error_message
            ? g_strdup_printf("the OAuth2 token request failed: %s", token_response->error_message)
            : g_strdup_printf("the OAuth2 token request got HTTP %d, and no access_token", status);
    return response;
}

static void store_token(struct grant *grant, const char *token, const json_t *expires_in)
{
    g_autofree char *digits = json_scalar_to_text(expires_in);
    int64_t seconds = digits ? g_ascii_strtoll(digits, nullptr, 10) : DEFAULT_LIFETIME_SECONDS;
    int64_t lifetime_ms = CLAMP(seconds, 1, LIFETIME_MAX_SECONDS) * 1000;
    g_free(grant->token);
    grant->token = g_strdup(token);
    grant->token_number++;
    grant->renew_at = clock_get_monotonic_ms() + lifetime_ms - MIN(RENEWAL_MARGIN_MS, lifetime_ms / 2);
}

static void on_token_response(void *data, struct response *response)
{
    struct grant *grant = data;
    g_clear_pointer(&grant->token_request, request_free);
    g_autoptr(json_t) body = json_loadb(response->body->str, response->body->len, 0, nullptr);
    const char *token = response->status / 100 == 2 ? json_get_string(body, "access_token") : nullptr;
    bool has_token = token && *token;
    if (has_token)
        store_token(grant, token, json_object_get(body, "expires_in"));
    GQueue calls = grant->waiting_calls;
    g_queue_init(&grant->waiting_calls);
    for (struct authorized_call *call; (call = g_queue_pop_head(&calls));) {
        if (has_token)
            send_call(call);
        else
            finish_call(call, describe_token_failure(response, body));
    }
    response_free(response);
}

static void request_token(struct grant *grant, const struct request *api_request, const char *secret)
{
    const char *parameters = api_request->secret.token_parameters;
    struct request *request = grant->token_request = request_new(api_request->secret.token_url, nullptr);
    request->body = g_strconcat("grant_type=client_credentials", parameters ? "&" : nullptr, parameters, nullptr);
    request->body_limit = TOKEN_RESPONSE_MAX_BYTES;
    request->timeout_ms = api_request->timeout_ms;
    request->secret.scheme = AUTH_BASIC;
    request_add_header(request, "Accept", "application/json");

    /* RFC 6749, section 2.3.1: both parts are URL-encoded before Basic authentication encodes them. */
    g_auto(GStrv) parts = g_strsplit(secret, ":", 2);
    for (char **part = parts; *part; part++) {
        g_autofree char *unescaped = *part;
        *part = g_uri_escape_string(unescaped, nullptr, FALSE);
    }
    g_autofree char *credential = g_strjoinv(":", parts);
    grant->client->send(grant->client->owner, request, credential, on_token_response, grant);
}

void oauth_client_send(struct oauth_client *client, const struct request *request, const char *secret,
                       fetch_done_fn *done, void *data)
{
    g_autofree char *key =
        g_strjoin("\n", secret, request->secret.token_url, request->secret.token_parameters, nullptr);
    struct grant *grant = g_hash_table_lookup(client->grants, key);
    if (!grant) {
        grant = g_memdup2(&(struct grant){client}, sizeof *grant);
        g_hash_table_insert(client->grants, g_steal_pointer(&key), grant);
    }
    struct authorized_call *call = g_new(struct authorized_call, 1);
    *call = (struct authorized_call){grant, request, done, data,
                                     .has_cached_token = grant->token && clock_get_monotonic_ms() < grant->renew_at};
    if (call->has_cached_token) {
        send_call(call);
        return;
    }
    g_queue_push_tail(&grant->waiting_calls, call);
    if (!grant->token_request)
        request_token(grant, request, secret);
}
