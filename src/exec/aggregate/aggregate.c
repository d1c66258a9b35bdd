/* GROUP BY, DISTINCT and aggregates over all rows. Each slot collects groups by itself. If they are
 * few, they are then merged into one table; if many, partition by partition, in parallel. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/aggregate/collector.h"
#include "exec/aggregate/emitter.h"
#include "exec/aggregate/front.h"
#include "exec/aggregate/group_array.h"
#include "exec/aggregate/group_row.h"
#include "exec/aggregate/group_table.h"
#include "exec/aggregate/key_layout.h"
#include "exec/aggregate/partitions.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/per_slot.h"
#include "exec/flow/projector.h"
#include "exec/flow/scratch.h"
#include "exec/operators.h"
#include "exec/rows/spill_file.h"
#include "plan/plan.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    SERIAL_MERGE_GROUPS_MAX = 16384,
    PRESIZED_GROUPS_MAX = 1 << 17,
};

typedef struct Aggregate {
    Operator *op;
    GroupRow shape;
    Front *front;
    uint64_t enough_groups; /* If not zero, the input may end once one slot has so many. */
    atomic_bool is_satisfied;
    Emitter *emitter;
    SpillFile *file;
    PerSlot *collectors;
    PerSlot *mergers;
    LIST(Buffer *) arrays;
    GroupTable *merged; /* When there are no partitions. */
} Aggregate;

typedef struct Merger {
    GroupTable *table;
    Buffer *piece;
} Merger;

MUST_CHECK static Status open_collector(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Aggregate *aggregate = owner;
    return collector_open(aggregate->op, arena, &aggregate->shape, aggregate->file,
                          aggregate->front, out);
}

MUST_CHECK static Status open_merger(void *owner, size_t slot, Arena *arena, void *out) {
    (void)slot;
    Aggregate *aggregate = owner;
    Budget *budget = aggregate->op->query->budget;
    *(Merger *)out = (Merger){.table = group_table_create(arena, budget, &aggregate->shape),
                              .piece = scratch_buffer(arena, budget)};
    return OK;
}

MUST_CHECK static Status collect_batch(void *context, size_t slot, const Batch *batch) {
    Aggregate *aggregate = context;
    TRY(per_slot_enter(aggregate->collectors, slot));
    Collector *collector = aggregate->collectors->states[slot];
    TRY(collector_add(collector, batch));
    if (aggregate->enough_groups != 0 && collector->table->count >= aggregate->enough_groups) {
        atomic_store(&aggregate->is_satisfied, true);
    }
    return OK;
}

MUST_CHECK static Status emit_merged(void *context, size_t slot, size_t index) {
    Aggregate *aggregate = context;
    return emitter_push(aggregate->emitter, slot,
                        group_table_rows(aggregate->merged, index * BATCH_ROWS));
}

MUST_CHECK static Status merge_table(GroupTable *target, const GroupTable *source) {
    if (target->shape->keys.field_count == 0) {
        return group_row_combine(target->shape, group_table_rows(source, 0), &target->rows.data,
                                 &target->heap);
    }
    for (size_t first = 0; first < source->count; first += BATCH_ROWS) {
        TRY(group_table_merge(target, group_table_rows(source, first)));
    }
    return OK;
}

MUST_CHECK static Status finish_in_one_table(Aggregate *aggregate) {
    for (size_t slot = 0; slot < aggregate->collectors->count; slot++) {
        const Collector *collector = aggregate->collectors->states[slot];
        if (collector != NULL && collector->table != aggregate->merged) {
            TRY(merge_table(aggregate->merged, collector->table));
        }
    }
    size_t batch_count = (aggregate->merged->count + BATCH_ROWS - 1) / BATCH_ROWS;
    Operator *op = aggregate->op;
    return operator_run_tasks(op, &op->output, batch_count, emit_merged, aggregate);
}

MUST_CHECK static Status flush_collector(void *context, size_t slot, size_t index) {
    (void)slot;
    Aggregate *aggregate = context;
    Collector *collector = aggregate->collectors->states[index];
    if (collector == NULL) {
        return OK;
    }
    TRY(collector_flush(collector));
    group_table_free(collector->table);
    /* If memory has been short, the operators above will want what is still held. */
    return spill_file_bytes(aggregate->file) > 0 ? partitions_spill(collector->partitions) : OK;
}

MUST_CHECK static Status emit_partition(void *context, size_t slot, size_t partition) {
    Aggregate *aggregate = context;
    TRY(per_slot_enter(aggregate->mergers, slot));
    Merger *merger = aggregate->mergers->states[slot];
    Collector *const *collectors = (Collector *const *)aggregate->collectors->states;
    size_t row_count = 0;
    for (size_t index = 0; index < aggregate->collectors->count; index++) {
        if (collectors[index] != NULL) {
            row_count += partitions_row_count(collectors[index]->partitions, partition);
        }
    }
    GroupTable *table = merger->table;
    /* Partitions have much the same number of groups, so the last is a guide to this one. */
    size_t expected_count = table->count > 0 ? table->count + BATCH_ROWS : PRESIZED_GROUPS_MAX;
    TRY(group_table_reset(table, LESSER(row_count, expected_count)));
    table->borrows_strings = !aggregate->shape.grows && spill_file_bytes(aggregate->file) == 0;
    for (size_t index = 0; index < aggregate->collectors->count; index++) {
        if (collectors[index] != NULL) {
            TRY(partitions_merge(collectors[index]->partitions, partition, merger->piece, table));
        }
    }
    for (size_t first = 0; first < table->count; first += BATCH_ROWS) {
        TRY(emitter_push(aggregate->emitter, slot, group_table_rows(table, first)));
    }
    return OK;
}

