/* Runs comparisons, IN, NOT and IS NULL. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/status.h"
#include "expr/evaluator/step.h"
#include "expr/expr.h"
#include "function/call.h"
#include "kernel/scalar/comparison.h"
#include "kernel/scalar/conversion.h"
#include "kernel/scalar/logic.h"
#include "kernel/scalar/operands.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Up to this many, a pass of the equality kernel for each member beats a hash table. */
enum {
    FEW_NUMBERS = 12,
    FEW_STRINGS = 3,
};

static size_t rows_of(const Step *step, const Vector *vector) {
    return vector->form == VECTOR_CONSTANT ? 1 : step->scope->row_count;
}

/* Readies a result with the form and the nulls of `operand`, which is not a dictionary vector. */
static Status prepare_like(Step *step, const Vector *operand) {
    TRY(step_prepare(step, rows_of(step, operand)));
    step->result.form = operand->form;
    step->result.nulls = operand->nulls;
    return OK;
}

static void compare_values(Comparison comparison, const Vector *left, const Vector *right,
                           size_t row_count, uint8_t *out) {
    const ComparisonKernels *kernels = comparison_kernels();
    bool swaps = comparison == COMPARE_GREATER || comparison == COMPARE_LESS_EQUAL;
    bool inverts = comparison == COMPARE_NOT_EQUAL || comparison == COMPARE_LESS_EQUAL ||
                   comparison == COMPARE_GREATER_EQUAL;
    bool orders = comparison >= COMPARE_LESS && comparison <= COMPARE_GREATER_EQUAL;
    Operands operands = operands_of(swaps ? right : left, swaps ? left : right, row_count);
    (orders ? kernels->less : kernels->equal)[left->layout](&operands, inverts, out);
}

Status run_compare(Step *step) {
    Vector left;
    Vector right;
    TRY(step_read(step, 0, &left));
    TRY(step_read(step, 1, &right));
    const Vector *varying = left.form == VECTOR_CONSTANT ? &right : &left;
    const Vector *other = varying == &left ? &right : &left;
    size_t row_count = rows_of(step, varying);
    TRY(prepare_like(step, varying));
    uint8_t *truths = step->output.values.data;
    compare_values(step->expr->comparison, &left, &right, row_count, truths);
    if (step->expr->comparison == COMPARE_NULL_SAFE_EQUAL) {
        step->result.nulls = NULL;
        for (size_t row = 0; (left.nulls != NULL || right.nulls != NULL) && row < row_count;
             row++) {
            int null_count = vector_is_null(&left, row) + vector_is_null(&right, row);
            truths[row] = null_count == 0 ? truths[row] : null_count == 2;
        }
    } else if (other->form == VECTOR_CONSTANT) {
        if (vector_is_null(other, 0)) {
            step->result = vector_null(LAYOUT_I8);
        }
    } else if (varying->nulls == NULL) {
        step->result.nulls = other->nulls;
    } else if (other->nulls != NULL) {
        logic_kernels()->unite(left.nulls, right.nulls, row_count, step->output.nulls.data);
        step->result.nulls = step->output.nulls.data;
    }
    return OK;
}

/* The members of an IN, in a hash table with open addressing. */
typedef struct MemberSet {
    size_t mask;
    uint8_t *is_used;
    union {
        int64_t *numbers;
        StringView *strings;
    };
} MemberSet;

static MemberSet *build_members(Arena *arena, const Expr *expr, Layout layout) {
    size_t capacity = 64;
    while (capacity < expr->operand_count * 8) {
        capacity *= 2;
    }
    MemberSet *set = ARENA_NEW(arena, MemberSet);
    set->mask = capacity - 1;
    set->is_used = arena_allocate(arena, capacity);
    set->numbers = arena_allocate(arena, capacity * (layout == LAYOUT_STRING ? 16 : 8));
    for (size_t index = 1; index < expr->operand_count; index++) {
        const Value *value = &expr->operands[index]->value;
        StringView string = {0};
        if (layout == LAYOUT_STRING) {
            string = string_view(value->text.data, value->text.length);
        }
        uint64_t hash =
            layout == LAYOUT_STRING ? string_hash(&string) : hash_u64((uint64_t)value->integer);
        size_t slot = hash & set->mask;
        while (set->is_used[slot]) {
            slot = (slot + 1) & set->mask;
        }
        set->is_used[slot] = 1;
        if (layout == LAYOUT_STRING) {
            set->strings[slot] = string;
        } else {
            set->numbers[slot] = (int64_t)value->integer;
        }
    }
    return set;
}

