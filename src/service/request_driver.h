/* Sends the requests of one loaded engine, and feeds their responses back to it as commands. Only the session's
 * command queue may call it. */
#pragma once

#include "engine/engine.h"
#include "http/dispatcher.h"
#include "service/command_queue.h"

struct request_driver;

struct request_driver *request_driver_new(struct dispatcher *dispatcher, struct engine *engine,
                                          struct command_queue *queue);
/* Once no request is in flight. */
void request_driver_free(struct request_driver *driver);

/* Polls the engine for at most one time slice. Returns when to poll it again, which is 0 if the slice ran out. */
int64_t request_driver_poll(struct request_driver *driver);
/* Recalls the requests that still wait for a rate limit, and stops the session's own limits from counting. */
void request_driver_cancel_queued(struct request_driver *driver);
bool request_driver_is_idle(const struct request_driver *driver);

/* Sends one rate-limited request outside any engine, and suspends until its response is in exchange->response. The
 * caller fills in `request` and `client`, and calls dispatcher_release afterwards. */
void send_request_and_wait(struct dispatcher *dispatcher, struct exchange *exchange);
