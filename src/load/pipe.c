#include "load/pipe.h"

#include "base/buffer.h"
#include "base/thread.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static size_t waiting_count(const LoadPipe *pipe) {
    return pipe->put_count - pipe->taken_count;
}

static void exchange(Chunk *place, Chunk *chunk) {
    Chunk held = *place;
    *place = *chunk;
    *chunk = held;
    chunk->text.budget = place->text.budget;
}

bool load_pipe_put(LoadPipe *pipe, Chunk *chunk) {
    LOCK_GUARD(&pipe->lock);
    while (waiting_count(pipe) == PIPE_CHUNKS && !pipe->is_closed) {
        condition_wait(&pipe->has_room, &pipe->lock);
    }
    if (pipe->is_closed) {
        return false;
    }
    exchange(&pipe->ring[pipe->put_count++ % PIPE_CHUNKS], chunk);
    condition_signal(&pipe->has_chunk);
    return true;
}

PipeState load_pipe_take(LoadPipe *pipe, int64_t timeout_ms, Chunk *chunk) {
    LOCK_GUARD(&pipe->lock);
    while (waiting_count(pipe) == 0) {
        if (pipe->is_closed) {
            return PIPE_ENDED;
        }
        if (!condition_wait_for(&pipe->has_chunk, &pipe->lock, timeout_ms)) {
            return PIPE_EMPTY;
        }
    }
    exchange(&pipe->ring[pipe->taken_count++ % PIPE_CHUNKS], chunk);
    condition_signal(&pipe->has_room);
    return PIPE_READY;
}

void load_pipe_close(LoadPipe *pipe) {
    LOCK_GUARD(&pipe->lock);
    pipe->is_closed = true;
    condition_broadcast(&pipe->has_chunk);
    condition_broadcast(&pipe->has_room);
}

size_t load_pipe_remaining(LoadPipe *pipe) {
    LOCK_GUARD(&pipe->lock);
    return pipe->is_closed ? waiting_count(pipe) : SIZE_MAX;
}

void load_pipe_free(LoadPipe *pipe) {
    for (size_t place = 0; place < PIPE_CHUNKS; place++) {
        buffer_free(&pipe->ring[place].text);
    }
}
