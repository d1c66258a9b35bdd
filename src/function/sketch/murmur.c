#include "function/sketch/murmur.h"

#include "base/bytes.h"

#include <stddef.h>
#include <stdint.h>

/* The bytes from `offset` on, of which there are fewer than 8, as a little-endian number. */
static uint64_t load_tail(Bytes bytes, size_t offset) {
    uint64_t tail = 0;
    for (size_t index = bytes.length; index > offset; index--) {
        tail = (tail << 8) | bytes.data[index - 1];
    }
    return tail;
}

uint64_t murmur2_64(Bytes bytes, uint64_t seed) {
    const uint64_t factor = 0xc6a4a7935bd1e995ULL;
    uint64_t hash = seed ^ (bytes.length * factor);
    size_t offset = 0;
    for (; offset + sizeof hash <= bytes.length; offset += sizeof hash) {
        uint64_t word = load_u64(bytes.data + offset) * factor;
        hash = (hash ^ ((word ^ (word >> 47)) * factor)) * factor;
    }
    if (offset < bytes.length) {
        hash = (hash ^ load_tail(bytes, offset)) * factor;
    }
    hash = (hash ^ (hash >> 47)) * factor;
    return hash ^ (hash >> 47);
}

static uint32_t rotate_left(uint32_t word, int bits) {
    return (word << bits) | (word >> (32 - bits));
}

static uint32_t scramble(uint32_t word) {
    return rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

uint32_t murmur3_32(Bytes bytes, uint32_t seed) {
    uint32_t hash = seed;
    size_t offset = 0;
    for (; offset + sizeof hash <= bytes.length; offset += sizeof hash) {
        hash = (rotate_left(hash ^ scramble(load_u32(bytes.data + offset)), 13) * 5) + 0xe6546b64U;
    }
    hash ^= scramble((uint32_t)load_tail(bytes, offset)) ^ (uint32_t)bytes.length;
    hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
    return hash ^ (hash >> 16);
}

static uint64_t scramble_word(uint64_t word) {
    word *= 0x87c37b91114253d5ULL;
    return ((word << 31) | (word >> 33)) * 0x4cf5ad432745937fULL;
}

uint64_t murmur3_64(Bytes bytes, uint64_t seed) {
    uint64_t hash = seed;
    size_t offset = 0;
    for (; offset + sizeof hash <= bytes.length; offset += sizeof hash) {
        hash ^= scramble_word(load_u64(bytes.data + offset));
        hash = (((hash << 27) | (hash >> 37)) * 5) + 0x52dce729;
    }
    return murmur3_mix(hash ^ scramble_word(load_tail(bytes, offset)) ^ bytes.length);
}
