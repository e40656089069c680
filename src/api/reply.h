/* The reply to one HTTP request: a buffered body, a streamed one, or a problem document. The handler fills it in, and
 * the main loop sends it. */
#pragma once

#include <stdio.h>

#include "api/server_metrics.h"
#include "base/json.h"

struct MHD_Connection;
struct reply;

/* The domain of errors that exist only in HTTP. Their code is the status. */
#define HTTP_ERROR (g_quark_from_static_string("spoor-http"))

/* `notify` runs, on any thread, when a suspended connection has more to send. */
struct reply *reply_new(struct server_metrics *metrics, void (*notify)(void *data), void *data);
void reply_free(struct reply *reply);

/* For the handler; api/call.h has the contracts. */
void reply_set_body(struct reply *reply, int status, const char *content_type, GString *body);
void reply_set_json(struct reply *reply, int status, const char *content_type, json_t *value);
void reply_add_header(struct reply *reply, const char *name, const char *value);
enum stream_kind { STREAM_DOWNLOAD, STREAM_EVENTS };
[[nodiscard]] FILE *reply_open_stream(struct reply *reply, enum stream_kind kind, const char *content_type,
                                      GError **error);
bool reply_flush_stream(struct reply *reply);
/* After the handler, or instead of it. `error` may be nullptr. */
void reply_finish(struct reply *reply, const GError *error);

/* The buffered body, or nullptr. It is for a handler that calls another route's handler. */
const GString *reply_get_body(const struct reply *reply);

/* For the main loop. */

/* Whether the head can be sent although the handler still runs. */
bool reply_is_streaming(struct reply *reply);
/* Makes the handler's writes fail. */
void reply_abort_stream(struct reply *reply);
/* `suspend` gets reply_new's `data`, and must suspend the connection until `notify`. */
[[nodiscard]] bool reply_send(struct reply *reply, struct MHD_Connection *connection, void (*suspend)(void *data));
