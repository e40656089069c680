/* One API call, as its handler sees it.
 *
 * A handler runs as a fiber (base/fiber.h) while its connection is suspended. When it waits for a session, a commit, a
 * response or a slow client, it holds no thread. To add routes, write a file routes_NAME.c with a table, and name the
 * table in router.c. */
#pragma once

#include "api/reply.h"
#include "service/service.h"
#include "store/votes.h"

struct call {
    struct service *service;
    const struct route *route;
    enum access access;
    struct viewer viewer;    /* the token's reviewer, and whether they are blind in `session` */
    struct session *session; /* for {session} */
    char *id;                /* the path's other parameter */

    /* Both are validated against openapi.yaml, and `query` has the defaults. Read them with base/json.h. */
    json_t *query, *body;
    GString *raw_body; /* instead of `body`, for another media type */

    /* The server's. */
    struct reply *reply;
    const struct server_metrics *metrics;
    GHashTable *headers; /* by lower-case name */
    char *token;
    struct MHD_Connection *connection;
};

enum route_flags {
    ROUTE_INLINE = 1 << 0,      /* takes microseconds and never waits, so it runs on the main loop */
    ROUTE_BACKGROUND = 1 << 1,  /* may compute for more than a few milliseconds */
    ROUTE_BULK = 1 << 2,        /* may compute for seconds; so may any route when its body is large */
    ROUTE_PUBLIC = 1 << 3,      /* needs no token */
    ROUTE_READ_ONLY = 1 << 4,   /* changes nothing although it is not a GET, so the read token may call it */
    ROUTE_FULL_ACCESS = 1 << 5, /* a GET that the read token may not call */
    ROUTE_BASIC_AUTH = 1 << 6,  /* also takes the token as a Basic password, which browsers resend by themselves */
};

/* A table of routes ends with an empty one. */
struct route {
    const char *method;
    /* As in openapi.yaml, under /api/v1/ unless it starts with a slash. */
    const char *path;
    /* Replies, or fails with an error whose kind gives the status. Success without a reply is a 204. */
    bool (*handle)(struct call *call, GError **error);
    unsigned flags;
    size_t max_body_bytes; /* 0 means 1 MiB */
};

/* nullptr if absent. */
const char *call_get_header(const struct call *call, const char *name);
/* The fields of a multipart/form-data body, as name -> GString; nullptr if the body has another type. */
GHashTable *call_read_form(const struct call *call);
/* Whether the client has closed the connection or the daemon is stopping. Only before a stream is opened. */
bool call_is_cancelled(const struct call *call);
/* False once the call's token has been rotated. */
bool call_is_authorized(const struct call *call);

/* These take ownership of the value and return true, so that a handler can end with them. */
bool call_reply(struct call *call, int status, json_t *value);
bool call_reply_text(struct call *call, int status, const char *content_type, GString *text);
void call_add_header(struct call *call, const char *name, const char *value);

/* A 200 reply that is sent as it is written. A write suspends the handler while the client lags, and fails (see ferror)
 * once the client has gone. The file is closed after the handler returns. An error within the first 64 kB still gives
 * a problem document; a later one truncates the reply. Fails if too many are open. */
[[nodiscard]] FILE *call_open_download(struct call *call, const char *content_type, const char *file_name,
                                       GError **error);
/* The same for Server-Sent Events, which go out at each call_flush_events. That returns false once the client has
 * gone. */
[[nodiscard]] FILE *call_open_events(struct call *call, GError **error);
bool call_flush_events(struct call *call);
