/* Works out, from the results down, which columns each node must give. */
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "plan/columns.h"
#include "plan/optimize/rules.h"
#include "plan/plan.h"
#include "plan/tree.h"

#include <stddef.h>

typedef struct Pruner {
    Plan *plan;
    ColumnSet shared; /* What the readers seen so far take from their subplans. */
} Pruner;

/* Keeps the items of a list whose `id` is in a set. */
#define KEEP_WANTED(list, wanted)                         \
    do {                                                  \
        size_t kept_count = 0;                            \
        LIST_EACH (candidate, list) {                     \
            if (column_set_has(wanted, candidate->id)) {  \
                (list)->items[kept_count++] = *candidate; \
            }                                             \
        }                                                 \
        (list)->count = kept_count;                       \
    } while (0)

static ColumnList sources_of_wanted(const Plan *plan, ColumnList sources, ColumnList outputs,
                                    ColumnSet wanted) {
    ColumnList kept = {0};
    for (size_t index = 0; index < outputs.count; index++) {
        if (column_set_has(wanted, outputs.items[index])) {
            LIST_PUSH(plan->query->arena, &kept, sources.items[index]);
        }
    }
    return kept;
}

static void drop_sources(Pruner *pruner, PlanNode *node, ColumnSet wanted) {
    const Plan *plan = pruner->plan;
    if (node->kind == PLAN_SHARED) {
        node->shared.sources = sources_of_wanted(plan, node->shared.sources, node->outputs, wanted);
        LIST_EACH (source, &node->shared.sources) {
            column_set_add(plan, &pruner->shared, *source);
        }
    } else {
        LIST_EACH (sources, &node->union_sources) {
            *sources = sources_of_wanted(plan, *sources, node->outputs, wanted);
        }
    }
    node->outputs = column_set_select(plan, wanted, node->outputs);
}

static void drop_window_calls(WindowPlan *window, ColumnSet wanted) {
    size_t frame_count = 0;
    LIST_EACH (frame, &window->frames) {
        KEEP_WANTED(&frame->calls, wanted);
        KEEP_WANTED(&frame->aggregates, wanted);
        if (frame->calls.count + frame->aggregates.count > 0) {
            window->frames.items[frame_count++] = *frame;
        }
    }
    window->frames.count = frame_count;
}

/* Returns another node to take this one's place, if that leaves it nothing to do. */
static PlanNode *drop_definitions(Pruner *pruner, PlanNode *node, ColumnSet wanted) {
    switch (node->kind) {
    case PLAN_PROJECT:
        KEEP_WANTED(&node->project, wanted);
        return node->project.count == 0 ? node->children.items[0] : node;
    case PLAN_AGGREGATE:
        KEEP_WANTED(&node->aggregate.calls, wanted);
        return node->aggregate.calls.count + node->aggregate.keys.count == 0
                   ? tree_one_row(pruner->plan)
                   : node;
    case PLAN_WINDOW:
        drop_window_calls(&node->window, wanted);
        return node->window.frames.count == 0 ? node->children.items[0] : node;
    case PLAN_EXPLODE:
        KEEP_WANTED(&node->explode.columns, wanted);
        return node;
    case PLAN_JOIN:
        return node->join.kind == JOIN_MARK && !column_set_has(wanted, node->join.mark)
                   ? node->children.items[0]
                   : node;
    case PLAN_UNION_ALL:
    case PLAN_SHARED:
        drop_sources(pruner, node, wanted);
        return node;
    default:
        return node;
    }
}

static void list_outputs(const Plan *plan, PlanNode *node, ColumnSet wanted) {
    ColumnList available = {0};
    for (size_t child = 0; child < node->children.count; child++) {
        if (node_passes_child(node, child)) {
            LIST_EACH (column, &node->children.items[child]->outputs) {
                LIST_PUSH(plan->query->arena, &available, *column);
            }
        }
    }
    ColumnSlots definitions = node_definition_slots(plan, node);
    LIST_EACH (slot, &definitions) {
        LIST_PUSH(plan->query->arena, &available, **slot);
    }
    node->outputs = column_set_select(plan, wanted, available);
}

static PlanNode *prune(Pruner *pruner, PlanNode *node, ColumnSet wanted) {
    PlanNode *replacement = drop_definitions(pruner, node, wanted);
    if (replacement != node) {
        return prune(pruner, replacement, wanted);
    }
    ColumnSet needed = {0};
    if (node->kind != PLAN_AGGREGATE && node->kind != PLAN_UNION_ALL) {
        needed = column_set_copy(pruner->plan, wanted);
    }
    node_add_reads(pruner->plan, node, &needed);
    if (node->kind == PLAN_SCAN) {
        KEEP_WANTED(&node->scan.columns, needed);
    }
    LIST_EACH (child, &node->children) {
        *child = prune(pruner, *child, needed);
    }
    list_outputs(pruner->plan, node, wanted);
    return node;
}

Status prune_columns(Plan *plan) {
    Pruner pruner = {.plan = plan};
    ColumnSet results = {0};
    LIST_EACH (result, &plan->results) {
        column_set_add(plan, &results, result->id);
    }
    plan->root = prune(&pruner, plan->root, results);
    SubplanList subplans = list_subplans(plan);
    for (size_t index = subplans.count; index-- > 0;) {
        SharedSubplan *subplan = subplans.items[index];
        subplan->root = prune(&pruner, subplan->root, column_set_copy(plan, pruner.shared));
    }
    return OK;
}
