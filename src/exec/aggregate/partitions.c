#include "exec/aggregate/partitions.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/rows/spill_file.h"
#include "types/string_view.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PIECE_BYTES = 256 << 10,
    PREFETCH_WORDS = 16,
};

typedef struct Chunk {
    struct Chunk *older;
    uint64_t words[];
} Chunk;

/* The free part of a partition's newest chunk. All its others are full. */
typedef struct Room {
    uint64_t *next;
    uint64_t *end;
} Room;

/* A piece on disk is chunks, each as a count of rows, the rows, and then their long strings. */
typedef struct Partition {
    Chunk *newest;
    size_t chunk_count;
    Buffer extents;
    size_t spilled_rows;
} Partition;

struct Partitions {
    const GroupRow *shape;
    SpillFile *file;
    size_t chunk_rows;
    StringHeap chunks;
    StringHeap strings;
    Room rooms[PARTITION_COUNT];
    Partition parts[PARTITION_COUNT];
};

static void release(void *object) {
    Partitions *partitions = object;
    string_heap_free(&partitions->chunks);
    string_heap_free(&partitions->strings);
    for (size_t index = 0; index < PARTITION_COUNT; index++) {
        buffer_free(&partitions->parts[index].extents);
    }
}

Partitions *partitions_create(Arena *arena, Budget *budget, const GroupRow *shape, SpillFile *file,
                              size_t least_bytes) {
    Partitions *partitions = ARENA_NEW(arena, Partitions);
    size_t chunk_rows = least_bytes / PARTITION_COUNT / (shape->word_count * sizeof(uint64_t));
    partitions->shape = shape;
    partitions->file = file;
    partitions->chunk_rows = LESSER(GREATER(chunk_rows, 1), BATCH_ROWS);
    partitions->chunks.budget = budget;
    partitions->strings.budget = budget;
    for (size_t index = 0; index < PARTITION_COUNT; index++) {
        partitions->parts[index].extents.budget = budget;
    }
    arena_defer(arena, release, partitions);
    return partitions;
}

StringHeap *partitions_heap(Partitions *partitions) {
    return &partitions->strings;
}

size_t partitions_memory_bytes(const Partitions *partitions) {
    return partitions->chunks.total_bytes + partitions->strings.total_bytes;
}

MUST_CHECK static Status add_chunk(Partitions *partitions, size_t partition) {
    size_t word_count = partitions->chunk_rows * partitions->shape->word_count;
    void *memory = NULL;
    TRY(string_heap_take(&partitions->chunks, sizeof(Chunk) + (word_count * sizeof(uint64_t)),
                         &memory));
    Chunk *chunk = memory;
    Partition *part = &partitions->parts[partition];
    chunk->older = part->newest;
    part->newest = chunk;
    part->chunk_count++;
    partitions->rooms[partition] = (Room){.next = chunk->words, .end = chunk->words + word_count};
    return OK;
}

MUST_CHECK static ALWAYS_INLINE Status deal_rows(Partitions *partitions, KeyRows rows,
                                                 const uint64_t *hashes, size_t word_count) {
    for (size_t row = 0; row < rows.count; row++) {
        size_t partition = hashes[row] >> (64 - PARTITION_BITS);
        Room *room = &partitions->rooms[partition];
        if (UNLIKELY(room->next == room->end)) {
            TRY(add_chunk(partitions, partition));
        }
        uint64_t *place = room->next;
        room->next += word_count;
        /* There are more streams here than the processor can follow by itself. */
        __builtin_prefetch(place + PREFETCH_WORDS, 1);
        memcpy(place, rows.words + (row * word_count), word_count * sizeof(uint64_t));
    }
    return OK;
}

Status partitions_add(Partitions *partitions, KeyRows rows, const uint64_t *hashes) {
    switch (rows.stride) {
    case 1:
        return deal_rows(partitions, rows, hashes, 1);
    case 2:
        return deal_rows(partitions, rows, hashes, 2);
    case 3:
        return deal_rows(partitions, rows, hashes, 3);
    case 4:
        return deal_rows(partitions, rows, hashes, 4);
    case 5:
        return deal_rows(partitions, rows, hashes, 5);
    default:
        return deal_rows(partitions, rows, hashes, rows.stride);
    }
}

