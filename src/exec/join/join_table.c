#include "exec/join/join_table.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/key_set.h"
#include "exec/join/shape.h"
#include "kernel/members.h"
#include "types/type.h"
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

static MUST_CHECK Status build_sets(Operator *op, JoinTable *table, double probe_rows) {
    const JoinShape *shape = table->shape;
    size_t row_count = table->rows.row_count;
    bool wants_filters =
        join_drops_unmatched_probes(shape) && probe_rows > (double)row_count * FILTER_RATIO;
    for (size_t index = 0; index < shape->key_count; index++) {
        const Vector *key = &table->rows.columns[index];
        bool null_can_match = shape->plan->keys.items[index].nulls_match && key->nulls != NULL &&
                              memchr(key->nulls, true, row_count) != NULL;
        table->has_set[index] = key->layout <= LAYOUT_I64 && !null_can_match &&
                                (wants_filters || shape->key_count == 1);
        if (table->has_set[index]) {
            TRY(key_set_build(op, key, row_count, probe_rows, wants_filters, &table->sets[index]));
        }
    }
    return OK;
}

static MUST_CHECK Status chain_all(Operator *op, JoinTable *table) {
    size_t row_count = table->rows.row_count;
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
                       .has_set = ARENA_ARRAY(op->arena, bool, shape->key_count)};
    if (shape->key_count == 0 || rows.row_count == 0) {
        return chain_all(op, out);
    }
    TRY(build_sets(op, out, probe_rows));
    out->is_dense = shape->key_count == 1 && key_set_is_bitmap(&out->sets[0]);
    return out->is_dense ? dense_index_build(op, out) : hash_index_build(op, out);
}

size_t join_table_find(const JoinTable *table, const Batch *probe, uint32_t *rows,
                       uint32_t *heads) {
    if (table->rows.row_count == 0) {
        return 0;
    }
    if (table->shape->key_count > 0) {
        return table->is_dense ? dense_index_find(table, probe, rows, heads)
                               : hash_index_find(table, probe, rows, heads);
    }
    for (size_t row = 0; row < probe->row_count; row++) {
        rows[row] = (uint32_t)row;
        heads[row] = 0;
    }
    return probe->row_count;
}
