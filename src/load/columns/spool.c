#include "load/columns/spool.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/rows/spill_file.h"
#include "format/columnar/input.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    TAIL_BYTES_MAX = 1 << 20,
    LARGE_PIECE_BYTES = 64 << 10,
};

static void release_tail(void *tail) {
    buffer_free(tail);
}

BodySpool *body_spool_create(Query *query) {
    BodySpool *spool = ARENA_NEW(query->arena, BodySpool);
    *spool =
        (BodySpool){.file = spill_file_create(query->arena, query), .tail.budget = query->budget};
    arena_defer(query->arena, release_tail, &spool->tail);
    return spool;
}

Status body_spool_write(BodySpool *spool, Bytes piece) {
    bool is_direct = piece.length >= LARGE_PIECE_BYTES && spill_file_bytes(spool->file) > 0;
    if (spool->tail.size > 0 && (is_direct || spool->tail.size + piece.length > TAIL_BYTES_MAX)) {
        TRY(spill_file_append(spool->file, buffer_bytes(&spool->tail)));
        spool->tail.size = 0;
    }
    return is_direct ? spill_file_append(spool->file, piece)
                     : buffer_append(&spool->tail, piece.data, piece.length);
}

static Status read_range(const void *source, uint64_t offset, size_t length, void *out) {
    const BodySpool *spool = source;
    uint64_t spilled_bytes = spill_file_bytes(spool->file);
    size_t front_bytes = offset < spilled_bytes ? LESSER(length, spilled_bytes - offset) : 0;
    TRY(front_bytes > 0 ? spill_file_read_range(spool->file, offset, front_bytes, out) : OK);
    if (front_bytes < length) {
        memcpy((uint8_t *)out + front_bytes,
               spool->tail.data + (offset + front_bytes - spilled_bytes), length - front_bytes);
    }
    return OK;
}

RandomInput body_spool_input(const BodySpool *spool) {
    return (RandomInput){.name = "the body",
                         .size_bytes = spill_file_bytes(spool->file) + spool->tail.size,
                         .read = read_range,
                         .source = spool};
}
