/* How rows compare, one pair at a time or as 64-bit prefixes. */
#pragma once
#include "base/bytes.h"
#include "base/int128.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct OrderKey {
    size_t position; /* Of its column in the batch. */
    bool is_descending;
    bool nulls_first;
} OrderKey;

typedef struct Ordering {
    const OrderKey *keys;
    size_t count;
} Ordering;

/* Orders two values that are not NULL, in vectors of one layout and any form. */
int vector_compare(const Vector *left, size_t left_row, const Vector *right, size_t right_row);
/* `left` and `right` are the columns of two batches of one shape. */
int ordering_compare(Ordering ordering, const Vector *left, size_t left_row, const Vector *right,
                     size_t right_row);
bool ordering_holds(Ordering ordering, const Batch *rows);

/* Sets `flags[row]`, from row 1 on, where a flat vector's value differs from the one before. */
void order_flag_changes(const Vector *vector, size_t row_count, uint8_t *flags);

/* A value's prefix is a word that never falls as its place in the order rises. */
void order_prefixes(OrderKey key, const Vector *vector, size_t row_count, uint64_t *out);
uint64_t order_prefix(OrderKey key, Layout layout, const Value *value);

/* Lists the prefixes that are at most `bound`. */
size_t order_select_within(const uint64_t *prefixes, size_t count, uint64_t bound, uint32_t *rows);
/* The prefix that would have this place, from 0, if they were sorted. Reorders them. */
uint64_t order_nth_prefix(uint64_t *prefixes, size_t count, size_t place);
/* Lowers a bound that threads share. */
void order_lower_bound(_Atomic uint64_t *bound, uint64_t prefix);

/* Up to eight bytes of a string from `offset` on, as a number that sorts as they do. */
static inline uint64_t string_word(const StringView *string, size_t offset) {
    size_t length = string->length - offset;
    uint64_t word = 0;
    if (string_is_inline(string)) {
        uint64_t head = load_u64(string->inlined);
        uint64_t tail = load_u32(string->inlined + 8);
        word = (uint64_t)((((UInt128)tail << 64) | head) >> (8 * offset));
    } else {
        word = load_u64(string->pointer + offset);
        word &= length >= 8 ? UINT64_MAX : (UINT64_C(1) << (8 * length)) - 1;
    }
    return __builtin_bswap64(word);
}
