/* Aggregates whose state is a few bits. */
#include "base/buffer.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/families.h"
#include "function/function.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* AND keeps the OR of the complements, so that its state too starts as zero. */
typedef enum Operation {
    OPERATION_OR,
    OPERATION_AND,
    OPERATION_XOR,
    OPERATION_ADD,
} Operation;

static void apply(Operation operation, Int128 *state, Int128 bits) {
    if (operation == OPERATION_ADD) {
        *state += bits;
    } else {
        *state = operation == OPERATION_XOR ? *state ^ bits : *state | bits;
    }
}

MUST_CHECK static Status bits_update(States states, const Vector *input) {
    Operation operation = (Operation)signature_option(states.signature);
    Int128 flip = operation == OPERATION_AND ? -1 : 0;
    for (size_t row = 0; row < states.count; row++) {
        Int128 bits = input->layout == LAYOUT_I128 ? ((const Int128 *)input->values)[row]
                                                   : ((const int64_t *)input->values)[row];
        apply(operation, state_at(states, row), bits ^ flip);
    }
    return OK;
}

MUST_CHECK static Status bits_combine(States states, StateRun sources) {
    for (size_t row = 0; row < states.count; row++) {
        apply((Operation)signature_option(states.signature), state_at(states, row),
              *(const Int128 *)state_in_run(sources, row));
    }
    return OK;
}

MUST_CHECK static Status bits_finish(StateRun states, const AggregateSignature *signature,
                                     Column *out) {
    Int128 flip = signature_option(signature) == OPERATION_AND ? -1 : 0;
    Int128 mask = signature->result.id == TYPE_BOOLEAN ? 1 : -1;
    for (size_t row = 0; row < states.count; row++) {
        Int128 bits = *(const Int128 *)state_in_run(states, row);
        TRY(column_set_value(out, row, &(Value){.integer = (bits ^ flip) & mask}));
    }
    return OK;
}

/* A bit for each condition that some row has met. */
MUST_CHECK static Status retention_update(States states, const Vector *input) {
    for (size_t index = 0; index < states.signature->argument_count; index++) {
        for (size_t row = 0; row < states.count; row++) {
            Int128 is_met = ((const int64_t *)input[index].values)[row] != 0;
            *(Int128 *)state_at(states, row) |= is_met << index;
        }
    }
    return OK;
}

MUST_CHECK static Status retention_finish(StateRun states, const AggregateSignature *signature,
                                          Column *out) {
    CLEANUP(packer_free) Packer packer = packer_create(signature->query->budget);
    for (size_t row = 0; row < states.count; row++) {
        Int128 met = *(const Int128 *)state_in_run(states, row);
        packer_clear(&packer);
        Run run = run_begin(&packer, LAYOUT_I8);
        for (size_t index = 0; index < signature->argument_count; index++) {
            run_add(&run, (Value){.integer = met & (met >> index) & 1});
        }
        run_end(&run);
        TRY(packer_status(&packer));
        TRY(column_set_value(out, row, &(Value){.text = buffer_bytes(&packer.bytes.buffer)}));
    }
    return OK;
}

static const Accumulator bits = {.state_bytes = sizeof(Int128),
                                 .update = bits_update,
                                 .combine = bits_combine,
                                 .finish = bits_finish};
static const Accumulator retention = {.state_bytes = sizeof(Int128),
                                      .update = retention_update,
                                      .combine = bits_combine,
                                      .finish = retention_finish};

const AggregateDef bit_aggregates[] = {
    {{.name = "group_bit_and",
      .help = "The bits that every value has.",
      .takes = {TAKES_INTEGER},
      .option = OPERATION_AND},
     .ignores_duplicates = true,
     .accumulator = &bits},
    {{.name = "group_bit_or", .help = "The bits that some value has.", .takes = {TAKES_INTEGER}},
     .ignores_duplicates = true,
     .accumulator = &bits},
    {{.name = "group_bit_xor",
      .help = "The bits that an odd number of values have.",
      .takes = {TAKES_INTEGER},
      .option = OPERATION_XOR},
     .accumulator = &bits},
    {{.name = "bool_and",
      .aliases = {"booland_agg"},
      .help = "Whether every value is true.",
      .takes = {TAKES_BOOLEAN},
      .option = OPERATION_AND},
     .ignores_duplicates = true,
     .accumulator = &bits},
    {{.name = "bool_or",
      .aliases = {"boolor_agg"},
      .help = "Whether some value is true.",
      .takes = {TAKES_BOOLEAN}},
     .ignores_duplicates = true,
     .accumulator = &bits},
    {{.name = "count_if",
      .help = "How many values are true.",
      .takes = {TAKES_BOOLEAN},
      .result = TYPE_BIGINT,
      .option = OPERATION_ADD},
     .combiner = "sum0",
     .never_null = true,
     .accumulator = &bits},
    {{.name = "retention",
      .help = "For each condition, whether some row met it and some row met the first.",
      .takes = {TAKES_BOOLEAN},
      .is_variadic = true,
      .result = TYPE_ARRAY},
     .accumulator = &retention},
    {.call.name = NULL},
};
