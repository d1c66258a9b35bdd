#include "exec/sort/order.h"

#include "base/int128.h"
#include "base/status.h"
#include "kernel/words.h"
#include "types/real_order.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define THREE_WAY(left, right) (((left) > (right)) - ((left) < (right)))
#define COMPARE_AS(Element)                                                     \
    THREE_WAY(((const Element *)left->values)[vector_position(left, left_row)], \
              ((const Element *)right->values)[vector_position(right, right_row)])

int vector_compare(const Vector *left, size_t left_row, const Vector *right, size_t right_row) {
    switch (left->layout) {
    case LAYOUT_I8:
        return COMPARE_AS(int8_t);
    case LAYOUT_I16:
        return COMPARE_AS(int16_t);
    case LAYOUT_I32:
        return COMPARE_AS(int32_t);
    case LAYOUT_I64:
        return COMPARE_AS(int64_t);
    case LAYOUT_I128:
        return COMPARE_AS(Int128);
    case LAYOUT_STRING:
        return string_compare(vector_string(left, left_row), vector_string(right, right_row));
    default: {
        uint64_t left_word = real_to_ordered(vector_real(left, left_row));
        uint64_t right_word = real_to_ordered(vector_real(right, right_row));
        return THREE_WAY(left_word, right_word);
    }
    }
}

int ordering_compare(Ordering ordering, const Vector *left, size_t left_row, const Vector *right,
                     size_t right_row) {
    for (const OrderKey *key = ordering.keys; key < ordering.keys + ordering.count; key++) {
        bool left_is_null = vector_is_null(&left[key->position], left_row);
        bool right_is_null = vector_is_null(&right[key->position], right_row);
        if (left_is_null != right_is_null) {
            return left_is_null == key->nulls_first ? -1 : 1;
        }
        int order = left_is_null ? 0
                                 : vector_compare(&left[key->position], left_row,
                                                  &right[key->position], right_row);
        if (order != 0) {
            return (order < 0) != key->is_descending ? -1 : 1;
        }
    }
    return 0;
}

bool ordering_holds(Ordering ordering, const Batch *rows) {
    for (size_t row = 1; ordering.count > 0 && row < rows->row_count; row++) {
        if (ordering_compare(ordering, rows->columns, row - 1, rows->columns, row) > 0) {
            return false;
        }
    }
    return true;
}

void order_flag_changes(const Vector *vector, size_t row_count, uint8_t *flags) {
    if (layout_is_integer(vector->layout) && vector->nulls == NULL) {
        word_kernels()->mark_changes[vector->layout](vector->values, row_count, flags);
        return;
    }
    const StringView *strings = vector->values;
    for (size_t row = 1; row < row_count; row++) {
        bool is_null = vector_is_null(vector, row);
        if (flags[row] != 0 || is_null != vector_is_null(vector, row - 1)) {
            flags[row] = 1;
        } else if (!is_null) {
            flags[row] = vector->layout == LAYOUT_STRING
                             ? !string_equal(&strings[row], &strings[row - 1])
                             : vector_compare(vector, row, vector, row - 1) != 0;
        }
    }
}

static uint64_t integer_prefix(Int128 value) {
    return (uint64_t)GREATER(LESSER(value, INT64_MAX), INT64_MIN) ^ SIGN_BIT;
}

static uint64_t null_prefix(OrderKey key) {
    return key.nulls_first ? 0 : UINT64_MAX;
}

static void ascending_prefixes(const Vector *vector, size_t row_count, uint64_t *out) {
    if (vector->layout == LAYOUT_STRING) {
        for (size_t row = 0; row < row_count; row++) {
            out[row] = string_word(vector_string(vector, row), 0);
        }
    } else if (layout_is_float(vector->layout)) {
        for (size_t row = 0; row < row_count; row++) {
            out[row] = real_to_ordered(vector_real(vector, row));
        }
    } else if (vector->layout == LAYOUT_I128 || vector->form == VECTOR_CONSTANT) {
        for (size_t row = 0; row < row_count; row++) {
            out[row] = integer_prefix(vector_integer(vector, row));
        }
    } else {
        word_kernels()->widen[vector->layout](vector->values, row_count, (int64_t *)out);
        for (size_t row = 0; row < row_count; row++) {
            out[row] ^= SIGN_BIT;
        }
    }
}

void order_prefixes(OrderKey key, const Vector *vector, size_t row_count, uint64_t *out) {
    ascending_prefixes(vector, row_count, out);
    for (size_t row = 0; key.is_descending && row < row_count; row++) {
        out[row] = ~out[row];
    }
    for (size_t row = 0; vector->nulls != NULL && row < row_count; row++) {
        out[row] = vector_is_null(vector, row) ? null_prefix(key) : out[row];
    }
}

uint64_t order_prefix(OrderKey key, Layout layout, const Value *value) {
    if (value->is_null) {
        return null_prefix(key);
    }
    uint64_t prefix = 0;
    if (layout != LAYOUT_STRING) {
        prefix =
            layout_is_float(layout) ? real_to_ordered(value->real) : integer_prefix(value->integer);
    } else if (value->text.length > 0) {
        memcpy(&prefix, value->text.data, LESSER(value->text.length, sizeof prefix));
        prefix = __builtin_bswap64(prefix);
    }
    return key.is_descending ? ~prefix : prefix;
}

size_t order_select_within(const uint64_t *prefixes, size_t count, uint64_t bound, uint32_t *rows) {
    size_t kept_count = 0;
    for (size_t row = 0; row < count; row++) {
        rows[kept_count] = (uint32_t)row;
        kept_count += prefixes[row] <= bound;
    }
    return kept_count;
}

/* Narrows down by the highest byte in which they differ, so it takes at most eight rounds. */
uint64_t order_nth_prefix(uint64_t *prefixes, size_t count, size_t place) {
    for (;;) {
        uint64_t differences = 0;
        for (size_t index = 0; index < count; index++) {
            differences |= prefixes[index] ^ prefixes[0];
        }
        if (differences == 0) {
            return prefixes[0];
        }
        int shift = GREATER(56 - __builtin_clzl(differences), 0);
        size_t counts[UINT8_MAX + 1] = {0};
        for (size_t index = 0; index < count; index++) {
            counts[(uint8_t)(prefixes[index] >> shift)]++;
        }
        uint8_t digit = 0;
        for (; place >= counts[digit]; digit++) {
            place -= counts[digit];
        }
        size_t kept_count = 0;
        for (size_t index = 0; index < count; index++) {
            uint64_t prefix = prefixes[index];
            prefixes[kept_count] = prefix;
            kept_count += (uint8_t)(prefix >> shift) == digit;
        }
        count = kept_count;
    }
}

void order_lower_bound(_Atomic uint64_t *bound, uint64_t prefix) {
    uint64_t seen = atomic_load(bound);
    while (prefix < seen && !atomic_compare_exchange_weak(bound, &seen, prefix)) {
    }
}