static KeyRows chunk_rows(const Partitions *partitions, size_t partition, Chunk *chunk) {
    KeyRows rows = {.words = chunk->words,
                    .stride = partitions->shape->word_count,
                    .count = partitions->chunk_rows};
    if (chunk == partitions->parts[partition].newest) {
        rows.count = (size_t)(partitions->rooms[partition].next - chunk->words) / rows.stride;
    }
    return rows;
}

size_t partitions_row_count(const Partitions *partitions, size_t partition) {
    const Partition *part = &partitions->parts[partition];
    const Room *room = &partitions->rooms[partition];
    size_t free_rows = (size_t)(room->end - room->next) / partitions->shape->word_count;
    return part->spilled_rows + (part->chunk_count * partitions->chunk_rows) - free_rows;
}

static StringView *string_at(KeyRows rows, size_t row, size_t word) {
    return (StringView *)(rows.words + (row * rows.stride) + word);
}

static size_t padding_after(size_t size_bytes) {
    return -size_bytes % sizeof(uint64_t);
}

MUST_CHECK static Status write_rows(const GroupRow *shape, KeyRows rows, Buffer *piece) {
    TRY(buffer_append(piece, &rows.count, sizeof rows.count));
    TRY(buffer_append(piece, rows.words, rows.count * rows.stride * sizeof(uint64_t)));
    LIST_EACH (word, &shape->string_words) {
        for (size_t row = 0; row < rows.count; row++) {
            const StringView *string = string_at(rows, row, *word);
            if (!string_is_inline(string)) {
                TRY(buffer_append(piece, string->pointer, string->length));
            }
        }
    }
    return buffer_append(piece, &(uint64_t){0}, padding_after(piece->size));
}

/* Undoes write_rows() in place, and moves `*offset` past what it wrote. */
static KeyRows read_rows(const GroupRow *shape, uint8_t *piece, size_t *offset) {
    uint64_t *start = (uint64_t *)(piece + *offset);
    KeyRows rows = {.words = start + 1, .stride = shape->word_count, .count = start[0]};
    *offset += (1 + (rows.count * rows.stride)) * sizeof(uint64_t);
    LIST_EACH (word, &shape->string_words) {
        for (size_t row = 0; row < rows.count; row++) {
            StringView *string = string_at(rows, row, *word);
            if (!string_is_inline(string)) {
                string->pointer = piece + *offset;
                *offset += string->length;
            }
        }
    }
    *offset += padding_after(*offset);
    return rows;
}

MUST_CHECK static Status spill_partition(Partitions *partitions, size_t partition, Buffer *piece) {
    Partition *part = &partitions->parts[partition];
    for (Chunk *chunk = part->newest; chunk != NULL; chunk = chunk->older) {
        KeyRows rows = chunk_rows(partitions, partition, chunk);
        TRY(write_rows(partitions->shape, rows, piece));
        part->spilled_rows += rows.count;
        if (chunk->older == NULL || piece->size >= PIECE_BYTES) {
            Extent extent;
            TRY(spill_file_write(partitions->file, buffer_bytes(piece), &extent));
            TRY(buffer_append(&part->extents, &extent, sizeof extent));
            piece->size = 0;
        }
    }
    part->newest = NULL;
    part->chunk_count = 0;
    partitions->rooms[partition] = (Room){0};
    return OK;
}

Status partitions_spill(Partitions *partitions) {
    CLEANUP(buffer_free) Buffer piece = {.budget = partitions->chunks.budget};
    for (size_t partition = 0; partition < PARTITION_COUNT; partition++) {
        TRY(spill_partition(partitions, partition, &piece));
    }
    string_heap_free(&partitions->chunks);
    string_heap_free(&partitions->strings);
    return OK;
}

Status partitions_merge(const Partitions *partitions, size_t partition, Buffer *scratch,
                        GroupTable *table) {
    const Partition *part = &partitions->parts[partition];
    for (Chunk *chunk = part->newest; chunk != NULL; chunk = chunk->older) {
        TRY(group_table_merge(table, chunk_rows(partitions, partition, chunk)));
    }
    const Extent *extents = (const Extent *)part->extents.data;
    for (size_t index = 0; index < part->extents.size / sizeof *extents; index++) {
        TRY(spill_file_read(partitions->file, extents[index], scratch));
        for (size_t offset = 0; offset < scratch->size;) {
            TRY(group_table_merge(table, read_rows(partitions->shape, scratch->data, &offset)));
        }
    }
    return OK;
}
