#include "io/mapping_cache.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    USUAL_MAP_COUNT = 65530,
    MAP_COUNT_SHARE = 4,
};

struct MappingCache {
    const FileSystem *files;
    size_t limit;
    Mutex lock; /* Guards the rest, and every mapping. */
    size_t count;
    Mapping ring; /* Of those that are open and not pinned. Its `newer` is the oldest. */
};

size_t mapping_default_limit(void) {
    char text[32] = "";
    FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    if (file != NULL) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    size_t allowed = strtoull(text, NULL, 10);
    return (allowed > 0 ? LESSER(allowed, USUAL_MAP_COUNT) : USUAL_MAP_COUNT) / MAP_COUNT_SHARE;
}

MappingCache *mapping_cache_create(const FileSystem *files, size_t limit) {
    MappingCache *cache = HEAP_NEW(MappingCache);
    cache->files = files;
    cache->limit = limit;
    cache->ring.older = &cache->ring;
    cache->ring.newer = &cache->ring;
    return cache;
}

void mapping_cache_destroy(MappingCache *cache) {
    ASSERT(cache == NULL || cache->count == 0);
    free(cache);
}

size_t mapping_cache_count(MappingCache *cache) {
    LOCK_GUARD(&cache->lock);
    return cache->count;
}

static void leave_ring(Mapping *mapping) {
    mapping->older->newer = mapping->newer;
    mapping->newer->older = mapping->older;
}

static void close_idle(MappingCache *cache, Mapping *mapping) {
    ASSERT(mapping->pin_count == 0);
    leave_ring(mapping);
    cache->files->unmap(mapping->bytes);
    mapping->bytes = (Bytes){0};
    cache->count--;
}

bool mapping_pin(MappingCache *cache, Mapping *mapping) {
    LOCK_GUARD(&cache->lock);
    if (mapping->bytes.data == NULL) {
        return false;
    }
    if (mapping->pin_count++ == 0) {
        leave_ring(mapping);
    }
    return true;
}

MUST_CHECK static Status reserve_place(MappingCache *cache) {
    LOCK_GUARD(&cache->lock);
    if (cache->count == cache->limit) {
        if (cache->ring.newer == &cache->ring) {
            return fail(ER_OUT_OF_RESOURCES, "All %zu mappings are in use", cache->limit);
        }
        close_idle(cache, cache->ring.newer);
    }
    cache->count++;
    return OK;
}

MUST_CHECK static Status map_path(const FileSystem *files, const char *path, Bytes *out) {
    CLEANUP(file_close) File *file = NULL;
    TRY(files->open(files, path, FILE_READ, &file));
    return files->map(file, out);
}

Status mapping_open(MappingCache *cache, Mapping *mapping, const char *path,
                    Status (*verify)(const void *context, Bytes bytes), const void *context) {
    TRY(reserve_place(cache));
    Bytes bytes = {0};
    Status status = map_path(cache->files, path, &bytes);
    if (status == OK) {
        status = verify(context, bytes);
    }
    if (status != OK && bytes.data != NULL) {
        cache->files->unmap(bytes);
    }
    LOCK_GUARD(&cache->lock);
    if (status == OK) {
        *mapping = (Mapping){.bytes = bytes, .pin_count = 1};
    } else {
        cache->count--;
    }
    return status;
}

void mapping_unpin(MappingCache *cache, Mapping *mapping) {
    LOCK_GUARD(&cache->lock);
    if (--mapping->pin_count == 0) {
        mapping->older = cache->ring.older;
        mapping->newer = &cache->ring;
        mapping->older->newer = mapping;
        cache->ring.older = mapping;
    }
}

void mapping_close(MappingCache *cache, Mapping *mapping) {
    LOCK_GUARD(&cache->lock);
    if (mapping->bytes.data != NULL) {
        close_idle(cache, mapping);
    }
}
