/* One HTTP request and its response, as plain data: the unit that is rate-limited, charged and retried. */
#pragma once

#include "base/fields.h"

constexpr int URL_MAX_BYTES = 4096;
constexpr int RATE_LIMIT_MAX_WINDOWS = 4;
constexpr int REDIRECT_LIMIT = 10;
constexpr int DEFAULT_BODY_LIMIT = 64 << 20;
constexpr int DEFAULT_TIMEOUT_MS = 30'000;

/* At most `limit` requests, or credits, in any `seconds`. */
struct rate_window {
    int64_t limit;
    int64_t seconds;
    bool credits;
};

/* Requests of all sessions that name one bucket share it, and the strictest limit of a running session applies.
 * Its windows and waits survive a restart. */
struct rate_limit {
    char *bucket;    /* nullptr: the URL's host and port */
    int delay_ms;    /* between starts; with concurrency 1, from the end of one request to the start of the next */
    int concurrency; /* 0: no limit */
    struct rate_window windows[RATE_LIMIT_MAX_WINDOWS]; /* unused ones are zero */
};

/* The values are stored. */
enum auth_scheme : int {
    AUTH_KEY,    /* the secret is sent as it is, in `header` or `parameter` */
    AUTH_BASIC,  /* it is USER:PASSWORD */
    AUTH_OAUTH2, /* it is CLIENT_ID:CLIENT_SECRET, which `token_url` exchanges for a bearer token */
};

/* A request only names its secret. The fetcher adds the value, if one is set, and redacts it from the response. */
struct secret_use {
    char *name; /* nullptr: none */
    char *header, *parameter;
    char *prefix; /* precedes the value, as in "Bearer "; may be nullptr */
    enum auth_scheme scheme;
    char *token_url, *token_parameters; /* the latter is URL-encoded, or nullptr */
};

struct secret_use secret_use_copy(const struct secret_use *use);
void secret_use_clear(struct secret_use *use);

/* Owns all that it points to. */
struct request {
    char *url;     /* nullptr: no I/O; an empty response comes after `pause_ms` */
    char *body;    /* nullptr: GET; else POST */
    GStrv headers; /* "Name: value"; the fetcher adds User-Agent */
    struct secret_use secret;
    struct rate_limit rate_limit;
    int64_t credits;      /* charged before it is sent */
    int64_t tokens;       /* likewise: the most that a language model can use for it */
    char *probe_body;     /* if set, replaces `body` when the request is repeated to test the service */
    bool allows_loopback; /* the operator chose this loopback server, so neither policy nor proxy applies */
    size_t body_limit;    /* after decompression */
    bool truncates_body;  /* past the limit, keep the start instead of failing */
    GStrv accepted_types; /* if set, a 2xx response that declares another media type is dropped unread */
    int timeout_ms, pause_ms;
    int redirects;   /* hops so far */
    char *subject;   /* for the source, like `context`: usually the id of the requested node */
    json_t *context; /* never changed once set, so copies share it */

    /* For the scheduler. */
    GStrv subjects;   /* the ids of all nodes whose record or list it reads; nullptr means only `subject` */
    char *endpoint;   /* requests of one source and endpoint share a circuit breaker; may be nullptr */
    int page;         /* of a list or a search, from 1; else 0 */
    bool is_optional; /* it only adds previews, so its failure loses nothing */
};

struct request *request_new(const char *url, const char *subject);
struct request *request_copy(const struct request *request);
void request_add_header(struct request *request, const char *name, const char *value);
void request_free(struct request *request);
/* All members that a source sets, for storage. A secret's value is no member. */
[[nodiscard]] json_t *request_to_json(const struct request *request);
/* Returns nullptr unless `object` is a JSON object. */
[[nodiscard]] struct request *request_from_json(const json_t *object);

enum transport : uint8_t {
    TRANSPORT_DONE,        /* there is a status */
    TRANSPORT_UNREACHABLE, /* nothing was sent: DNS, connection or TLS */
    TRANSPORT_BROKEN,      /* a timeout or a lost connection */
    TRANSPORT_REFUSED,     /* by the address policy, or a URL that cannot be fetched */
    TRANSPORT_TOO_LARGE,
    TRANSPORT_DEFERRED,  /* nothing was sent: the bucket is closed until `ready_in_ms` */
    TRANSPORT_NO_WORKER, /* nothing was sent: no worker is available */
};

struct response {
    enum transport transport;
    char *error_message;    /* a sentence, unless TRANSPORT_DONE */
    bool sent;              /* the server may have seen the request, so it is charged */
    bool has_secret;        /* the request's secret is set, and was used */
    bool has_expired_token; /* the server rejected a cached OAuth2 token, and a retry gets a new one */
    int status;
    GString *headers;       /* as received, from the status line on */
    GString *body;          /* decompressed */
    bool body_dropped;      /* by accepted_types, or cut by truncates_body */
    int64_t received_at;    /* milliseconds since 1970 */
    int64_t retry_after_ms; /* from Retry-After, clamped to a week; or 0 */
    int64_t ready_in_ms;    /* when the bucket expects to take its next request */
};

/* Takes ownership of `response`. */
typedef void fetch_done_fn(void *data, struct response *response);

struct response *response_new(void);
/* The response to a request without a URL. */
struct response *response_new_empty(void);
void response_free(struct response *response);
/* The values of a header joined by ", ", to be freed; nullptr if absent. */
char *response_get_header(const struct response *response, const char *name);

/* Whether `text` is a non-empty name of letters, digits, -, _ and dots. */
bool http_is_token(const char *text);
/* Whether the fetcher sets the header `name` itself. */
bool http_is_reserved_header(const char *name);

/* "scheme://host:port" in lower case, to be freed; nullptr unless it is an http(s) URL without user info. */
char *url_get_origin(const char *url);
/* Reads a required key that holds such a URL, as base/fields.h reads others. */
bool field_read_url(const json_t *object, const char *where, const char *key, const char **out, GError **error);