static void find_strings(MemberSet set, const StringView *strings, size_t row_count, uint8_t *out) {
    for (size_t row = 0; row < row_count; row++) {
        size_t slot = string_hash(&strings[row]) & set.mask;
        while (set.is_used[slot] && !string_equal(&set.strings[slot], &strings[row])) {
            slot = (slot + 1) & set.mask;
        }
        out[row] = set.is_used[slot];
    }
}

__attribute__((noinline)) static void find_numbers(MemberSet set, const Vector *tested,
                                                   size_t row_count, uint8_t *out) {
    int64_t numbers[BATCH_ROWS];
    conversion_kernels()->rescale[tested->layout][LAYOUT_I64](tested->values, row_count, 1,
                                                              numbers);
    for (size_t row = 0; row < row_count; row++) {
        size_t slot = hash_u64((uint64_t)numbers[row]) & set.mask;
        while (set.is_used[slot] & (set.numbers[slot] != numbers[row])) {
            slot = (slot + 1) & set.mask;
        }
        out[row] = set.is_used[slot];
    }
}

static void test_each_member(Step *step, const Vector *tested, size_t row_count, uint8_t *out) {
    size_t member_count = step->expr->operand_count - 1;
    Vector *members = step->prepared;
    if (members == NULL) {
        step->prepared = members = ARENA_ARRAY(step->scope->arena, Vector, member_count);
        for (size_t index = 0; index < member_count; index++) {
            members[index] = scope_step(step->scope, step->expr->operands[index + 1])->result;
        }
    }
    uint8_t *matches = step->output.nulls.data;
    compare_values(COMPARE_EQUAL, tested, &members[0], row_count, out);
    for (size_t index = 1; index < member_count; index++) {
        compare_values(COMPARE_EQUAL, tested, &members[index], row_count, matches);
        logic_kernels()->unite(out, matches, row_count, out);
    }
}

Status run_in(Step *step) {
    Vector tested;
    TRY(step_read(step, 0, &tested));
    TRY(prepare_like(step, &tested));
    size_t row_count = rows_of(step, &tested);
    uint8_t *truths = step->output.values.data;
    size_t member_count = step->expr->operand_count - 1;
    bool is_text = tested.layout == LAYOUT_STRING;
    if (is_text ? member_count <= FEW_STRINGS
                : member_count <= FEW_NUMBERS || tested.layout > LAYOUT_I64) {
        test_each_member(step, &tested, row_count, truths);
        return OK;
    }
    if (step->prepared == NULL) {
        step->prepared = build_members(step->scope->arena, step->expr, tested.layout);
    }
    if (is_text) {
        find_strings(*(MemberSet *)step->prepared, tested.values, row_count, truths);
    } else {
        find_numbers(*(MemberSet *)step->prepared, &tested, row_count, truths);
    }
    return OK;
}

Status run_not(Step *step) {
    Vector operand;
    TRY(step_read(step, 0, &operand));
    TRY(prepare_like(step, &operand));
    logic_kernels()->invert(operand.values, rows_of(step, &operand), step->output.values.data);
    return OK;
}

Status run_is_null(Step *step) {
    Step *operand = step_operand(step, 0);
    TRY(step_run(operand));
    TRY(step_prepare(step, 1));
    step->output.values.data[0] = vector_is_null(&operand->result, 0);
    step->result.form = VECTOR_CONSTANT;
    if (operand->result.nulls != NULL && operand->result.form != VECTOR_CONSTANT) {
        step->result = (Vector){.layout = LAYOUT_I8, .values = operand->result.nulls};
    }
    return OK;
}
