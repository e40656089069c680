#include "api/stream.h"

#include "base/clock.h"
#include "base/fiber.h"
#include "base/lock.h"

constexpr size_t MAX_BUFFERED_BYTES = 4 * STREAM_CHUNK_BYTES;
/* A writer whose client keeps up would otherwise never leave its thread. */
constexpr int64_t YIELD_INTERVAL_MS = 5;

struct stream {
    void (*notify)(void *data);
    void *data;
    int64_t resumed_at; /* the writer's */

    pthread_mutex_t mutex;
    enum stream_state state;
    GString *buffer;
    size_t read_offset;
    struct completion *suspended_writer;
    bool is_reader_waiting;
};

struct stream *stream_new(void (*notify)(void *data), void *data)
{
    struct stream *stream = g_new(struct stream, 1);
    *stream = (struct stream){notify, data, .mutex = PTHREAD_MUTEX_INITIALIZER, .buffer = g_string_new(nullptr),
                              .is_reader_waiting = true};
    return stream;
}

void stream_free(struct stream *stream)
{
    g_string_free(stream->buffer, TRUE);
    g_free(stream);
}

static void wake_reader(struct stream *stream)
{
    if (stream->state == STREAM_PENDING || !stream->is_reader_waiting)
        return;
    stream->is_reader_waiting = false;
    stream->notify(stream->data);
}

static void wake_writer(struct stream *stream)
{
    if (stream->suspended_writer)
        completion_signal(g_steal_pointer(&stream->suspended_writer));
}

bool stream_write(struct stream *stream, const char *bytes, size_t size)
{
    struct completion drained;
    completion_init(&drained);
    pthread_mutex_lock(&stream->mutex);
    bool is_open = stream->state != STREAM_ABORTED;
    if (is_open)
        g_string_append_len(stream->buffer, bytes, (gssize)size);
    if (stream->buffer->len >= STREAM_CHUNK_BYTES)
        stream->state = MAX(stream->state, STREAM_STARTED);
    bool is_full = is_open && stream->buffer->len >= MAX_BUFFERED_BYTES;
    stream->suspended_writer = is_full ? &drained : nullptr;
    wake_reader(stream);
    pthread_mutex_unlock(&stream->mutex);

    if (is_full)
        completion_wait(&drained);
    else if (clock_get_monotonic_ms() - stream->resumed_at >= YIELD_INTERVAL_MS)
        fiber_yield(fiber_get_priority(drained.fiber));
    else
        return is_open;
    stream->resumed_at = clock_get_monotonic_ms();
    return is_open;
}

enum stream_state stream_advance(struct stream *stream, enum stream_state state)
{
    LOCK_GUARD(&stream->mutex);
    enum stream_state previous = stream->state;
    stream->state = MAX(previous, state);
    /* Until the stream starts, its handler may use the connection, which must therefore stay suspended. */
    if (previous != STREAM_PENDING || state != STREAM_ABORTED)
        wake_reader(stream);
    wake_writer(stream);
    return previous;
}

enum stream_state stream_get_state(struct stream *stream)
{
    LOCK_GUARD(&stream->mutex);
    return stream->state;
}

size_t stream_read(struct stream *stream, char *buffer, size_t capacity, enum stream_state *state)
{
    LOCK_GUARD(&stream->mutex);
    *state = stream->state;
    size_t size = *state == STREAM_ABORTED ? 0 : MIN(capacity, stream->buffer->len - stream->read_offset);
    memcpy(buffer, stream->buffer->str + stream->read_offset, size);
    stream->read_offset += size;
    stream->is_reader_waiting = !size;
    if (stream->read_offset == stream->buffer->len) {
        g_string_truncate(stream->buffer, stream->read_offset = 0);
        wake_writer(stream);
    }
    return size;
}
