/* Aggregates that keep a value from the row with the best key. */
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/blob.h"
#include "function/aggregate/families.h"
#include "function/function.h"
#include "types/packed/order.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number lies in its Value. A string has only its length there, and its bytes in `strings`. */
typedef struct Pick {
    Blob strings; /* The key's, and then the value's. */
    Value key;
    Value value;
    bool is_set;
} Pick;

static Type key_type(const AggregateSignature *signature) {
    return signature->arguments[signature->argument_count - 1];
}

static bool is_string(Type type) {
    return type_layout(type) == LAYOUT_STRING;
}

static void read_pick(const Pick *pick, const AggregateSignature *signature, Value *key,
                      Value *value) {
    *key = pick->key;
    *value = pick->value;
    size_t key_bytes = 0;
    if (is_string(key_type(signature))) {
        key->text.data = blob_data(&pick->strings);
        key_bytes = key->text.length;
    }
    if (is_string(signature->result) && !value->is_null) {
        value->text.data = blob_data(&pick->strings) + key_bytes;
    }
}

MUST_CHECK static Status offer(States states, size_t row, Value key, Value value) {
    const AggregateSignature *signature = states.signature;
    Pick *pick = state_at(states, row);
    if (pick->is_set) {
        Value best;
        Value kept;
        read_pick(pick, signature, &best, &kept);
        if (value_order(key_type(signature), &key, &best) * signature_option(signature) <= 0) {
            return OK;
        }
    }
    pick->strings.length = 0;
    if (is_string(key_type(signature))) {
        TRY(blob_append(&pick->strings, states.heap, key.text));
    }
    if (is_string(signature->result) && !value.is_null) {
        TRY(blob_append(&pick->strings, states.heap, value.text));
    }
    pick->key = key;
    pick->value = value;
    pick->is_set = true;
    return OK;
}

MUST_CHECK static Status pick_update(States states, const Vector *input) {
    const Vector *keys = &input[states.signature->argument_count - 1];
    for (size_t row = 0; row < states.count; row++) {
        if (!vector_is_null(keys, row)) {
            TRY(offer(states, row, vector_value(keys, row), vector_value(input, row)));
        }
    }
    return OK;
}

MUST_CHECK static Status pick_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        const Pick *source = state_in_run(sources, row);
        if (source->is_set) {
            Value key;
            Value value;
            read_pick(source, states.signature, &key, &value);
            TRY(offer(states, row, key, value));
        }
    }
    return OK;
}

MUST_CHECK static Status pick_finish(StateRun states, const AggregateSignature *signature,
                                     Column *out) {
    for (size_t row = 0; row < states.count; row++) {
        const Pick *pick = state_in_run(states, row);
        Value key;
        Value value = {.is_null = true};
        if (pick->is_set) {
            read_pick(pick, signature, &key, &value);
        }
        TRY(column_set_value(out, row, &value));
    }
    return OK;
}

#define PICK                                                                     \
    .state_bytes = sizeof(Pick), .update = pick_update, .combine = pick_combine, \
    .finish = pick_finish

const Accumulator *pick_accumulator(const AggregateSignature *signature, bool sees_nulls) {
    static const Accumulator all[2][2] = {
        {{PICK}, {PICK, .sees_nulls = true}},
        {{PICK, .holds_string = true, .grows = true},
         {PICK, .holds_string = true, .grows = true, .sees_nulls = true}},
    };
    return &all[is_string(signature->result) || is_string(key_type(signature))][sees_nulls];
}

static const Accumulator *choose_pick(const AggregateSignature *signature, bool sum_fits_word) {
    (void)sum_fits_word;
    return pick_accumulator(signature, signature->function->call.sees_nulls);
}

static Status bind_pick(Query *query, const GivenArgument *given, BoundFunction *function) {
    return type_is_comparable(given[1].type)
               ? OK
               : function_wrong_type(query, function->def->name, given[1].type);
}

const AggregateDef pick_aggregates[] = {
    {{.name = "max_by",
      .help = "The first argument of the row with the greatest second. Skips rows with a NULL.",
      .takes = {TAKES_VALUE, TAKES_VALUE},
      .option = 1,
      .bind = bind_pick},
     .choose = choose_pick},
    {{.name = "min_by",
      .help = "The first argument of the row with the least second. Skips rows with a NULL.",
      .takes = {TAKES_VALUE, TAKES_VALUE},
      .option = -1,
      .bind = bind_pick},
     .choose = choose_pick},
    {{.name = "latest", .takes = {TAKES_VALUE, TAKES_BIGINT}, .option = 1, .sees_nulls = true},
     .choose = choose_pick},
    {{.name = "latest_not_null", .takes = {TAKES_VALUE, TAKES_BIGINT}, .option = 1},
     .choose = choose_pick},
    {.call.name = NULL},
};
