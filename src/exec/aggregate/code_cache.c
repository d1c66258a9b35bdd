#include "exec/aggregate/code_cache.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/aggregate/key_layout.h"
#include "exec/flow/scratch.h"
#include "kernel/select.h"
#include "kernel/words.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    CODES_MAX = 1 << 21,
    MEMORY_SHARE = 64,
    /* Clearing the array must be paid for by rows: each earns this many entries. */
    CODES_PER_ROW = 16,
};

#define UNKNOWN_GROUP UINT32_MAX

struct CodeCache {
    const KeyLayout *layout;
    size_t codes_max;
    Buffer *numbers;
    uint64_t *dictionary_ids; /* Those whose codes `numbers` is indexed by. */
    bool is_valid;
    bool is_in_use; /* For the last batch. */
    size_t credit;
    Column *flat;
    uint32_t codes[BATCH_ROWS];
};

CodeCache *code_cache_create(Arena *arena, Budget *budget, const KeyLayout *layout) {
    CodeCache *cache = ARENA_NEW(arena, CodeCache);
    cache->layout = layout;
    cache->codes_max = LESSER(budget_limit(budget) / MEMORY_SHARE / sizeof(uint32_t), CODES_MAX);
    cache->numbers = scratch_buffer(arena, budget);
    cache->dictionary_ids = ARENA_ARRAY(arena, uint64_t, layout->field_count);
    cache->flat = scratch_columns(arena, budget, NULL, 1);
    return cache;
}

/* How many values the key's digit can take, or zero if too many. */
static size_t radix_of(const KeyField *field, const Vector *key) {
    if (key->form == VECTOR_DICTIONARY) {
        return (size_t)key->dictionary->count + field->is_nullable;
    }
    bool is_small = field->layout <= LAYOUT_I64 && field->span < CODES_MAX;
    return is_small ? field->span + 1 + field->is_nullable : 0;
}

MUST_CHECK static Status prepare(CodeCache *cache, const Vector *keys, size_t row_count) {
    cache->is_in_use = false;
    cache->credit = LESSER(cache->credit + (row_count * CODES_PER_ROW), 2 * (size_t)CODES_MAX);
    size_t code_count = 1;
    for (size_t index = 0; index < cache->layout->field_count; index++) {
        code_count *= radix_of(&cache->layout->fields[index], &keys[index]);
        if (code_count == 0 || code_count > cache->codes_max) {
            return OK;
        }
        uint64_t id = keys[index].form == VECTOR_DICTIONARY ? keys[index].dictionary->id : 0;
        cache->is_valid &= id == cache->dictionary_ids[index];
        cache->dictionary_ids[index] = id;
    }
    if (!cache->is_valid && code_count <= cache->credit) {
        cache->credit -= code_count;
        cache->numbers->size = 0;
        TRY(buffer_resize(cache->numbers, code_count * sizeof(uint32_t)));
        memset(cache->numbers->data, 0xff, cache->numbers->size);
        cache->is_valid = true;
    }
    cache->is_in_use = cache->is_valid;
    return OK;
}

MUST_CHECK static Status compute_codes(CodeCache *cache, const Vector *keys, size_t row_count) {
    memset(cache->codes, 0, row_count * sizeof *cache->codes);
    for (size_t index = 0; index < cache->layout->field_count; index++) {
        const KeyField *field = &cache->layout->fields[index];
        Vector digits = keys[index];
        if (digits.form == VECTOR_DICTIONARY) {
            digits.layout = LAYOUT_I32;
        } else {
            TRY(vector_flatten(&digits, row_count, cache->flat, &digits));
        }
        word_kernels()->add_digit[digits.layout](digits.values, digits.nulls, row_count, field->low,
                                                 (uint32_t)radix_of(field, &keys[index]),
                                                 cache->codes);
    }
    return OK;
}

Status code_cache_look_up(CodeCache *cache, const Vector *keys, size_t row_count, uint32_t *numbers,
                          uint32_t *missed, size_t *missed_count) {
    *missed_count = row_count;
    TRY(prepare(cache, keys, row_count));
    if (!cache->is_in_use) {
        return OK;
    }
    TRY(compute_codes(cache, keys, row_count));
    gather_values(cache->numbers->data, sizeof *numbers, cache->codes, row_count, numbers);
    uint32_t all_bits = 0;
    for (size_t row = 0; row < row_count; row++) {
        all_bits |= numbers[row];
    }
    size_t count = 0;
    for (size_t row = 0; all_bits == UNKNOWN_GROUP && row < row_count; row++) {
        missed[count] = (uint32_t)row;
        count += numbers[row] == UNKNOWN_GROUP;
    }
    *missed_count = count;
    return OK;
}

void code_cache_learn(CodeCache *cache, const uint32_t *numbers, const uint32_t *missed,
                      size_t missed_count) {
    uint32_t *known = (uint32_t *)cache->numbers->data;
    for (size_t index = 0; cache->is_in_use && index < missed_count; index++) {
        size_t row = missed != NULL ? missed[index] : index;
        known[cache->codes[row]] = numbers[row];
    }
}

void code_cache_forget(CodeCache *cache) {
    cache->is_valid = false;
}
