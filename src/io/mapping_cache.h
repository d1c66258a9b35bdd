/* Keeps read-only mappings of files open between uses, up to a limit. Invariants: a mapping is
 * closed only when it has no reader, and those that have been idle longest go first. Safe from any
 * thread. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct MappingCache MappingCache;

/* Kept by whatever the file belongs to. All zeros is closed. */
typedef struct Mapping {
    Bytes bytes; /* For readers that have it pinned. The rest is the cache's. */
    size_t pin_count;
    struct Mapping *older;
    struct Mapping *newer;
} Mapping;

/* A quarter of what the kernel allows a process. */
size_t mapping_default_limit(void);
MappingCache *mapping_cache_create(const FileSystem *files, size_t limit);
/* Every mapping must have been closed. Accepts NULL. */
void mapping_cache_destroy(MappingCache *cache);
size_t mapping_cache_count(MappingCache *cache);

/* False if it is closed. */
bool mapping_pin(MappingCache *cache, Mapping *mapping);
/* Maps a file, and pins it if `verify` accepts its bytes. It must be closed, and no other thread
 * may be opening it. ER_OUT_OF_RESOURCES if readers hold as many as the limit allows. */
MUST_CHECK Status mapping_open(MappingCache *cache, Mapping *mapping, const char *path,
                               Status (*verify)(const void *context, Bytes bytes),
                               const void *context);
void mapping_unpin(MappingCache *cache, Mapping *mapping);
/* Must come before the mapping is freed. It may not be pinned. */
void mapping_close(MappingCache *cache, Mapping *mapping);
