/* A growable block charged to a budget. Start from `(Buffer){.budget = budget}`. Growing may move
 * the data, and keeps only the first `size` bytes. READ_PADDING bytes past the capacity may be read
 * and overwritten, so that vector loops need no tail. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

enum {
    READ_PADDING = 64
};

typedef struct Buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    Budget *budget;
} Buffer;

MUST_CHECK Status buffer_grow(Buffer *buffer, size_t capacity);

/* Afterwards `data` is not NULL. A first allocation is exact; later ones at least double. */
MUST_CHECK static inline Status buffer_reserve(Buffer *buffer, size_t capacity) {
    if (LIKELY(capacity <= buffer->capacity && buffer->data != NULL)) {
        return OK;
    }
    return buffer_grow(buffer, capacity);
}

/* New bytes are not initialized. */
MUST_CHECK static inline Status buffer_resize(Buffer *buffer, size_t size) {
    TRY(buffer_reserve(buffer, size));
    buffer->size = size;
    return OK;
}

/* Discards the contents, leaving `size` zero bytes. */
MUST_CHECK Status buffer_fill_zeros(Buffer *buffer, size_t size);
MUST_CHECK Status buffer_append(Buffer *buffer, const void *data, size_t length);
/* Moves the block out, leaving `buffer` empty with the same budget. */
Buffer buffer_take(Buffer *buffer);
/* Leaves `buffer` empty with the same budget. */
void buffer_free(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return bytes_at(buffer->data, buffer->size);
}
