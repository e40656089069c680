/* A bounded byte pipe from a handler to the main loop, for a reply that is sent while it is being written. */
#pragma once

#include <stddef.h>

/* The size in which the reader takes bytes, and from which a stream starts by itself. */
constexpr size_t STREAM_CHUNK_BYTES = 64 << 10;

enum stream_state {
    STREAM_PENDING, /* the reader sees nothing yet, so the writer can still reply with an error instead */
    STREAM_STARTED,
    STREAM_COMPLETE,
    STREAM_ABORTED,
};

struct stream;

/* `notify` runs on the writer's thread when the reader has something to do. */
struct stream *stream_new(void (*notify)(void *data), void *data);
void stream_free(struct stream *stream);

/* Suspends the fiber while the pipe is full. Returns false once the stream is aborted. */
bool stream_write(struct stream *stream, const char *bytes, size_t size);
/* Advances to `state`, unless the stream is already past it. Returns the previous state. */
enum stream_state stream_advance(struct stream *stream, enum stream_state state);
enum stream_state stream_get_state(struct stream *stream);
/* Returns the number of bytes copied. If that is 0, *state tells whether more will come. */
size_t stream_read(struct stream *stream, char *buffer, size_t capacity, enum stream_state *state);
