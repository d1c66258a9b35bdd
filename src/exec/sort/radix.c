#include "exec/sort/radix.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/sort/order.h"
#include "types/real_order.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    INSERTION_ROWS_MAX = 32,
    COMPARED_ROWS_MAX = 3,
    DIGIT_BITS_MAX = 10,
    /* A string's word is seven bytes, then how many it has left, where eight means more. */
    CHUNK_BYTES = 7,
    CHUNK_CONTINUES = 8,
    /* Past this depth of calls, rows are compared instead. */
    DEPTH_MAX = 96,
    DEFERRED_ROWS_MIN = 256,
    PARALLEL_ROWS_MIN = 16384,
    CANCEL_CHECK_ROWS = 1024,
};

/* Rows that tie on everything before word `part` of key `key`. Part 0 says whether it is NULL. */
typedef struct Range {
    size_t first;
    size_t count;
    uint32_t key;
    uint32_t part;
    uint32_t depth;
} Range;

typedef struct Sorter {
    Query *query;
    Ordering ordering;
    const Vector *columns;
    uint32_t *rows;
    uint64_t *words;
    uint32_t *spare_rows;
    uint64_t *spare_words;
    /* While `deferring` is set, ranges of at most `deferred_rows_max` are left for the slots. */
    Arena *deferring;
    size_t deferred_rows_max;
    LIST(Range) deferred;
} Sorter;

static void sort_range(Sorter *sorter, Range range);

/* For long loops, which give up halfway; radix_sort() then fails. */
static ALWAYS_INLINE bool is_cancelled_at(const Sorter *sorter, size_t index) {
    return UNLIKELY((index + 1) % CANCEL_CHECK_ROWS == 0) &&
           query_check_cancelled(sorter->query) != OK;
}

static const Vector *key_vector(const Sorter *sorter, Range range) {
    return &sorter->columns[sorter->ordering.keys[range.key].position];
}

#define FILL_WORDS(Element, word)                                                             \
    for (size_t index = 0; index < range.count && !is_cancelled_at(sorter, index); index++) { \
        Element value = ((const Element *)values)[rows[index]];                               \
        words[index] = (word) ^ flip;                                                         \
    }

static uint64_t chunk_word(const StringView *string, size_t offset) {
    return (string_word(string, offset) & ~UINT64_C(0xff)) |
           LESSER(string->length - offset, CHUNK_CONTINUES);
}

static void fill_words(Sorter *sorter, Range range) {
    const OrderKey *key = &sorter->ordering.keys[range.key];
    const Vector *vector = key_vector(sorter, range);
    const uint32_t *rows = sorter->rows + range.first;
    uint64_t *words = sorter->words + range.first;
    const void *values = range.part == 0 ? vector->nulls : vector->values;
    uint64_t flip = (range.part == 0 ? key->nulls_first : key->is_descending) ? UINT64_MAX : 0;
    switch (range.part == 0 ? LAYOUT_I8 : vector->layout) {
    case LAYOUT_I8:
        FILL_WORDS(int8_t, (uint64_t)(value - INT8_MIN))
        break;
    case LAYOUT_I16:
        FILL_WORDS(int16_t, (uint64_t)(value - INT16_MIN))
        break;
    case LAYOUT_I32:
        FILL_WORDS(int32_t, (uint64_t)((int64_t)value - INT32_MIN))
        break;
    case LAYOUT_I64:
        FILL_WORDS(int64_t, (uint64_t)value ^ SIGN_BIT)
        break;
    case LAYOUT_I128:
        FILL_WORDS(Int128, range.part == 1 ? (uint64_t)(value >> 64) ^ SIGN_BIT : (uint64_t)value)
        break;
    case LAYOUT_F32:
        FILL_WORDS(float, real_to_ordered(value))
        break;
    case LAYOUT_F64:
        FILL_WORDS(double, real_to_ordered(value))
        break;
    default:
        FILL_WORDS(StringView, chunk_word(&value, (range.part - 1) * (size_t)CHUNK_BYTES))
    }
}

