/* Arithmetic over the elements of arrays. */
#include "base/query.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "types/decimal.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    MEAN_PLACES_LEAST = 4
};

typedef enum Distance {
    DISTANCE_L1,
    DISTANCE_L2,
    DISTANCE_COSINE,
    INNER_PRODUCT,
} Distance;

/* Adds or subtracts in `type`. As with the operators, only a DECIMAL can overflow. */
MUST_CHECK static Status accumulate(const Call *call, Type type, Value *sum, Value item,
                                    bool subtracts) {
    if (type_is_float(type)) {
        sum->real += subtracts ? -item.real : item.real;
        return OK;
    }
    bool wraps = subtracts ? __builtin_sub_overflow(sum->integer, item.integer, &sum->integer)
                           : __builtin_add_overflow(sum->integer, item.integer, &sum->integer);
    bool overflows =
        type.id == TYPE_DECIMAL && (wraps || !decimal_fits(sum->integer, type.precision));
    return overflows ? call_overflow(call) : OK;
}

MUST_CHECK static Status add_all(const Call *call, size_t row, Value *sum, size_t *count) {
    Items items = call_items(call, 0, row);
    Type element = type_element(call_type(call, 0));
    Type type = element.id == TYPE_DECIMAL ? call->function->result : element;
    *sum = (Value){0};
    *count = 0;
    for (size_t index = 0; index < items.count; index++) {
        if (!items_is_null(&items, index)) {
            TRY(accumulate(call, type, sum, items_value(&items, index), false));
            ++*count;
        }
    }
    sum->is_null = *count == 0;
    return OK;
}

static Status each_sum(Call *call, size_t row) {
    Value sum;
    size_t count;
    TRY(add_all(call, row, &sum, &count));
    return call_put_value(call, row, &sum);
}

static Status each_mean(Call *call, size_t row) {
    Type element = type_element(call_type(call, 0));
    Value mean;
    size_t count;
    TRY(add_all(call, row, &mean, &count));
    if (count > 0 && element.id != TYPE_DECIMAL) {
        mean.real = (type_is_float(element) ? mean.real : (double)mean.integer) / (double)count;
    } else if (count > 0 &&
               !decimal_divide(mean.integer, count, call->function->result.scale - element.scale,
                               &mean.integer)) {
        return call_overflow(call);
    }
    return call_put_value(call, row, &mean);
}

static Status each_product(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Value product = {.is_null = true, .real = 1};
    for (size_t index = 0; index < items.count; index++) {
        if (!items_is_null(&items, index)) {
            product = (Value){.real = product.real * items_value(&items, index).real};
        }
    }
    return call_put_value(call, row, &product);
}

static Status each_running_sum(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Run run = call_begin_array(call);
    Value sum = {0};
    for (size_t index = 0; index < items.count; index++) {
        sum.is_null = items_is_null(&items, index);
        if (!sum.is_null) {
            TRY(accumulate(call, type_element(call->function->result), &sum,
                           items_value(&items, index), false));
        }
        run_add(&run, sum);
    }
    return call_put_array(call, row, &run);
}

static Status each_difference(Call *call, size_t row) {
    Items items = call_items(call, 0, row);
    Run run = call_begin_array(call);
    for (size_t index = 0; index < items.count; index++) {
        Value item = items_value(&items, index);
        Value before = items_value(&items, index - (index > 0));
        item.is_null |= before.is_null;
        TRY(item.is_null
                ? OK
                : accumulate(call, type_element(call->function->result), &item, before, true));
        run_add(&run, item);
    }
    return call_put_array(call, row, &run);
}

