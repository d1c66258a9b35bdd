#include "io/remote/disk_cache.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#define USUAL_CAPACITY_BYTES_MAX (UINT64_C(16) << 30)

enum {
    /* A block may lie in any slot of one set, and takes that which was used longest ago. */
    SET_SLOTS = 16,
    /* Each has a checksum, so that a small read need not verify a whole block. */
    STRIPE_BYTES = 16 << 10,
    FREE_SPACE_SHARE = 4,
};

typedef struct Slot {
    BlockKey key;
    uint64_t last_use; /* Zero if it never held a block. */
    size_t length;     /* Zero while it holds none. */
    uint64_t checksums[CACHE_BLOCK_BYTES / STRIPE_BYTES];
} Slot;

struct DiskCache {
    const char *directory;
    uint64_t capacity_bytes;
    Mutex lock; /* Guards the rest. Held across no I/O but the making of the file. */
    File *file;
    Slot *slots;
    size_t set_count; /* Zero until there is a file. */
    uint64_t use_count;
};

DiskCache *disk_cache_create(const char *directory, uint64_t capacity_bytes) {
    DiskCache *cache = HEAP_NEW(DiskCache);
    cache->directory = directory;
    cache->capacity_bytes = capacity_bytes;
    return cache;
}

void disk_cache_destroy(DiskCache *cache) {
    if (cache != NULL) {
        file_close(&cache->file);
        free(cache->slots);
        free(cache);
    }
}

static uint64_t usual_capacity(const char *directory) {
    struct statvfs disk;
    uint64_t free_bytes = statvfs(directory, &disk) == 0 ? disk.f_bavail * disk.f_frsize : 0;
    return LESSER(free_bytes / FREE_SPACE_SHARE, USUAL_CAPACITY_BYTES_MAX);
}

MUST_CHECK static Status make_file(DiskCache *cache) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *path = arena_printf(arena, "%s/remote.cache", cache->directory);
    TRY(local_file_system.open(&local_file_system, path, FILE_UPDATE, &cache->file));
    discard_file(&local_file_system, path);
    uint64_t capacity_bytes =
        cache->capacity_bytes != 0 ? cache->capacity_bytes : usual_capacity(cache->directory);
    cache->set_count = GREATER(capacity_bytes / CACHE_BLOCK_BYTES / SET_SLOTS, 1);
    cache->slots = heap_allocate(cache->set_count * SET_SLOTS * sizeof(Slot));
    return OK;
}

/* The slot that holds the block, or else the one to give up for it. NULL if there is no file. */
static Slot *slot_for(const DiskCache *cache, BlockKey key, bool *is_held) {
    *is_held = false;
    if (cache->set_count == 0) {
        return NULL;
    }
    /* A file's blocks go to one set after another, so they spread evenly. */
    Slot *set =
        &cache->slots[(((uint64_t)key.file >> 1) + key.number) % cache->set_count * SET_SLOTS];
    Slot *oldest = set;
    for (Slot *slot = set; slot < set + SET_SLOTS; slot++) {
        if (slot->length > 0 && slot->key.file == key.file && slot->key.number == key.number) {
            *is_held = true;
            return slot;
        }
        oldest = slot->last_use < oldest->last_use ? slot : oldest;
    }
    return oldest;
}

static uint64_t place_of(const DiskCache *cache, const Slot *slot) {
    return (uint64_t)(slot - cache->slots) * CACHE_BLOCK_BYTES;
}

bool disk_cache_has(DiskCache *cache, BlockKey key) {
    if (cache == NULL) {
        return false;
    }
    LOCK_GUARD(&cache->lock);
    bool is_held = false;
    slot_for(cache, key, &is_held);
    return is_held;
}

static bool look_up(DiskCache *cache, BlockKey key, Slot *copy, uint64_t *place) {
    LOCK_GUARD(&cache->lock);
    bool is_held = false;
    Slot *slot = slot_for(cache, key, &is_held);
    if (is_held) {
        slot->last_use = ++cache->use_count;
        *copy = *slot;
        *place = place_of(cache, slot);
    }
    return is_held;
}

/* The range is of whole stripes. */
static bool read_stripes(const DiskCache *cache, const Slot *slot, uint64_t place, size_t offset,
                         size_t length, uint8_t *out) {
    size_t read_bytes = 0;
    bool is_sound =
        local_file_system.read(cache->file, place + offset, length, out, &read_bytes) == OK &&
        read_bytes == length;
    for (size_t done = 0; is_sound && done < length; done += STRIPE_BYTES) {
        is_sound = hash_bytes(out + done, LESSER(length - done, STRIPE_BYTES)) ==
                   slot->checksums[(offset + done) / STRIPE_BYTES];
    }
    return is_sound;
}

bool disk_cache_read(DiskCache *cache, BlockKey key, size_t offset, size_t length, void *out) {
    Slot slot;
    uint64_t place = 0;
    bool is_sound = cache != NULL && look_up(cache, key, &slot, &place);
    for (size_t done = 0, step = 0; is_sound && done < length; done += step) {
        size_t skipped = (offset + done) % STRIPE_BYTES;
        size_t start = offset + done - skipped;
        uint8_t *target = (uint8_t *)out + done;
        step = skipped == 0 ? (length - done) / STRIPE_BYTES * STRIPE_BYTES : 0;
        if (step > 0) {
            is_sound = read_stripes(cache, &slot, place, start, step, target);
            continue;
        }
        uint8_t stripe[STRIPE_BYTES];
        step = LESSER(length - done, STRIPE_BYTES - skipped);
        is_sound = read_stripes(cache, &slot, place, start,
                                LESSER(slot.length - start, STRIPE_BYTES), stripe);
        memcpy(target, stripe + skipped, step);
    }
    return is_sound;
}

MUST_CHECK static Status claim_slot(DiskCache *cache, BlockKey key, Slot **out) {
    LOCK_GUARD(&cache->lock);
    TRY(cache->file == NULL ? make_file(cache) : OK);
    bool is_held = false;
    *out = slot_for(cache, key, &is_held);
    **out = (Slot){.last_use = ++cache->use_count};
    return OK;
}

MUST_CHECK static Status write_block(DiskCache *cache, BlockKey key, Bytes block) {
    Slot filled = {.key = key, .length = block.length};
    for (size_t offset = 0; offset < block.length; offset += STRIPE_BYTES) {
        filled.checksums[offset / STRIPE_BYTES] =
            hash_bytes(block.data + offset, LESSER(block.length - offset, STRIPE_BYTES));
    }
    Slot *slot = NULL;
    TRY(claim_slot(cache, key, &slot));
    TRY(local_file_system.write(cache->file, place_of(cache, slot), block));
    LOCK_GUARD(&cache->lock);
    filled.last_use = ++cache->use_count;
    *slot = filled;
    return OK;
}

void disk_cache_write(DiskCache *cache, BlockKey key, Bytes block) {
    if (cache != NULL && write_block(cache, key, block) != OK) {
        LOG_VERBOSE(LOG_IO, VERBOSE_EVENTS, "a block is not cached: %s", status_message());
    }
}
