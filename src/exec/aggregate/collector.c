#include "exec/aggregate/collector.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/aggregate/code_cache.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/aggregate/partitions.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/rows/spill_file.h"
#include "types/string_view.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows for each group, above which a table has earned its keep. */
#define USEFUL_REDUCTION 1.5

enum {
    CAPACITY_BYTES = 1 << 20,
    CAPACITY_BYTES_MAX = 16 << 20,
    PARTITIONS_LEAST_BYTES = 4 << 20,
    MEMORY_SHARE = 32,
    /* After a useless tableful, this many times as many rows skip the table. */
    SKIP_FACTOR = 32,
};

Status collector_open(Operator *op, Arena *arena, const GroupRow *shape, SpillFile *file,
                      Collector *out) {
    Budget *budget = op->query->budget;
    size_t key_count = shape->keys.field_count;
    size_t share_bytes = budget_limit(budget) / MEMORY_SHARE / op->execution->slot_count;
    *out =
        (Collector){.op = op,
                    .arena = arena,
                    .shape = shape,
                    .file = file,
                    .table = group_table_create(arena, budget, shape),
                    .capacity_bytes_max = LESSER(share_bytes, CAPACITY_BYTES_MAX),
                    .keys = scratch_buffer(arena, budget),
                    .missed_keys = ARENA_ARRAY(arena, Vector, key_count),
                    .key_scratch = scratch_columns(arena, budget, NULL, key_count + 1),
                    .update_scratch = scratch_columns(arena, budget, NULL, UPDATE_SCRATCH_COLUMNS)};
    size_t row_bytes = (shape->word_count + 1) * sizeof(uint64_t);
    bool all_may_fit = op->node->estimated_rows * (double)row_bytes < CAPACITY_BYTES_MAX / 2.0;
    out->capacity_bytes = LESSER(all_may_fit ? SIZE_MAX : CAPACITY_BYTES, out->capacity_bytes_max);
    if (key_count > 0) {
        out->cache = code_cache_create(arena, budget, &shape->keys);
        return OK;
    }
    out->table->count = 1;
    return buffer_fill_zeros(&out->table->rows, shape->word_count * sizeof(uint64_t));
}

static MUST_CHECK Status spill_if_short(Collector *collector) {
    size_t held_bytes = partitions_memory_bytes(collector->partitions);
    bool is_short = operator_should_spill(collector->op, held_bytes, 0);
    return is_short ? partitions_spill(collector->partitions) : OK;
}

Status collector_flush(Collector *collector) {
    GroupTable *table = collector->table;
    if (collector->partitions == NULL) {
        collector->partitions = partitions_create(
            collector->arena, collector->op->query->budget, collector->shape, collector->file,
            LESSER(collector->capacity_bytes_max, PARTITIONS_LEAST_BYTES));
    }
    for (size_t first = 0; first < table->count; first += BATCH_ROWS) {
        uint64_t hashes[BATCH_ROWS];
        KeyRows rows = group_table_rows(table, first);
        keys_hash(&collector->shape->keys, rows, hashes);
        TRY(partitions_add(collector->partitions, rows, hashes));
    }
    string_heap_adopt(partitions_heap(collector->partitions), &table->heap);
    code_cache_forget(collector->cache);
    collector->absorbed_rows = 0;
    TRY(group_table_reset(table, table->count));
    return spill_if_short(collector);
}

static MUST_CHECK Status make_room(Collector *collector) {
    const GroupTable *table = collector->table;
    bool is_full = group_table_used_bytes(table) >= collector->capacity_bytes;
    if (operator_should_spill(collector->op, table->heap.total_bytes + table->rows.size, 0)) {
        return collector_flush(collector);
    }
    if (!is_full) {
        return OK;
    }
    if ((double)collector->absorbed_rows < (double)table->count * USEFUL_REDUCTION) {
        collector->skipping_rows = collector->absorbed_rows * SKIP_FACTOR;
    } else if (collector->capacity_bytes * 2 <= collector->capacity_bytes_max) {
        collector->capacity_bytes *= 2;
        return OK;
    }
    return collector_flush(collector);
}

