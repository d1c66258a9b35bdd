#include "function/sketch/hll.h"

#include "base/bytes.h"
#include "base/status.h"
#include "function/aggregate/blob.h"
#include "function/sketch/murmur.h"
#include "io/output.h"
#include "vector/string_heap.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    FORM_HASHES = 1,
    FORM_REGISTERS = 2,
    HASHES_MAX = 160,
    INDEX_BITS = 14,
    REGISTER_COUNT = 1 << INDEX_BITS,
    RANK_MAX = 64 - INDEX_BITS + 1,
};

uint64_t hll_hash_text(Bytes text) {
    return murmur2_64(text, 0xadc83b19);
}

void hll_write_single(uint64_t hash, Output *out) {
    output_u8(out, FORM_HASHES);
    output_u64le(out, hash);
}

static bool has_registers(Bytes stored) {
    return stored.length == 1 + REGISTER_COUNT;
}

static size_t hash_count(Bytes stored) {
    return stored.length / sizeof(uint64_t);
}

static uint64_t hash_at(Bytes stored, size_t index) {
    return load_u64(stored.data + 1 + (index * sizeof(uint64_t)));
}

static void note_hash(uint8_t *registers, uint64_t hash) {
    uint64_t rest = (hash >> INDEX_BITS) | (UINT64_C(1) << (RANK_MAX - 1));
    uint8_t rank = (uint8_t)(__builtin_ctzll(rest) + 1);
    uint8_t *slot = &registers[hash % REGISTER_COUNT];
    *slot = GREATER(*slot, rank);
}

MUST_CHECK static Status use_registers(Blob *sketch, StringHeap *heap) {
    Bytes hashes = blob_bytes(sketch);
    if (has_registers(hashes)) {
        return OK;
    }
    Blob dense = {0};
    TRY(blob_resize(&dense, heap, 1 + REGISTER_COUNT));
    uint8_t *bytes = memset(blob_data(&dense), 0, dense.length);
    bytes[0] = FORM_REGISTERS;
    for (size_t index = 0; index < hash_count(hashes); index++) {
        note_hash(bytes + 1, hash_at(hashes, index));
    }
    *sketch = dense;
    return OK;
}

Status hll_add(Blob *sketch, StringHeap *heap, uint64_t hash) {
    Bytes stored = blob_bytes(sketch);
    if (!has_registers(stored)) {
        size_t count = hash_count(stored);
        size_t place = 0;
        for (size_t end = count; place < end;) {
            size_t middle = (place + end) / 2;
            bool is_after = hash_at(stored, middle) < hash;
            place = is_after ? middle + 1 : place;
            end = is_after ? end : middle;
        }
        if (place < count && hash_at(stored, place) == hash) {
            return OK;
        }
        if (count < HASHES_MAX) {
            TRY(blob_resize(sketch, heap, 1 + ((count + 1) * sizeof hash)));
            uint8_t *slot = blob_data(sketch) + 1 + (place * sizeof hash);
            blob_data(sketch)[0] = FORM_HASHES;
            memmove(slot + sizeof hash, slot, (count - place) * sizeof hash);
            memcpy(slot, &hash, sizeof hash);
            return OK;
        }
        TRY(use_registers(sketch, heap));
    }
    note_hash(blob_data(sketch) + 1, hash);
    return OK;
}

Status hll_merge(Blob *sketch, StringHeap *heap, Bytes stored) {
    if (has_registers(stored) && stored.data[0] == FORM_REGISTERS) {
        TRY(use_registers(sketch, heap));
        uint8_t *restrict registers = blob_data(sketch);
        for (size_t index = 1; index <= REGISTER_COUNT; index++) {
            registers[index] = GREATER(registers[index], stored.data[index]);
        }
        return OK;
    }
    if (stored.length > 0 &&
        (stored.data[0] != FORM_HASHES || stored.length % sizeof(uint64_t) != 1)) {
        return fail(ER_TABLE_CORRUPT, "An HLL is damaged, or of a newer format");
    }
    for (size_t index = 0; index < hash_count(stored); index++) {
        TRY(hll_add(sketch, heap, hash_at(stored, index)));
    }
    return OK;
}

/* The correction for empty registers in Otmar Ertl's estimator, which needs no table of biases. */
static double sigma(double share) {
    double sum = share;
    for (int step = 0; share > 0 && step < 64; step++) {
        share *= share;
        sum += ldexp(share, step);
    }
    return sum;
}

uint64_t hll_estimate(Bytes stored) {
    if (!has_registers(stored)) {
        return hash_count(stored);
    }
    uint32_t counts[UINT8_MAX + 1] = {0};
    for (size_t index = 1; index <= REGISTER_COUNT; index++) {
        counts[stored.data[index]]++;
    }
    double sum = REGISTER_COUNT * sigma((double)counts[0] / REGISTER_COUNT);
    for (int rank = 1; rank <= RANK_MAX; rank++) {
        sum += ldexp(counts[rank], -rank);
    }
    return (uint64_t)llround((double)REGISTER_COUNT * REGISTER_COUNT / (2 * M_LN2 * sum));
}
