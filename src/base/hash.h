/* Hashes for tables in memory. They may change between builds, so nothing stores them. All 64 bits
 * are usable: radix partitions take the top ones and slots the rest. */
#pragma once
#include "base/int128.h"

#include <stddef.h>
#include <stdint.h>

/* One multiplication, whose two halves between them depend on every bit. */
static inline uint64_t hash_u64(uint64_t value) {
    UInt128 product = (UInt128)(value ^ 0x2d358dccaa6c78a5ULL) * 0xd6e8feb86659fd93ULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Folds one more key, or its hash, into a running hash. The order of the keys matters. */
static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    return hash_u64((hash * 0x9e3779b97f4a7c15ULL) + value);
}

uint64_t hash_bytes(const void *data, size_t length);
