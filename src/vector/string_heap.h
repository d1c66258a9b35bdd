/* Holds the bytes of long strings. They never move, so views of them stay valid until the heap is
 * cleared. Start from `(StringHeap){.budget = budget}`. */
#pragma once
#include "base/budget.h"
#include "base/status.h"
#include "types/string_view.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct StringHeap {
    uint8_t *next; /* Where the next string goes. */
    size_t free_bytes;
    size_t total_bytes; /* Of all its blocks. */
    struct StringBlock *blocks;
    Budget *budget;
} StringHeap;

MUST_CHECK Status string_heap_grow(StringHeap *heap, size_t length);
/* Forgets every string, keeping one block for reuse. */
void string_heap_clear(StringHeap *heap);
void string_heap_free(StringHeap *heap);
/* Moves all blocks of `source`, which has the same budget, into `heap`. */
void string_heap_adopt(StringHeap *heap, StringHeap *source);

/* Makes room for `length` bytes at `heap->next`; write there, then call string_heap_seal(). */
MUST_CHECK static inline Status string_heap_reserve(StringHeap *heap, size_t length) {
    return LIKELY(length < heap->free_bytes) ? OK : string_heap_grow(heap, length);
}

/* Takes `length` bytes for any use. They are aligned to 8 if every length has been. */
MUST_CHECK static inline Status string_heap_take(StringHeap *heap, size_t length, void **out) {
    TRY(string_heap_reserve(heap, length));
    *out = heap->next;
    heap->next += length;
    heap->free_bytes -= length;
    return OK;
}

/* Turns the first `length` reserved bytes into a string. */
static inline StringView string_heap_seal(StringHeap *heap, size_t length) {
    StringView string = string_view_padded(heap->next, length);
    size_t kept_bytes = length > STRING_INLINE_BYTES ? length : 0;
    heap->next += kept_bytes;
    heap->free_bytes -= kept_bytes;
    return string;
}

/* Repoints a long `*string` at a copy in the heap. */
MUST_CHECK static inline Status string_heap_keep(StringHeap *heap, StringView *string) {
    if (!string_is_inline(string)) {
        void *copy = NULL;
        TRY(string_heap_take(heap, string->length, &copy));
        string->pointer = memcpy(copy, string->pointer, string->length);
    }
    return OK;
}

/* The same for `count` strings that lie `stride_bytes` apart. After a failure some are still
 * borrowed. */
MUST_CHECK Status string_heap_keep_all(StringHeap *heap, StringView *first, size_t stride_bytes,
                                       size_t count);
