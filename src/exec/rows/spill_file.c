#include "exec/rows/spill_file.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    PATH_BYTES = 4096
};

struct SpillFile {
    const Query *query;
    Mutex lock; /* Guards the opening of `file`. */
    File *file;
    _Atomic uint64_t size_bytes;
};

static void release(void *object) {
    SpillFile *spill = object;
    file_close(&spill->file);
}

SpillFile *spill_file_create(Arena *arena, const Query *query) {
    SpillFile *spill = ARENA_NEW(arena, SpillFile);
    spill->query = query;
    arena_defer(arena, release, spill);
    return spill;
}

uint64_t spill_file_bytes(const SpillFile *spill) {
    return atomic_load(&spill->size_bytes);
}

MUST_CHECK static Status ensure_open(SpillFile *spill) {
    static _Atomic uint64_t file_count;
    LOCK_GUARD(&spill->lock);
    if (spill->file != NULL) {
        return OK;
    }
    if (spill->query->spill_directory == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "Out of memory, with no directory to spill to");
    }
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s/%" PRIu64 ".spill", spill->query->spill_directory,
                   atomic_fetch_add(&file_count, 1));
    LOG_VERBOSE(LOG_EXEC, VERBOSE_STEPS, "spilling to %s", path);
    TRY(local_file_system.open(&local_file_system, path, FILE_UPDATE, &spill->file));
    return local_file_system.remove(path);
}

MUST_CHECK static Status append(SpillFile *spill, Bytes piece, uint64_t *offset) {
    TRY(query_check_cancelled(spill->query));
    TRY(ensure_open(spill));
    *offset = atomic_fetch_add(&spill->size_bytes, piece.length);
    return local_file_system.write(spill->file, *offset, piece);
}

Status spill_file_write(SpillFile *spill, Bytes piece, Extent *out) {
    *out = (Extent){.length = piece.length, .checksum = hash_bytes(piece.data, piece.length)};
    return append(spill, piece, &out->offset);
}

Status spill_file_append(SpillFile *spill, Bytes piece) {
    return append(spill, piece, &(uint64_t){0});
}

Status spill_file_read(SpillFile *spill, Extent extent, Buffer *out) {
    TRY(query_check_cancelled(spill->query));
    out->size = 0;
    TRY(buffer_resize(out, extent.length));
    size_t read_bytes = 0;
    TRY(local_file_system.read(spill->file, extent.offset, extent.length, out->data, &read_bytes));
    if (read_bytes != extent.length || hash_bytes(out->data, out->size) != extent.checksum) {
        return fail(ER_ERROR_ON_READ, "Spill file '%s' is damaged near byte %" PRIu64,
                    spill->file->path, extent.offset);
    }
    return OK;
}

Status spill_file_read_range(SpillFile *spill, uint64_t offset, size_t length, void *out) {
    size_t read_bytes = 0;
    TRY(local_file_system.read(spill->file, offset, length, out, &read_bytes));
    return read_bytes == length
               ? OK
               : fail(ER_ERROR_ON_READ, "Spill file '%s' is cut short", spill->file->path);
}
