#include "exec/aggregate/collector.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "exec/aggregate/code_cache.h"
#include "exec/aggregate/front.h"
#include "exec/aggregate/group_array.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/aggregate/partitions.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/rows/spill_file.h"
#include "expr/expr.h"
#include "kernel/select.h"
#include "kernel/words.h"
#include "plan/plan.h"
#include "types/string_view.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Rows for each group, above which a table has earned its keep. */
#define USEFUL_REDUCTION 1.5
/* Runs for each row, below which they are worth finding. */
#define USEFUL_RUN_SHARE 0.75

enum {
    CAPACITY_BYTES = 1 << 20,
    CAPACITY_BYTES_MAX = 16 << 20,
    PARTITIONS_LEAST_BYTES = 4 << 20,
    MEMORY_SHARE = 32,

    /* The table becomes an array once that would have no more rows than this for each group, and
     * for each input row that has paid for clearing it. */
    ARRAY_ROWS_PER_GROUP = 32,
    ARRAY_ROWS_PER_INPUT = 4,
    /* After a useless tableful, this many times as many rows skip the table. */
    SKIP_FACTOR = 32,
    RUNLESS_BATCHES = 15,
};

Status collector_open(Operator *op, Arena *arena, const GroupRow *shape, SpillFile *file,
                      Front *front, Collector *out) {
    Budget *budget = op->query->budget;
    size_t key_count = shape->keys.field_count;
    size_t share_bytes = budget_limit(budget) / MEMORY_SHARE / op->execution->slot_count;
    *out =
        (Collector){.op = op,
                    .arena = arena,
                    .shape = shape,
                    .file = file,
                    .front = front,
                    .table = group_table_create(arena, budget, shape),
                    .capacity_bytes_max = LESSER(share_bytes, CAPACITY_BYTES_MAX),
                    .keys = scratch_buffer(arena, budget),
                    .picked_keys = ARENA_ARRAY(arena, Vector, key_count),
                    .key_scratch = scratch_columns(arena, budget, NULL, key_count + 1),
                    .update_scratch = scratch_columns(arena, budget, NULL, UPDATE_SCRATCH_COLUMNS)};
    size_t row_bytes = (shape->word_count + 1) * sizeof(uint64_t);
    bool all_may_fit = op->node->estimated_rows * (double)row_bytes < CAPACITY_BYTES_MAX / 2.0;
    out->capacity_bytes = LESSER(all_may_fit ? SIZE_MAX : CAPACITY_BYTES, out->capacity_bytes_max);
    if (front != NULL) {
        out->front_inputs = ARENA_ARRAY(arena, Vector, shape->inputs.count);
        out->front_scratch = scratch_columns(arena, budget, NULL, shape->inputs.count);
    }
    out->array = scratch_buffer(arena, budget);
    bool wants_few = front != NULL || (shape->states.count == 0 && op->hints.first_rows != 0);
    if (!wants_few && !op->query->settings->force_spill) {
        out->array_length = group_array_length(shape, out->capacity_bytes_max);
    }
    if (key_count > 0) {
        out->cache = code_cache_create(arena, budget, &shape->keys);
        return OK;
    }
    out->table->count = 1;
    return buffer_fill_zeros(&out->table->rows, shape->word_count * sizeof(uint64_t));
}

