#include "exec/join/key_set.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "kernel/members.h"
#include "kernel/words.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* A bitmap may have a word for each of so many probe rows, up to a size that stays in cache,
     * or so many words for each build row. */
    PROBE_ROWS_PER_WORD = 8,
    SPARSE_WORDS_MAX = 1 << 19,
    WORDS_PER_BUILD_ROW = 2,
    MEMORY_SHARE = 64,
    BLOOM_KEYS_PER_HALF = 2,
};

/* Widens the values of one batch that are not NULL, and says how many there are. */
static size_t present_values(const Vector *key, size_t first, size_t row_count, int64_t *values) {
    Vector rest = vector_from(key, first);
    size_t count = LESSER(row_count - first, BATCH_ROWS);
    word_kernels()->widen[key->layout](rest.values, count, values);
    if (rest.nulls == NULL) {
        return count;
    }
    size_t present_count = 0;
    for (size_t row = 0; row < count; row++) {
        values[present_count] = values[row];
        present_count += rest.nulls[row] == 0;
    }
    return present_count;
}

static void add_values(const WordSet *set, const int64_t *values, size_t count, uint64_t *bits) {
    if (set->bloom_shift != 0) {
        for (size_t index = 0; index < count; index++) {
            uint32_t hash = bloom_hash(values[index]);
            ((uint32_t *)bits)[hash >> set->bloom_shift] |= bloom_bits(hash);
        }
        return;
    }
    uint64_t low = (uint64_t)set->low;
    for (size_t index = 0; index < count; index++) {
        uint64_t offset = (uint64_t)values[index] - low;
        bits[offset / 64] |= UINT64_C(1) << (offset % 64);
    }
}

WordSet key_set_range(const Vector *key, size_t row_count) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (size_t first = 0; first < row_count; first += BATCH_ROWS) {
        int64_t values[BATCH_ROWS];
        size_t count = present_values(key, first, row_count, values);
        word_kernels()->extend_range(values, count, &low, &high);
    }
    return low <= high ? (WordSet){.low = low, .span = (uint64_t)high - (uint64_t)low}
                       : (WordSet){0};
}

static size_t bitmap_words_max(const Operator *op, size_t row_count, double probe_rows) {
    size_t affordable = budget_limit(op->query->budget) / MEMORY_SHARE / sizeof(uint64_t);
    size_t sparse = (size_t)LESSER(probe_rows / PROBE_ROWS_PER_WORD, SPARSE_WORDS_MAX);
    size_t dense = (row_count + 1) * WORDS_PER_BUILD_ROW;
    size_t allowed = GREATER(LESSER(sparse, affordable), dense);
    return LESSER(allowed, BITMAP_WORDS_MAX);
}

Status key_set_refine(Operator *op, const Vector *key, size_t row_count, double probe_rows,
                      bool allows_bloom, WordSet *set) {
    size_t word_count = key_set_words(set);
    if (word_count > bitmap_words_max(op, row_count, probe_rows)) {
        if (!allows_bloom) {
            return OK;
        }
        set->bloom_shift = (unsigned)__builtin_clz((uint32_t)(row_count / BLOOM_KEYS_PER_HALF) | 1);
        word_count = (size_t)1 << (31 - set->bloom_shift);
    }
    Buffer *bits = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_fill_zeros(bits, word_count * sizeof(uint64_t)));
    set->bits = (const uint64_t *)bits->data;
    for (size_t first = 0; first < row_count; first += BATCH_ROWS) {
        TRY(query_check_cancelled(op->query));
        int64_t values[BATCH_ROWS];
        size_t count = present_values(key, first, row_count, values);
        add_values(set, values, count, (uint64_t *)bits->data);
    }
    return OK;
}
