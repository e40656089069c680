#include "service/request_driver.h"

#include "base/clock.h"
#include "base/fiber.h"

/* Cached records need no request, so no budget reservation keeps them from outrunning the disk. */
constexpr size_t MAX_UNCOMMITTED_BYTES = 64 << 20;

struct request_driver {
    struct dispatcher *dispatcher;
    struct engine *engine;
    struct command_queue *queue;
    unsigned in_flight_count;
    bool is_dispatcher_client;
};

struct pending_request {
    struct exchange exchange;
    struct queued_command command;
    struct request_driver *driver;
    struct action *action;
};

struct request_driver *request_driver_new(struct dispatcher *dispatcher, struct engine *engine,
                                          struct command_queue *queue)
{
    struct request_driver *driver = g_new(struct request_driver, 1);
    *driver = (struct request_driver){dispatcher, engine, queue};
    return driver;
}

void request_driver_free(struct request_driver *driver)
{
    g_free(driver);
}

/* The result is a buffer of this thread, so that an idle session keeps none. */
static struct parse_result *parse_response(const struct request_driver *driver, struct action *action,
                                           const struct response *response)
{
    static GPrivate thread_result = G_PRIVATE_INIT((GDestroyNotify)parse_result_free);
    if (!g_private_get(&thread_result))
        g_private_set(&thread_result, parse_result_new());
    struct parse_result *result = g_private_get(&thread_result);
    parse_result_clear(result);
    engine_parse_response(driver->engine, action, response, result);
    return result;
}

static void handle_response(void *data)
{
    g_autofree struct pending_request *pending = data;
    struct request_driver *driver = pending->driver;
    struct exchange *exchange = &pending->exchange;
    struct parse_result *result =
        exchange->result ? exchange->result : parse_response(driver, pending->action, exchange->response);
    dispatcher_release(exchange, &result->outcome);
    engine_handle_response(driver->engine, pending->action, exchange->response, result, clock_get_monotonic_ms());
    response_free(exchange->response);
    parse_result_free(exchange->result);
    driver->in_flight_count--;
    command_queue_release(driver->queue);
}

/* Any thread. */
static void post_response(struct exchange *exchange)
{
    struct pending_request *pending = exchange->data;
    command_queue_post(pending->driver->queue, &pending->command, PRIORITY_BACKGROUND);
}

static void send_request(struct request_driver *driver, struct action *action, int64_t now)
{
    const struct request *request = action_get_request(action);
    if (!request->url && !request->pause_ms) {
        struct response *response = response_new_empty();
        engine_handle_response(driver->engine, action, response, parse_response(driver, action, response), now);
        response_free(response);
        return;
    }
    struct pending_request *pending = g_new(struct pending_request, 1);
    *pending = (struct pending_request){{.request = request, .client = driver, .done = post_response, .data = pending},
                                        {handle_response, pending},
                                        driver,
                                        action};
    const struct source *source = engine_get_action_source(driver->engine, action);
    if (source)
        pending->exchange.serialized_config = source->serialized_config;
    driver->is_dispatcher_client = true;
    driver->in_flight_count++;
    command_queue_retain(driver->queue);
    dispatcher_send(driver->dispatcher, &pending->exchange);
}

int64_t request_driver_poll(struct request_driver *driver)
{
    int64_t now = clock_get_monotonic_ms(), deadline = now + TIME_SLICE_MS;
    while (engine_get_unsaved_bytes(driver->engine) < MAX_UNCOMMITTED_BYTES) {
        struct action *action;
        enum poll_result result = engine_poll(driver->engine, now, &action);
        if (result == POLL_IDLE)
            return engine_get_wake_time(driver->engine);
        if (result == POLL_SEND)
            send_request(driver, action, now);
        if ((now = clock_get_monotonic_ms()) >= deadline)
            return 0;
    }
    return UNLIMITED; /* the end of the commit wakes the queue */
}

void request_driver_cancel_queued(struct request_driver *driver)
{
    if (driver->is_dispatcher_client)
        dispatcher_cancel_client(driver->dispatcher, driver);
    driver->is_dispatcher_client = false;
}

bool request_driver_is_idle(const struct request_driver *driver)
{
    return !driver->in_flight_count;
}

static void signal_response(struct exchange *exchange)
{
    completion_signal(exchange->data);
}

void send_request_and_wait(struct dispatcher *dispatcher, struct exchange *exchange)
{
    struct completion received;
    completion_init(&received);
    exchange->done = signal_response;
    exchange->data = &received;
    dispatcher_send(dispatcher, exchange);
    completion_wait(&received);
}
