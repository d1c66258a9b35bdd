#include "vector/string_heap.h"

#include "base/buffer.h"
#include "base/status.h"
#include "types/string_view.h"

#include <stddef.h>
#include <stdint.h>

enum {
    FIRST_BLOCK_BYTES = 1024,
    LARGEST_BLOCK_BYTES = (256 * 1024) - READ_PADDING,
};

/* Lies at the start of its own buffer. */
typedef struct StringBlock {
    struct StringBlock *next;
    Buffer memory;
} StringBlock;

static void start_at(StringHeap *heap, StringBlock *block) {
    heap->next = (uint8_t *)(block + 1);
    heap->free_bytes = block->memory.capacity - sizeof *block;
}

Status string_heap_grow(StringHeap *heap, size_t length) {
    if (length >= UINT32_MAX / 2) {
        return fail(ER_DATA_TOO_LONG, "A string of %zu bytes is too long", length);
    }
    size_t usual = LESSER(GREATER(heap->total_bytes, FIRST_BLOCK_BYTES), LARGEST_BLOCK_BYTES);
    Buffer memory = {.budget = heap->budget};
    TRY(buffer_reserve(&memory, GREATER(usual, sizeof(StringBlock) + length + 1)));
    StringBlock *block = (StringBlock *)memory.data;
    *block = (StringBlock){.next = heap->blocks, .memory = memory};
    heap->blocks = block;
    heap->total_bytes += memory.capacity;
    start_at(heap, block);
    return OK;
}

static void free_blocks(StringBlock *block) {
    while (block != NULL) {
        Buffer memory = block->memory;
        block = block->next;
        buffer_free(&memory);
    }
}

void string_heap_clear(StringHeap *heap) {
    StringBlock *newest = heap->blocks;
    if (newest != NULL) {
        free_blocks(newest->next);
        newest->next = NULL;
        heap->total_bytes = newest->memory.capacity;
        start_at(heap, newest);
    }
}

void string_heap_free(StringHeap *heap) {
    free_blocks(heap->blocks);
    *heap = (StringHeap){.budget = heap->budget};
}

void string_heap_adopt(StringHeap *heap, StringHeap *source) {
    StringBlock **link = &source->blocks;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = heap->blocks;
    heap->blocks = source->blocks;
    heap->total_bytes += source->total_bytes;
    *source = (StringHeap){.budget = source->budget};
}

Status string_heap_keep_all(StringHeap *heap, StringView *first, size_t stride_bytes,
                            size_t count) {
    for (size_t index = 0; index < count; index++) {
        size_t coming = LESSER(index + STRING_PREFETCH_ROWS, count - 1);
        string_prefetch((StringView *)((uint8_t *)first + (coming * stride_bytes)));
        TRY(string_heap_keep(heap, (StringView *)((uint8_t *)first + (index * stride_bytes))));
    }
    return OK;
}
