#include "exec/join/join_table.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/key_set.h"
#include "exec/join/shape.h"
#include "kernel/members.h"
#include "plan/plan.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Below this many probe rows for each build row, a filter is not worth building. */
#define FILTER_RATIO 1.5

Status join_allocate_rows(Operator *op, size_t count, uint32_t **out) {
    Buffer *buffer = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_resize(buffer, count * sizeof(uint32_t)));
    *out = (uint32_t *)buffer->data;
    return OK;
}

/* Says what the values of each integer key are. Returns in `*count` how many keys have a set. */
MUST_CHECK static Status build_sets(Operator *op, JoinTable *table, double probe_rows,
                                    size_t *count) {
    const JoinShape *shape = table->shape;
    size_t row_count = table->rows.row_count;
    bool wants_filters =
        join_drops_unmatched_probes(shape) && probe_rows > (double)row_count * FILTER_RATIO;
    for (size_t index = 0; index < shape->key_count; index++) {
        const Vector *key = &table->rows.columns[index];
        table->nulls_match[index] = shape->plan->keys.items[index].nulls_match &&
                                    key->nulls != NULL &&
                                    memchr(key->nulls, true, row_count) != NULL;
        table->has_set[index] = key->layout <= LAYOUT_I64 && !table->nulls_match[index];
        if (!table->has_set[index]) {
            continue;
        }
        ++*count;
        table->sets[index] = key_set_range(key, row_count);
        if (wants_filters || shape->key_count == 1) {
            TRY(key_set_refine(op, key, row_count, probe_rows, wants_filters, &table->sets[index]));
        }
    }
    return OK;
}

static bool ranges_fit_word(const JoinTable *table) {
    int64_t product = 1;
    for (size_t index = 0; index < table->shape->key_count; index++) {
        uint64_t span = table->sets[index].span;
        if (span == UINT64_MAX || __builtin_mul_overflow(product, span + 1, &product)) {
            return false;
        }
    }
    return true;
}

/* Reads at most BATCH_ROWS rows of keys, from `first` on, as the digits of one number. It is NULL
 * if one of them is, or lies outside the build side's range. */
static void fold_keys(const JoinTable *table, const Vector *keys, size_t first, size_t row_count,
                      uint64_t *folded, uint8_t *nulls) {
    memset(folded, 0, row_count * sizeof *folded);
    memset(nulls, false, row_count);
    for (size_t index = 0; index < table->shape->key_count; index++) {
        Vector key = vector_from(&keys[index], first);
        WordSet set = table->sets[index];
        uint64_t words[BATCH_ROWS];
        join_key_words(&key, row_count, words);
        for (size_t row = 0; row < row_count; row++) {
            uint64_t digit = words[row] - (uint64_t)set.low;
            nulls[row] |= digit > set.span;
            folded[row] = (folded[row] * (set.span + 1)) + digit;
        }
        for (size_t row = 0; key.nulls != NULL && row < row_count; row++) {
            nulls[row] |= vector_is_null(&key, row);
        }
    }
}

MUST_CHECK static Status fold_build_keys(Operator *op, JoinTable *table, double probe_rows) {
    size_t row_count = table->rows.row_count;
    Column *column = scratch_columns(op->arena, op->query->budget, &(Layout){LAYOUT_I64}, 1);
    TRY(column_prepare(column, row_count));
    TRY(column_enable_nulls(column));
    for (size_t first = 0; first < row_count; first += BATCH_ROWS) {
        TRY(query_check_cancelled(op->query));
        fold_keys(table, table->rows.columns, first, LESSER(row_count - first, BATCH_ROWS),
                  (uint64_t *)column->values.data + first, column->nulls.data + first);
    }
    column->has_nulls = memchr(column->nulls.data, true, row_count) != NULL;
    Vector key = column_vector(column);
    table->is_folded = true;
    table->keys = arena_copy(op->arena, &key, sizeof key);
    table->key_count = 1;
    table->bitmap = key_set_range(&key, row_count);
    return key_set_refine(op, &key, row_count, probe_rows, false, &table->bitmap);
}

MUST_CHECK static Status chain_all(Operator *op, JoinTable *table) {
    size_t row_count = table->rows.row_count;
    if (row_count > RANGE_INDEX_ROWS_MIN && table->shape->inequalities.count > 0) {
        return range_index_build(op, table);
    }
    if (row_count > 1) {
        TRY(join_allocate_rows(op, row_count, &table->next));
        for (size_t row = 0; row < row_count; row++) {
            table->next[row] = row + 1 < row_count ? (uint32_t)row + 1 : NO_ROW;
        }
    }
    return OK;
}

Status join_table_build(Operator *op, const JoinShape *shape, Batch rows, double probe_rows,
                        JoinTable *out) {
    *out = (JoinTable){.shape = shape,
                       .rows = rows,
                       .sets = ARENA_ARRAY(op->arena, WordSet, shape->key_count),
                       .has_set = ARENA_ARRAY(op->arena, bool, shape->key_count),
                       .keys = rows.columns,
                       .key_count = shape->key_count,
                       .nulls_match = ARENA_ARRAY(op->arena, bool, shape->key_count)};
    if (shape->key_count == 0 || rows.row_count == 0) {
        return chain_all(op, out);
    }
    size_t set_count = 0;
    TRY(build_sets(op, out, probe_rows, &set_count));
    if (shape->key_count == 1) {
        out->bitmap = out->sets[0];
    } else if (set_count == shape->key_count && ranges_fit_word(out)) {
        TRY(fold_build_keys(op, out, probe_rows));
    }
    return key_set_is_bitmap(&out->bitmap) ? dense_index_build(op, out) : hash_index_build(op, out);
}

static size_t find_by_keys(const JoinTable *table, Batch keys, uint32_t *rows, uint32_t *heads) {
    uint64_t folded[BATCH_ROWS];
    uint8_t nulls[BATCH_ROWS + READ_PADDING];
    Vector key = {.layout = LAYOUT_I64, .values = folded};
    if (table->is_folded) {
        fold_keys(table, keys.columns, 0, keys.row_count, folded, nulls);
        key.nulls = memchr(nulls, true, keys.row_count) != NULL ? nulls : NULL;
        keys.columns = &key;
    }
    return key_set_is_bitmap(&table->bitmap) ? dense_index_find(table, &keys, rows, heads)
                                             : hash_index_find(table, &keys, rows, heads);
}

size_t join_table_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads,
                       uint32_t *stops) {
    if (table->rows.row_count == 0) {
        return 0;
    }
    if (table->ranges != NULL) {
        return range_index_find(table, probe, rows, heads, stops);
    }
    if (table->next != NULL) {
        memset(stops, 0xff, probe->row_count * sizeof *stops);
    }
    if (table->key_count > 0) {
        return find_by_keys(table, *probe, rows, heads);
    }
    for (size_t row = 0; row < probe->row_count; row++) {
        rows[row] = (uint32_t)row;
        heads[row] = 0;
    }
    return probe->row_count;
}
