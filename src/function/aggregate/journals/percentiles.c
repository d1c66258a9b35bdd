/* Exact percentiles. The journal is the values, as integers in the same order. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/families.h"
#include "function/aggregate/journal.h"
#include "function/function.h"
#include "function/sketch/quantile.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/real_order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static void write_ordered(const Value *arguments, Output *out) {
    output_u64le(out, real_to_ordered(arguments[0].real));
}

/* Moves the words below `limit` to the front, with no branch to guess, and counts them. */
static size_t gather_below(uint64_t *words, size_t count, uint64_t limit) {
    size_t below = 0;
    for (size_t index = 0; index < count; index++) {
        uint64_t word = words[index];
        words[index] = words[below];
        words[below] = word;
        below += word < limit;
    }
    return below;
}

/* Hoare's selection: afterwards none before `rank` is greater, and none after it is less. */
static void select_rank(uint64_t *words, size_t count, size_t rank) {
    while (count > 1) {
        uint64_t pivot = words[hash_u64(count) % count];
        size_t below = gather_below(words, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        /* The ordered form of a DOUBLE is never all ones. */
        below += gather_below(words + below, count - below, pivot + 1);
        if (rank < below) {
            return;
        }
        words += below;
        count -= below;
        rank -= below;
    }
}

MUST_CHECK static Status copy_values(const Group *group) {
    group->workspace->scratch.size = 0;
    return buffer_append(&group->workspace->scratch, group->records.data, group->records.length);
}

MUST_CHECK static Status interpolate(const Group *group, double share, Value *out) {
    TRY(quantile_check_share(group->signature->name, share));
    TRY(query_check_cancelled(group->signature->query));
    uint64_t *words = (uint64_t *)group->workspace->scratch.data;
    size_t count = group->records.length / sizeof *words;
    double position = share * (double)(count - 1);
    size_t rank = (size_t)position;
    select_rank(words, count, rank);
    *out = (Value){.real = real_from_ordered(words[rank])};
    uint64_t next = UINT64_MAX;
    for (size_t index = rank + 1; index < count; index++) {
        next = LESSER(next, words[index]);
    }
    if (position > (double)rank && next != words[rank]) {
        out->real += (real_from_ordered(next) - out->real) * (position - (double)rank);
    }
    return OK;
}

MUST_CHECK static Status finish_percentile(Group *group, Value *out) {
    TRY(copy_values(group));
    return interpolate(group, group->values[1].is_null ? 0.5 : group->values[1].real, out);
}

MUST_CHECK static Status finish_percentiles(Group *group, Value *out) {
    (void)out;
    TRY(copy_values(group));
    Items shares = nested_items(group->signature->arguments[1], group->values[1].text, 0);
    Run run = run_begin(&group->workspace->packer, LAYOUT_F64);
    for (size_t index = 0; index < shares.count; index++) {
        Value value = items_value(&shares, index);
        TRY(value.is_null ? OK : interpolate(group, value.real, &value));
        run_add(&run, value);
    }
    run_end(&run);
    return OK;
}

static Status bind_percentiles(Query *query, const GivenArgument *given, BoundFunction *function) {
    (void)query;
    (void)given;
    function->arguments[1] = function->result;
    return OK;
}

static const Journal one = {
    .settings = SETTING(1), .write = write_ordered, .finish = finish_percentile};
static const Journal several = {
    .settings = SETTING(1), .write = write_ordered, .finish = finish_percentiles};

const AggregateDef percentile_aggregates[] = {
    {{.name = "percentile",
      .aliases = {"percentile_cont"},
      .help = "The exact value at a quantile from 0 to 1, interpolated.",
      .takes = {TAKES_DOUBLE, TAKES_DOUBLE}},
     .journal = &one},
    {{.name = "median", .help = "The `percentile` at 0.5.", .takes = {TAKES_DOUBLE}},
     .journal = &one},
    {{.name = "percentile_array",
      .help = "The `percentile` at each of several quantiles.",
      .takes = {TAKES_DOUBLE, TAKES_ARRAY},
      .result = TYPE_ARRAY,
      .bind = bind_percentiles},
     .never_null = true,
     .journal = &several},
    {.call.name = NULL},
};
