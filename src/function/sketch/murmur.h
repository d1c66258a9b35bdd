/* Austin Appleby's MurmurHash functions, whose values users store and so never change. */
#pragma once
#include "base/bytes.h"

#include <stdint.h>

/* MurmurHash64A. */
uint64_t murmur2_64(Bytes bytes, uint64_t seed);
/* MurmurHash3 for x86, of 32 bits. */
uint32_t murmur3_32(Bytes bytes, uint32_t seed);
/* The variant of MurmurHash3 with 64 bits of state that Doris has. */
uint64_t murmur3_64(Bytes bytes, uint64_t seed);

/* MurmurHash3's last step: every bit of the result depends on every bit given. */
static inline uint64_t murmur3_mix(uint64_t value) {
    value = (value ^ (value >> 33)) * 0xff51afd7ed558ccdULL;
    value = (value ^ (value >> 33)) * 0xc4ceb9fe1a85ec53ULL;
    return value ^ (value >> 33);
}