MUST_CHECK static Status spill_if_short(Collector *collector) {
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

MUST_CHECK static Status make_room(Collector *collector) {
    GroupTable *table = collector->table;
    if (collector->array_length > 0) {
        bool is_dense = table->count > collector->array_length / ARRAY_ROWS_PER_GROUP &&
                        collector->absorbed_rows > collector->array_length / ARRAY_ROWS_PER_INPUT;
        return is_dense ? group_array_adopt(collector->array, collector->array_length, table) : OK;
    }
    bool is_full = group_table_used_bytes(table) >= collector->capacity_bytes;
    if (operator_should_spill(collector->op, table->heap.total_bytes + table->rows.size, 0)) {
        return collector_flush(collector);
    }
    if (!is_full) {
        return OK;
    }
    if ((double)collector->absorbed_rows < (double)table->count * USEFUL_REDUCTION) {
        collector->skipping_rows =
            collector->shape->grows ? 0 : collector->absorbed_rows * SKIP_FACTOR;
    } else if (collector->capacity_bytes * 2 <= collector->capacity_bytes_max) {
        collector->capacity_bytes *= 2;
        return OK;
    }
    return collector_flush(collector);
}

MUST_CHECK static Status room_for_keys(Collector *collector, size_t row_count, KeyRows *out) {
    size_t word_count = collector->shape->keys.word_count;
    TRY(buffer_reserve(collector->keys, row_count * word_count * sizeof(uint64_t)));
    *out = (KeyRows){
        .words = (uint64_t *)collector->keys->data, .stride = word_count, .count = row_count};
    return OK;
}

MUST_CHECK static Status find_by_hash(Collector *collector, const Vector *keys, size_t row_count,
                                      uint32_t *numbers) {
    const KeyLayout *layout = &collector->shape->keys;
    KeyRows rows;
    TRY(room_for_keys(collector, row_count, &rows));
    uint64_t hashes[BATCH_ROWS];
    TRY(keys_encode(layout, keys, &collector->key_scratch[layout->field_count], rows, hashes));
    return group_table_find(collector->table, rows, hashes, numbers);
}

MUST_CHECK static Status pick_keys(Collector *collector, const Batch *inputs, const uint32_t *rows,
                                   size_t count) {
    for (size_t index = 0; index < collector->shape->keys.field_count; index++) {
        TRY(vector_gather(&inputs->columns[index], rows, count, &collector->key_scratch[index],
                          &collector->picked_keys[index]));
    }
    return OK;
}

/* Neighbouring rows with one key, as sorted tables and joins give, need only one lookup. */
typedef struct Runs {
    const Vector *keys; /* Of each run. */
    size_t count;
    Selection of_row; /* Unused if each row is a run. */
} Runs;

static void mark_key_changes(const Collector *collector, const Batch *inputs, uint8_t *changes) {
    const WordKernels *kernels = word_kernels();
    memset(changes, false, inputs->row_count);
    changes[0] = true;
    for (size_t index = 0; index < collector->shape->keys.field_count; index++) {
        const Vector *key = &inputs->columns[index];
        if (key->form == VECTOR_CONSTANT) {
            continue;
        }
        kernels->mark_changes[__builtin_ctzl(vector_value_bytes(key))](key->values,
                                                                       inputs->row_count, changes);
        if (key->nulls != NULL) {
            kernels->mark_changes[0](key->nulls, inputs->row_count, changes);
        }
    }
}

MUST_CHECK static Status find_runs(Collector *collector, const Batch *inputs, bool wants_rows,
                                   Runs *runs) {
    runs->keys = inputs->columns;
    runs->count = inputs->row_count;
    if (collector->runless_batches > 0) {
        collector->runless_batches--;
        return OK;
    }
    uint8_t changes[BATCH_ROWS];
    mark_key_changes(collector, inputs, changes);
    Selection firsts;
    size_t count = select_kernels()->from_bytes(changes, NULL, inputs->row_count, firsts);
    if ((double)count > (double)inputs->row_count * USEFUL_RUN_SHARE) {
        collector->runless_batches = RUNLESS_BATCHES;
        return OK;
    }
    uint32_t run = UINT32_MAX;
    for (size_t row = 0; wants_rows && row < inputs->row_count; row++) {
        run += changes[row];
        runs->of_row[row] = run;
    }
    runs->keys = collector->picked_keys;
    runs->count = count;
    return pick_keys(collector, inputs, firsts, count);
}

MUST_CHECK static Status find_by_runs(Collector *collector, const Batch *inputs,
                                      uint32_t *numbers) {
    Runs runs;
    TRY(find_runs(collector, inputs, true, &runs));
    collector->absorbed_rows += runs.count;
    if (runs.count == inputs->row_count) {
        return find_by_hash(collector, runs.keys, runs.count, numbers);
    }
    Selection found;
    TRY(find_by_hash(collector, runs.keys, runs.count, found));
    gather_values(found, sizeof *found, runs.of_row, inputs->row_count, numbers);
    return OK;
}

MUST_CHECK static Status find_groups(Collector *collector, const Batch *inputs, uint32_t *numbers) {
    Selection missed;
    size_t count = 0;
    TRY(code_cache_look_up(collector->cache, inputs->columns, inputs->row_count, numbers, missed,
                           &count));
    if (count == inputs->row_count) {
        TRY(find_by_runs(collector, inputs, numbers));
        code_cache_learn(collector->cache, numbers, NULL, count);
        return OK;
    }
    collector->absorbed_rows += inputs->row_count;
    if (count > 0) {
        Selection found;
        TRY(pick_keys(collector, inputs, missed, count));
        TRY(find_by_hash(collector, collector->picked_keys, count, found));
        for (size_t index = 0; index < count; index++) {
            numbers[missed[index]] = found[index];
        }
        code_cache_learn(collector->cache, numbers, missed, count);
    }
    return OK;
}

MUST_CHECK static Status add_to_table(Collector *collector, const Batch *inputs) {
    Selection numbers;
    TRY(find_groups(collector, inputs, numbers));
    if (collector->shape->states.count > 0) {
        uint8_t *groups[BATCH_ROWS];
        group_table_address(collector->table, numbers, inputs->row_count, groups);
        TRY(group_row_update(collector->shape, inputs, groups, &collector->table->heap,
                             collector->update_scratch));
    }
    return make_room(collector);
}

/* Makes each run a group of its own. */
MUST_CHECK static Status add_to_partitions(Collector *collector, const Batch *inputs) {
    const GroupRow *shape = collector->shape;
    Runs runs;
    TRY(find_runs(collector, inputs, shape->states.count > 0, &runs));
    size_t row_bytes = shape->word_count * sizeof(uint64_t);
    TRY(buffer_fill_zeros(collector->keys, runs.count * row_bytes));
    KeyRows rows = {.words = (uint64_t *)collector->keys->data,
                    .stride = shape->word_count,
                    .count = runs.count};
    uint64_t hashes[BATCH_ROWS];
    Column *scratch = &collector->key_scratch[shape->keys.field_count];
    TRY(keys_encode(&shape->keys, runs.keys, scratch, rows, hashes));
    if (shape->states.count > 0) {
        for (size_t row = 0; runs.count == inputs->row_count && row < runs.count; row++) {
            runs.of_row[row] = (uint32_t)row;
        }
        uint8_t *groups[BATCH_ROWS];
        word_kernels()->address(collector->keys->data, row_bytes, runs.of_row, inputs->row_count,
                                groups);
        TRY(group_row_update(shape, inputs, groups, NULL, collector->update_scratch));
    }
    StringHeap *heap = partitions_heap(collector->partitions);
    LIST_EACH (word, &shape->string_words) {
        TRY(string_heap_keep_all(heap, (StringView *)(rows.words + *word), row_bytes, rows.count));
    }
    TRY(partitions_add(collector->partitions, rows, hashes));
    collector->skipping_rows -= LESSER(collector->skipping_rows, rows.count);
    return spill_if_short(collector);
}

MUST_CHECK static Status add_to_array(Collector *collector, const Batch *inputs) {
    uint8_t *groups[BATCH_ROWS];
    TRY(group_array_find(collector->shape, collector->array, inputs, collector->key_scratch,
                         groups));
    return group_row_update(collector->shape, inputs, groups, NULL, collector->update_scratch);
}

MUST_CHECK static Status add_rows(Collector *collector, const Batch *inputs) {
    if (collector->array->size > 0) {
        return add_to_array(collector, inputs);
    }
    return collector->skipping_rows > 0 ? add_to_partitions(collector, inputs)
                                        : add_to_table(collector, inputs);
}

MUST_CHECK static Status add_within_front(Collector *collector, const Batch *inputs) {
    const KeyLayout *layout = &collector->shape->keys;
    Column *scratch = &collector->key_scratch[layout->field_count];
    KeyRows words;
    TRY(room_for_keys(collector, inputs->row_count, &words));
    Selection rows;
    Batch within = {.columns = collector->front_inputs, .column_count = inputs->column_count};
    TRY(front_select_inputs(collector->front, inputs->columns, words, scratch, rows,
                            &within.row_count));
    if (within.row_count == 0) {
        return OK;
    }
    for (size_t index = 0; index < inputs->column_count; index++) {
        TRY(vector_gather(&inputs->columns[index], rows, within.row_count,
                          &collector->front_scratch[index], &collector->front_inputs[index]));
    }
    TRY(add_rows(collector, &within));
    return front_tighten(collector->front, collector->table, scratch, &collector->front_count);
}

Status collector_add(Collector *collector, const Batch *inputs) {
    GroupTable *table = collector->table;
    if (collector->shape->keys.field_count == 0) {
        return group_row_update(collector->shape, inputs, &table->rows.data, &table->heap,
                                collector->update_scratch);
    }
    return collector->front != NULL ? add_within_front(collector, inputs)
                                    : add_rows(collector, inputs);
}
