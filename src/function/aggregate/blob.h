/* The part of a state that grows: bytes in the heap of its table. All zeros is an empty one. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "types/string_view.h"
#include "vector/string_heap.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Blob {
    StringView view; /* What the executor spills. It is kept long enough never to be inline. */
    uint32_t length;
    uint32_t capacity;
} Blob;

static inline uint8_t *blob_data(const Blob *blob) {
    return (uint8_t *)blob->view.pointer;
}

static inline Bytes blob_bytes(const Blob *blob) {
    return bytes_at(blob->view.pointer, blob->length);
}

/* The room that it leaves behind stays in the heap, so growth at least doubles it. */
MUST_CHECK static inline Status blob_reserve(Blob *blob, StringHeap *heap, size_t length) {
    if (length > blob->capacity || blob->capacity == 0) {
        size_t capacity = GREATER(GREATER(length, 2 * (size_t)blob->capacity), sizeof(StringView));
        void *room = NULL;
        TRY(string_heap_take(heap, capacity, &room));
        if (blob->length > 0) {
            memcpy(room, blob_data(blob), blob->length);
        }
        blob->view.pointer = room;
        blob->view.length = GREATER(blob->length, STRING_INLINE_BYTES + 1);
        blob->capacity = (uint32_t)capacity;
    }
    return OK;
}

MUST_CHECK static inline Status blob_resize(Blob *blob, StringHeap *heap, size_t length) {
    TRY(blob_reserve(blob, heap, length));
    blob->length = (uint32_t)length;
    blob->view.length = GREATER(blob->length, STRING_INLINE_BYTES + 1);
    return OK;
}

MUST_CHECK static inline Status blob_append(Blob *blob, StringHeap *heap, Bytes bytes) {
    size_t start = blob->length;
    TRY(blob_resize(blob, heap, start + bytes.length));
    if (bytes.length > 0) {
        memcpy(blob_data(blob) + start, bytes.data, bytes.length);
    }
    return OK;
}