static MUST_CHECK Status find_by_hash(Collector *collector, const Vector *keys, size_t row_count,
                                      uint32_t *numbers) {
    const KeyLayout *layout = &collector->shape->keys;
    TRY(buffer_reserve(collector->keys, row_count * layout->word_count * sizeof(uint64_t)));
    KeyRows rows = {.words = (uint64_t *)collector->keys->data,
                    .stride = layout->word_count,
                    .count = row_count};
    uint64_t hashes[BATCH_ROWS];
    TRY(keys_encode(layout, keys, &collector->key_scratch[layout->field_count], rows, hashes));
    return group_table_find(collector->table, rows, hashes, numbers);
}

static MUST_CHECK Status find_groups(Collector *collector, const Batch *inputs, uint32_t *numbers) {
    Selection missed;
    size_t count = 0;
    TRY(code_cache_look_up(collector->cache, inputs->columns, inputs->row_count, numbers, missed,
                           &count));
    if (count == inputs->row_count) {
        TRY(find_by_hash(collector, inputs->columns, count, numbers));
        code_cache_learn(collector->cache, numbers, NULL, count);
    } else if (count > 0) {
        for (size_t index = 0; index < collector->shape->keys.field_count; index++) {
            TRY(vector_gather(&inputs->columns[index], missed, count,
                              &collector->key_scratch[index], &collector->missed_keys[index]));
        }
        Selection found;
        TRY(find_by_hash(collector, collector->missed_keys, count, found));
        for (size_t index = 0; index < count; index++) {
            numbers[missed[index]] = found[index];
        }
        code_cache_learn(collector->cache, numbers, missed, count);
    }
    return OK;
}

static MUST_CHECK Status add_to_table(Collector *collector, const Batch *inputs) {
    Selection numbers;
    TRY(find_groups(collector, inputs, numbers));
    if (collector->shape->states.count > 0) {
        uint8_t *groups[BATCH_ROWS];
        group_table_address(collector->table, numbers, inputs->row_count, groups);
        TRY(group_row_update(collector->shape, inputs, groups, &collector->table->heap,
                             collector->update_scratch));
    }
    collector->absorbed_rows += inputs->row_count;
    return make_room(collector);
}

/* Makes each row a group of its own. */
static MUST_CHECK Status add_to_partitions(Collector *collector, const Batch *inputs) {
    const GroupRow *shape = collector->shape;
    size_t row_bytes = shape->word_count * sizeof(uint64_t);
    TRY(buffer_fill_zeros(collector->keys, inputs->row_count * row_bytes));
    KeyRows rows = {.words = (uint64_t *)collector->keys->data,
                    .stride = shape->word_count,
                    .count = inputs->row_count};
    uint64_t hashes[BATCH_ROWS];
    TRY(keys_encode(&shape->keys, inputs->columns, collector->key_scratch, rows, hashes));
    if (shape->states.count > 0) {
        uint8_t *groups[BATCH_ROWS];
        for (size_t row = 0; row < rows.count; row++) {
            groups[row] = collector->keys->data + (row * row_bytes);
        }
        TRY(group_row_update(shape, inputs, groups, NULL, collector->update_scratch));
    }
    StringHeap *heap = partitions_heap(collector->partitions);
    LIST_EACH (word, &shape->string_words) {
        for (size_t row = 0; row < rows.count; row++) {
            TRY(string_heap_keep(heap, (StringView *)(rows.words + (row * rows.stride) + *word)));
        }
    }
    TRY(partitions_add(collector->partitions, rows, hashes));
    collector->skipping_rows -= LESSER(collector->skipping_rows, rows.count);
    return spill_if_short(collector);
}

Status collector_add(Collector *collector, const Batch *inputs) {
    GroupTable *table = collector->table;
    if (collector->shape->keys.field_count == 0) {
        return group_row_update(collector->shape, inputs, &table->rows.data, &table->heap,
                                collector->update_scratch);
    }
    return collector->skipping_rows > 0 ? add_to_partitions(collector, inputs)
                                        : add_to_table(collector, inputs);
}
