/* Keeps blocks of remote files on the local disk, for as long as the process runs. It never fails
 * and never waits for another thread's I/O: the checksums of each block stay in memory, so bytes
 * that were damaged, or replaced while they were read, are just a miss. Safe from any thread. */
#pragma once
#include "base/bytes.h"
#include "base/int128.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_BLOCK_BYTES = 256 << 10
};

typedef struct DiskCache DiskCache;

typedef struct BlockKey {
    UInt128 file; /* Stands for one version of one file. */
    uint64_t number;
} BlockKey;

/* Borrows `directory`, and makes a nameless file there on first use. With a capacity of zero it
 * takes a share of the free space. */
DiskCache *disk_cache_create(const char *directory, uint64_t capacity_bytes);
/* Accepts NULL. */
void disk_cache_destroy(DiskCache *cache);

/* To these three, NULL is a cache that keeps nothing. */

bool disk_cache_has(DiskCache *cache, BlockKey key);
/* The range lies within the block. After a miss `out` holds anything. */
bool disk_cache_read(DiskCache *cache, BlockKey key, size_t offset, size_t length, void *out);
void disk_cache_write(DiskCache *cache, BlockKey key, Bytes block);