/* Whether rows that tie on the range's word may yet differ in the same key. */
static bool key_continues(const Sorter *sorter, Range range) {
    const Vector *vector = key_vector(sorter, range);
    uint32_t row = sorter->rows[range.first];
    if (range.part == 0) {
        return !vector_is_null(vector, row);
    }
    if (vector->layout == LAYOUT_STRING) {
        return vector_string(vector, row)->length > range.part * (size_t)CHUNK_BYTES;
    }
    return vector->layout == LAYOUT_I128 && range.part == 1;
}

typedef struct Comparer {
    Ordering ordering;
    const Vector *columns;
} Comparer;

static int compare_rows(const void *left, const void *right, void *context) {
    const Comparer *comparer = context;
    uint32_t left_row = *(const uint32_t *)left;
    uint32_t right_row = *(const uint32_t *)right;
    int order = ordering_compare(comparer->ordering, comparer->columns, left_row, comparer->columns,
                                 right_row);
    return order != 0 ? order : (left_row > right_row) - (left_row < right_row);
}

static void sort_by_comparing(const Sorter *sorter, Range range) {
    Comparer comparer = {.ordering = {.keys = sorter->ordering.keys + range.key,
                                      .count = sorter->ordering.count - range.key},
                         .columns = sorter->columns};
    uint32_t *rows = sorter->rows + range.first;
    if (range.count > COMPARED_ROWS_MAX) {
        qsort_r(rows, range.count, sizeof *rows, compare_rows, &comparer);
        return;
    }
    for (size_t index = 1; index < range.count; index++) {
        uint32_t row = rows[index];
        size_t place = index;
        for (; place > 0 && compare_rows(&row, &rows[place - 1], &comparer) < 0; place--) {
            rows[place] = rows[place - 1];
        }
        rows[place] = row;
    }
}

/* Goes on to the next word, for rows that tie on this one. */
static void break_tie(Sorter *sorter, Range range) {
    bool continues = key_continues(sorter, range);
    range.key += !continues;
    range.part = continues ? range.part + 1 : 0;
    if (range.key == sorter->ordering.count) {
        return;
    }
    if (range.count <= COMPARED_ROWS_MAX || range.depth > DEPTH_MAX) {
        sort_by_comparing(sorter, range);
        return;
    }
    range.part += range.part == 0 && key_vector(sorter, range)->nulls == NULL;
    fill_words(sorter, range);
    sort_range(sorter, range);
}

static void break_ties(Sorter *sorter, Range range) {
    const uint64_t *words = sorter->words;
    size_t end = range.first + range.count;
    for (; range.first < end && !is_cancelled_at(sorter, range.first); range.first += range.count) {
        range.count = 1;
        while (range.first + range.count < end &&
               words[range.first + range.count] == words[range.first]) {
            range.count++;
        }
        if (range.count > 1) {
            break_tie(sorter, range);
        }
    }
}

static void sort_by_insertion(Sorter *sorter, Range range) {
    uint32_t *rows = sorter->rows + range.first;
    uint64_t *words = sorter->words + range.first;
    for (size_t index = 1; index < range.count; index++) {
        uint32_t row = rows[index];
        uint64_t word = words[index];
        size_t place = index;
        for (; place > 0 && word < words[place - 1]; place--) {
            rows[place] = rows[place - 1];
            words[place] = words[place - 1];
        }
        rows[place] = row;
        words[place] = word;
    }
}