MUST_CHECK static Status finish_by_partition(Aggregate *aggregate) {
    Operator *op = aggregate->op;
    TRY(operator_run_tasks(op, NULL, aggregate->collectors->count, flush_collector, aggregate));
    if (spill_file_bytes(aggregate->file) > 0) {
        operator_note(op, "spilled %" PRIu64 " bytes", spill_file_bytes(aggregate->file));
    }
    return operator_run_tasks(op, &op->output, PARTITION_COUNT, emit_partition, aggregate);
}

MUST_CHECK static Status emit_array_part(void *context, size_t slot, size_t index) {
    Aggregate *aggregate = context;
    KeyRows groups;
    TRY(group_array_merge(&aggregate->shape, aggregate->arrays.items, aggregate->arrays.count,
                          index * BATCH_ROWS, &groups));
    return groups.count > 0 ? emitter_push(aggregate->emitter, slot, groups) : OK;
}

MUST_CHECK static Status finish_in_arrays(Aggregate *aggregate) {
    Operator *op = aggregate->op;
    size_t length = 0;
    for (size_t slot = 0; slot < aggregate->collectors->count; slot++) {
        Collector *collector = aggregate->collectors->states[slot];
        if (collector == NULL) {
            continue;
        }
        length = collector->array_length;
        if (collector->table->count > 0) {
            TRY(group_array_adopt(collector->array, length, collector->table));
        }
        if (collector->array->size > 0) {
            LIST_PUSH(op->arena, &aggregate->arrays, collector->array);
        }
    }
    size_t part_count = (length + BATCH_ROWS - 1) / BATCH_ROWS;
    return operator_run_tasks(op, &op->output, part_count, emit_array_part, aggregate);
}

static bool has_array(const PerSlot *collectors) {
    for (size_t slot = 0; slot < collectors->count; slot++) {
        const Collector *collector = collectors->states[slot];
        if (collector != NULL && collector->array->size > 0) {
            return true;
        }
    }
    return false;
}

/* The largest table, if the others are worth merging into it on one thread; otherwise NULL. */
static GroupTable *choose_merged(const PerSlot *collectors) {
    GroupTable *largest = NULL;
    size_t total_count = 0;
    for (size_t slot = 0; slot < collectors->count; slot++) {
        const Collector *collector = collectors->states[slot];
        if (collector == NULL) {
            continue;
        }
        if (collector->partitions != NULL) {
            return NULL;
        }
        total_count += collector->table->count;
        if (largest == NULL || collector->table->count > largest->count) {
            largest = collector->table;
        }
    }
    return largest != NULL && total_count - largest->count <= SERIAL_MERGE_GROUPS_MAX ? largest
                                                                                      : NULL;
}

Status run_aggregate(Operator *op) {
    Aggregate aggregate = {
        .op = op, .shape = group_row_create(op), .file = spill_file_create(op->arena, op->query)};
    if (aggregate.shape.states.count == 0 && op->hints.bound.prefix == NULL) {
        aggregate.enough_groups = op->hints.first_rows;
    } else {
        aggregate.front = front_create(op, &aggregate.shape.keys);
    }
    aggregate.emitter = emitter_create(op, &aggregate.shape, aggregate.front);
    aggregate.collectors = per_slot_create(op, sizeof(Collector), open_collector, &aggregate);
    aggregate.mergers = per_slot_create(op, sizeof(Merger), open_merger, &aggregate);
    TRY(per_slot_enter(aggregate.collectors, 0));

    const AggregatePlan *plan = &op->node->aggregate;
    PlanNode *child = operator_child(op, 0);
    Projector *projector = projector_create(op, aggregate.shape.inputs, &child->outputs);
    Consumer consumer = {
        .consume = collect_batch, .context = &aggregate, .is_satisfied = &aggregate.is_satisfied};
    Hints hints = {.filters = op->hints.filters};
    if (aggregate.front != NULL) {
        hints.bound = front_bound(aggregate.front);
    }
    hints = hints_through(op->arena, hints, plan->keys.items, plan->keys.count);
    TRY(operator_run_child(op, child, projector_consumer(projector, consumer), hints));
    if (has_array(aggregate.collectors)) {
        return finish_in_arrays(&aggregate);
    }
    aggregate.merged = choose_merged(aggregate.collectors);
    return aggregate.merged != NULL ? finish_in_one_table(&aggregate)
                                    : finish_by_partition(&aggregate);
}
