/* The index of a join that has inequalities and no keys. Build rows are chained in the order of the
 * first inequality. Each inequality is read as `build prefix >= probe prefix`, so the running
 * maxima of the build prefixes, from either end, say where in the chain a probe row's matches begin
 * and end. The join's conditions still test every pair in between. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/join_table.h"
#include "exec/join/shape.h"
#include "exec/sort/order.h"
#include "exec/sort/radix.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Maxima {
    uint64_t *so_far;
    uint64_t *to_come;
} Maxima;

struct RangeIndex {
    const uint32_t *order;
    Maxima *maxima; /* For each inequality, by place in `order`. */
};

static OrderKey build_key(const Inequality *inequality) {
    return (OrderKey){.position = inequality->build_position,
                      .is_descending = inequality->build_is_lower,
                      .nulls_first = true};
}

MUST_CHECK static Status find_maxima(Operator *op, const JoinTable *table, const uint32_t *order,
                                     OrderKey key, Maxima *out) {
    TRY(query_check_cancelled(op->query));
    size_t count = table->rows.row_count;
    Buffer *memory = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_resize(memory, 2 * count * sizeof(uint64_t)));
    uint64_t *so_far = (uint64_t *)memory->data;
    uint64_t *to_come = so_far + count;
    order_prefixes(key, &table->rows.columns[key.position], count, so_far);
    for (size_t place = 0; place < count; place++) {
        to_come[place] = so_far[order[place]];
    }
    uint64_t highest = 0;
    for (size_t place = 0; place < count; place++) {
        highest = GREATER(highest, to_come[place]);
        so_far[place] = highest;
    }
    for (size_t place = count - 1; place > 0; place--) {
        to_come[place - 1] = GREATER(to_come[place - 1], to_come[place]);
    }
    *out = (Maxima){.so_far = so_far, .to_come = to_come};
    return OK;
}

Status range_index_build(Operator *op, JoinTable *table) {
    const JoinShape *shape = table->shape;
    size_t count = table->rows.row_count;
    Buffer *order = scratch_buffer(op->arena, op->query->budget);
    OrderKey first_key = build_key(&shape->inequalities.items[0]);
    TRY(radix_sort(op->query, op, (Ordering){.keys = &first_key, .count = 1}, &table->rows, order));
    RangeIndex *index = ARENA_NEW(op->arena, RangeIndex);
    index->order = (const uint32_t *)order->data;
    index->maxima = ARENA_ARRAY(op->arena, Maxima, shape->inequalities.count);
    for (size_t number = 0; number < shape->inequalities.count; number++) {
        OrderKey key = build_key(&shape->inequalities.items[number]);
        TRY(find_maxima(op, table, index->order, key, &index->maxima[number]));
    }
    TRY(join_allocate_rows(op, count, &table->next));
    for (size_t place = 0; place < count; place++) {
        table->next[index->order[place]] = place + 1 < count ? index->order[place + 1] : NO_ROW;
    }
    table->ranges = index;
    return OK;
}

/* The first place from `first` to `end` at which `maxima[place] >= prefix` is `wanted`. */
static uint32_t search(const uint64_t *maxima, uint32_t first, uint32_t end, uint64_t prefix,
                       bool wanted) {
    while (first < end) {
        uint32_t middle = first + ((end - first) / 2);
        bool is_found = (maxima[middle] >= prefix) == wanted;
        end = is_found ? middle : end;
        first = is_found ? first : middle + 1;
    }
    return first;
}

size_t range_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows, uint32_t *heads,
                        uint32_t *stops) {
    const RangeIndex *index = table->ranges;
    uint32_t *firsts = heads;
    uint32_t *ends = stops;
    for (size_t row = 0; row < probe->row_count; row++) {
        firsts[row] = 0;
        ends[row] = (uint32_t)table->rows.row_count;
    }
    for (size_t number = 0; number < table->shape->inequalities.count; number++) {
        const Inequality *inequality = &table->shape->inequalities.items[number];
        const Vector *values = &probe->columns[inequality->probe_position];
        const Maxima *maxima = &index->maxima[number];
        uint64_t prefixes[BATCH_ROWS];
        order_prefixes(build_key(inequality), values, probe->row_count, prefixes);
        for (size_t row = 0; row < probe->row_count; row++) {
            uint32_t end = vector_is_null(values, row) ? firsts[row] : ends[row];
            firsts[row] = search(maxima->so_far, firsts[row], end, prefixes[row], true);
            ends[row] = search(maxima->to_come, firsts[row], end, prefixes[row], false);
        }
    }
    size_t count = 0;
    for (size_t row = 0; row < probe->row_count; row++) {
        if (firsts[row] < ends[row]) {
            rows[count] = (uint32_t)row;
            heads[count++] = index->order[firsts[row]];
            stops[row] = ends[row] < table->rows.row_count ? index->order[ends[row]] : NO_ROW;
        }
    }
    return count;
}