/* Sorts by the highest bits of each word's distance from `lowest`, then each bucket by the rest. */
static void sort_by_digit(Sorter *sorter, Range range, uint64_t lowest, uint64_t span) {
    int digit_bits = LESSER(62 - __builtin_clzl(range.count), DIGIT_BITS_MAX);
    int shift = GREATER(64 - __builtin_clzl(span) - digit_bits, 0);
    size_t bucket_count = (span >> shift) + 1;
    uint32_t *rows = sorter->rows + range.first;
    uint64_t *words = sorter->words + range.first;
    uint32_t *spare_rows = sorter->spare_rows + range.first;
    uint64_t *spare_words = sorter->spare_words + range.first;
    uint32_t ends[(1 << DIGIT_BITS_MAX) + 1];
    memset(ends, 0, (bucket_count + 1) * sizeof *ends);
    for (size_t index = 0; index < range.count; index++) {
        if (is_cancelled_at(sorter, index)) {
            return;
        }
        ends[((words[index] - lowest) >> shift) + 1]++;
    }
    for (size_t bucket = 1; bucket < bucket_count; bucket++) {
        ends[bucket] += ends[bucket - 1];
    }
    for (size_t index = 0; index < range.count; index++) {
        if (is_cancelled_at(sorter, index)) {
            return;
        }
        uint32_t place = ends[(words[index] - lowest) >> shift]++;
        spare_rows[place] = rows[index];
        spare_words[place] = words[index];
    }
    memcpy(rows, spare_rows, range.count * sizeof *rows);
    memcpy(words, spare_words, range.count * sizeof *words);
    Range part = range;
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        part.count = range.first + ends[bucket] - part.first;
        if (part.count > 1) {
            sort_range(sorter, part);
        }
        part.first += part.count;
    }
}

/* The range's words have been filled in. */
static void sort_range(Sorter *sorter, Range range) {
    if (sorter->deferring != NULL && range.count >= DEFERRED_ROWS_MIN &&
        range.count <= sorter->deferred_rows_max) {
        LIST_PUSH(sorter->deferring, &sorter->deferred, range);
        return;
    }
    range.depth++;
    if (range.count <= INSERTION_ROWS_MAX) {
        sort_by_insertion(sorter, range);
        break_ties(sorter, range);
        return;
    }
    if (range.count >= CANCEL_CHECK_ROWS && query_check_cancelled(sorter->query) != OK) {
        return;
    }
    const uint64_t *words = sorter->words + range.first;
    uint64_t lowest = words[0];
    uint64_t highest = words[0];
    bool is_sorted = true;
    for (size_t index = 1; index < range.count; index++) {
        lowest = LESSER(lowest, words[index]);
        highest = GREATER(highest, words[index]);
        is_sorted &= words[index - 1] <= words[index];
    }
    if (is_sorted) {
        break_ties(sorter, range);
    } else {
        sort_by_digit(sorter, range, lowest, highest - lowest);
    }
}

MUST_CHECK static Status sort_deferred(void *context, size_t slot, size_t index) {
    (void)slot;
    Sorter *sorter = context;
    sort_range(sorter, sorter->deferred.items[index]);
    return OK;
}

Status radix_sort(Query *query, Operator *parallel, Ordering ordering, const Batch *rows,
                  Buffer *order) {
    size_t count = rows->row_count;
    order->size = 0;
    TRY(buffer_resize(order, count * sizeof(uint32_t)));
    CLEANUP(buffer_free) Buffer work = {.budget = query->budget};
    TRY(buffer_resize(&work, count * (RADIX_BYTES_PER_ROW - sizeof(uint32_t))));
    Sorter sorter = {.query = query,
                     .ordering = ordering,
                     .columns = rows->columns,
                     .rows = (uint32_t *)order->data,
                     .words = (uint64_t *)work.data,
                     .spare_words = (uint64_t *)work.data + count,
                     .spare_rows = (uint32_t *)((uint64_t *)work.data + (2 * count))};
    for (size_t row = 0; row < count; row++) {
        sorter.rows[row] = (uint32_t)row;
    }
    if (ordering.count == 0) {
        return OK;
    }
    if (parallel != NULL && count >= PARALLEL_ROWS_MIN) {
        sorter.deferring = parallel->arena;
        sorter.deferred_rows_max = count / (2 * parallel->execution->slot_count);
    }
    Range all = {.count = count};
    all.part = key_vector(&sorter, all)->nulls == NULL;
    fill_words(&sorter, all);
    sort_range(&sorter, all);
    if (sorter.deferring != NULL) {
        sorter.deferring = NULL;
        TRY(operator_run_tasks(parallel, NULL, sorter.deferred.count, sort_deferred, &sorter));
    }
    return query_check_cancelled(query);
}
