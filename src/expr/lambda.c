/* Lambdas. A call of array_map has the arrays as operands, and then the columns that the body
 * captures, so the optimizer needs to know nothing of lambdas. The body runs in an evaluator of its
 * own, over batches of elements that span rows. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "expr/node.h"
#include "function/call.h"
#include "function/cast.h"
#include "function/function.h"
#include "io/output.h"
#include "kernel/select.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Mapper {
    Evaluator *evaluator;
    size_t input_count;
    Column *inputs; /* Elements, or scratch for a captured column. */
    Vector *vectors;
    uint32_t rows[BATCH_ROWS + SELECTION_SLACK]; /* The row of each waiting element. */
    size_t waiting_count;
    Column results; /* Of the elements of all rows. */
    Packer packer;
} Mapper;

static void release_mapper(void *object) {
    Mapper *mapper = object;
    evaluator_close(mapper->evaluator);
    for (size_t index = 0; index < mapper->input_count; index++) {
        column_free(&mapper->inputs[index]);
    }
    column_free(&mapper->results);
    packer_free(&mapper->packer);
}

MUST_CHECK static Status open_mapper(Call *call, Mapper *mapper) {
    const Lambda *lambda = call->function->lambda;
    Arena *arena = call->state->arena;
    Budget *budget = call->query->budget;
    mapper->input_count = call->function->argument_count;
    mapper->inputs = ARENA_ARRAY(arena, Column, mapper->input_count);
    mapper->vectors = ARENA_ARRAY(arena, Vector, mapper->input_count);
    mapper->results = column_create(type_layout(lambda->body->type), budget);
    mapper->packer = packer_create(budget);
    ColumnList columns = {0};
    for (size_t index = 0; index < mapper->input_count; index++) {
        Type type = call_type(call, index);
        mapper->inputs[index] = column_create(
            type_layout(index < lambda->array_count ? type_element(type) : type), budget);
        LIST_PUSH(arena, &columns, (ColumnId)index);
    }
    return evaluator_open(call->query, &lambda->body, 1, &columns, &mapper->evaluator);
}

MUST_CHECK static Status run_waiting(const Call *call, Mapper *mapper) {
    size_t count = mapper->waiting_count;
    size_t array_count = call->function->lambda->array_count;
    if (count == 0) {
        return OK;
    }
    TRY(query_check_cancelled(call->query));
    for (size_t index = 0; index < mapper->input_count; index++) {
        mapper->vectors[index] = column_vector(&mapper->inputs[index]);
        if (index >= array_count) {
            TRY(vector_gather(&call->arguments[index], mapper->rows, count, &mapper->inputs[index],
                              &mapper->vectors[index]));
        }
    }
    Vector values;
    TRY(evaluator_run(mapper->evaluator, &(Batch){mapper->vectors, mapper->input_count, count},
                      &values));
    mapper->waiting_count = 0;
    return column_append(&mapper->results, &values, NULL, count);
}

MUST_CHECK static Status add_row(const Call *call, Mapper *mapper, size_t row) {
    size_t array_count = call->function->lambda->array_count;
    TRY(call_check_sizes(call, row, array_count));
    size_t total = call_items(call, 0, row).count;
    for (size_t first = 0, count = 0; first < total; first += count) {
        count = LESSER(total - first, BATCH_ROWS - mapper->waiting_count);
        for (size_t index = 0; index < array_count; index++) {
            if (mapper->waiting_count == 0) {
                column_clear(&mapper->inputs[index]);
            }
            TRY(items_append_to(call_items(call, index, row), first, count,
                                &mapper->inputs[index]));
        }
        for (size_t element = 0; element < count; element++) {
            mapper->rows[mapper->waiting_count++] = (uint32_t)row;
        }
        TRY(mapper->waiting_count == BATCH_ROWS ? run_waiting(call, mapper) : OK);
    }
    return OK;
}

MUST_CHECK static Status put_results(Call *call, Mapper *mapper) {
    Vector results = column_vector(&mapper->results);
    size_t next = 0;
    EACH_ROW (row, call) {
        packer_clear(&mapper->packer);
        Run run = run_begin(&mapper->packer, results.layout);
        for (size_t end = next + call_items(call, 0, row).count; next < end; next++) {
            run_add(&run, vector_value(&results, next));
        }
        run_end(&run);
        TRY(packer_status(&mapper->packer));
        TRY(call_put_copy(call, row, buffer_bytes(&mapper->packer.bytes.buffer)));
    }
    return OK;
}

static Status eval_map(Call *call) {
    Mapper *mapper = call_state(call, sizeof(Mapper), release_mapper);
    TRY(mapper->evaluator == NULL ? open_mapper(call, mapper) : OK);
    column_clear(&mapper->results);
    mapper->waiting_count = 0;
    for (size_t index = 0; index < call->function->lambda->array_count; index++) {
        EACH_ROW (row, call) {
            if (vector_is_null(&call->arguments[index], row)) {
                call_put_null(call, row);
            }
        }
    }
    EACH_ROW (row, call) {
        TRY(add_row(call, mapper, row));
    }
    TRY(run_waiting(call, mapper));
    return put_results(call, mapper);
}

typedef struct Capture {
    ColumnList columns; /* What each of the operands stands for. */
    ExprList operands;
} Capture;

/* Numbers the columns of the body as the operands are, adding those that it captures. */
MUST_CHECK static Status renumber(Query *query, const Expr *expr, Capture *capture,
                                  const Expr **out) {
    TRY(query_check(query));
    if (expr->kind == EXPR_COLUMN) {
        size_t index = 0;
        while (index < capture->columns.count && capture->columns.items[index] != expr->column) {
            index++;
        }
        if (index == capture->columns.count) {
            LIST_PUSH(query->arena, &capture->columns, expr->column);
            LIST_PUSH(query->arena, &capture->operands, expr);
        }
        *out = expr_column(query, (ColumnId)index, expr->type);
        return OK;
    }
    const Expr **operands = ARENA_ARRAY(query->arena, const Expr *, expr->operand_count);
    for (size_t index = 0; index < expr->operand_count; index++) {
        TRY(renumber(query, expr->operands[index], capture, &operands[index]));
    }
    return expr_with_operands(query, expr, operands, out);
}

#define MAPS .name = "array_map", .sees_nulls = true, .adds_nulls = true, .eval = eval_map

Status expr_map_arrays(Query *query, ColumnList parameters, const Expr *body,
                       const Expr *const *arrays, const Expr **out) {
    static const FunctionDef defs[] = {{MAPS}, {MAPS, .is_volatile = true}};
    Capture capture = {0};
    for (size_t index = 0; index < parameters.count; index++) {
        LIST_PUSH(query->arena, &capture.columns, parameters.items[index]);
        LIST_PUSH(query->arena, &capture.operands, arrays[index]);
    }
    Lambda *lambda = ARENA_NEW(query->arena, Lambda);
    lambda->array_count = parameters.count;
    TRY(renumber(query, body, &capture, &lambda->body));
    Type *types = ARENA_ARRAY(query->arena, Type, capture.operands.count);
    for (size_t index = 0; index < capture.operands.count; index++) {
        types[index] = capture.operands.items[index]->type;
    }
    BoundFunction *function =
        function_instance(query, &defs[body->is_volatile], types, capture.operands.count,
                          type_array(query->arena, body->type));
    TRY(type_check_nesting(function->result));
    function->lambda = lambda;
    return node_call(query, function, capture.operands.items, CAST_STRICT, out);
}