static Status each_distance(Call *call, size_t row) {
    TRY(call_check_sizes(call, row, 2));
    Items left = call_items(call, 0, row);
    Items right = call_items(call, 1, row);
    if (left.nulls != NULL || right.nulls != NULL) {
        return call_give_null(call, row);
    }
    Distance distance = (Distance)call->function->option;
    double sum = 0;
    double squares[2] = {0, 0};
    for (size_t index = 0; index < left.count; index++) {
        double x = items_value(&left, index).real;
        double y = items_value(&right, index).real;
        double gap = distance == DISTANCE_L1 ? fabs(x - y) : (x - y) * (x - y);
        sum += distance <= DISTANCE_L2 ? gap : x * y;
        squares[0] += x * x;
        squares[1] += y * y;
    }
    if (distance == DISTANCE_COSINE) {
        double norms = sqrt(squares[0] * squares[1]);
        sum = norms != 0 ? 1 - (sum / norms) : 2;
    }
    call_put_real(call, row, distance == DISTANCE_L2 ? sqrt(sum) : sum);
    return OK;
}

static Status bind_reals(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)given;
    for (size_t index = 0; index < function->argument_count; index++) {
        if (!type_is_float(type_element(function->arguments[index]))) {
            function->arguments[index] = type_array(query->arena, type_of(TYPE_DOUBLE));
        }
    }
    return OK;
}

static Status bind_sum(Query *query, const GivenArgument *given, BoundFunction *function) {
    Type element = type_element(function->arguments[0]);
    Type sum = type_of(element.id == TYPE_LARGEINT ? TYPE_LARGEINT : TYPE_BIGINT);
    bool is_mean = function->def->each
    == each_mean;
    if (type_is_temporal(element) || type_is_packed(element)) {
        return function_wrong_type(query, function->def->name, given[0].type);
    }
    if (element.id == TYPE_DECIMAL) {
        sum = type_decimal(DECIMAL_DIGITS_MAX,
                           GREATER(element.scale, is_mean ? MEAN_PLACES_LEAST : 0));
    } else if (type_is_float(element) || type_is_text(element)) {
        TRY(bind_reals(query, given, function));
        sum = type_of(TYPE_DOUBLE);
    } else if (is_mean) {
        sum = type_of(TYPE_DOUBLE);
    }
    function->result = function->def->result == TYPE_ARRAY ? type_array(query->arena, sum) : sum;
    return OK;
}

#define SUMS .takes = {TAKES_ARRAY}, .bind = bind_sum
#define DISTANCE                                                                          \
    .takes = {TAKES_ARRAY, TAKES_ARRAY}, .result = TYPE_DOUBLE, .adds_nulls = true, .each \
    = each_distance, .bind = bind_reals

const FunctionDef array_number_functions[] = {
    {.name = "array_sum",
     .help = "The `sum` of the elements.",
     SUMS,
     .adds_nulls = true,
     .each = each_sum},
    {.name = "array_avg",
     .help = "The `avg` of the elements.",
     SUMS,
     .adds_nulls = true,
     .each = each_mean},
    {.name = "array_product",
     .help = "The product of the elements that are not NULL, as a DOUBLE.",
     .takes = {TAKES_ARRAY},
     .result = TYPE_DOUBLE,
     .adds_nulls = true,
     .each = each_product,
     .bind = bind_reals},
    {.name = "array_cum_sum",
     .help = "The sum up to each element, and NULL for a NULL.",
     SUMS,
     .result = TYPE_ARRAY,
     .each = each_running_sum},
    {.name = "array_difference",
     .help = "Each element less the one before, and 0 for the first.",
     SUMS,
     .result = TYPE_ARRAY,
     .each = each_difference},
    {.name = "l1_distance",
     .help = "The Manhattan distance between two points.",
     DISTANCE,
     .option = DISTANCE_L1},
    {.name = "l2_distance",
     .help = "The Euclidean distance between two points.",
     DISTANCE,
     .option = DISTANCE_L2},
    {.name = "cosine_distance",
     .help = "One less the cosine of the angle between two vectors.",
     DISTANCE,
     .option = DISTANCE_COSINE},
    {.name = "inner_product",
     .help = "The dot product of two vectors.",
     DISTANCE,
     .option = INNER_PRODUCT},
    {0},
};
