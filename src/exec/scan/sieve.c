#include "exec/scan/sieve.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/connector.h"
#include "exec/flow/hints.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/scan/seek.h"
#include "exec/scan/zone.h"
#include "exec/sort/order.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "expr/verdict.h"
#include "kernel/members.h"
#include "kernel/select.h"
#include "plan/plan.h"
#include "types/real_order.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A hint that keeps more than this share of rows is not worth its cost, and rests for a while. */
#define USELESS_SHARE 0.75
/* How much of what was measured on earlier morsels still counts after each new one. */
#define MEMORY_SHARE 0.5

enum {
    MERGED_DISTANCE_MAX = 64, /* Between the two sides of a range, in a list of filters. */
    REST_MORSELS = 16
};

typedef enum PassKind {
    PASS_BOUND,
    PASS_FILTER,
    PASS_KEYS,
} PassKind;

typedef struct Pass {
    PassKind kind;
    ColumnList columns;
    const Expr *filter;
    bool is_range;
    RangeTest range;
    const WordSet *keys;
    SoughtKeys sought;
} Pass;

struct Passes {
    Operator *op;
    const ColumnList *columns;
    size_t batch_rows;
    LIST(Pass) list;
};

typedef struct PassState {
    const Pass *pass;
    Evaluator *evaluator;
    bool is_pending; /* For this morsel. */
    unsigned resting_morsels;
    double tested_rows;
    double kept_rows;
    double time_ns;
} PassState;

struct Sieve {
    const Passes *passes;
    Arena *arena;
    ScanReader reader;
    PassState *states; /* In the order to run them. */
    PassState
        *bound; /* The pass of a Top-N, until it has been tried a second time on this morsel. */
    uint64_t known_bound;
    Vector *inputs;
    Buffer *mask;
    Buffer *rows;
    Column *flat;
    bool is_listed; /* Otherwise every row is wanted, and `rows` is not in use. */
    size_t row_count;
    size_t next_row;
};

static bool is_plain_range(const Pass *pass) {
    return pass->is_range && !pass->range.is_negated &&
           type_layout(pass->filter->operands[0]->type) <= LAYOUT_I64;
}

/* Makes the two sides of a BETWEEN one pass. */
MUST_CHECK static Status add_filter(Passes *passes, const Expr *filter) {
    Operator *op = passes->op;
    Pass pass = {.kind = PASS_FILTER, .filter = filter};
    expr_collect_columns(op->arena, filter, &pass.columns);
    pass.is_range = filter_as_range(filter, &pass.range);
    size_t count = is_plain_range(&pass) ? passes->list.count : 0;
    for (size_t index = count - LESSER(count, MERGED_DISTANCE_MAX); index < count; index++) {
        Pass *other = &passes->list.items[index];
        if (other->filter->kind != EXPR_COMPARE || !is_plain_range(other) ||
            other->columns.items[0] != pass.columns.items[0]) {
            continue;
        }
        RangeTest both = pass.range;
        both.low.integer = GREATER(both.low.integer, other->range.low.integer);
        both.high.integer = LESSER(both.high.integer, other->range.high.integer);
        if (both.low.integer <= both.high.integer) {
            const Expr *sides[] = {other->filter, filter};
            other->range = both;
            return expr_logic(op->query, EXPR_AND, sides, COUNT_OF(sides), &other->filter);
        }
    }
    LIST_PUSH(op->arena, &passes->list, pass);
    return OK;
}

static void add_hint(Passes *passes, Pass pass, ColumnId column) {
    LIST_PUSH(passes->op->arena, &pass.columns, column);
    LIST_PUSH(passes->op->arena, &passes->list, pass);
}

Status passes_create(Operator *op, const ColumnList *columns, Passes **out) {
    Passes *passes = ARENA_NEW(op->arena, Passes);
    passes->op = op;
    passes->columns = columns;
    passes->batch_rows = LESSER((size_t)op->query->settings->batch_rows, BATCH_ROWS);
    LIST_EACH (filter, &op->node->scan.filters) {
        TRY(add_filter(passes, *filter));
    }
    LIST_EACH (filter, &op->hints.filters) {
        const WordSet *set = filter->set;
        RangeTest range = {.low.integer = set->low, .high.integer = (Int128)set->low + set->span};
        Pass pass = {.kind = PASS_KEYS, .keys = set, .is_range = set->bits == NULL, .range = range};
        TRY(sought_keys_of(op, filter, &pass.sought));
        add_hint(passes, pass, filter->column);
    }
    if (op->hints.bound.prefix != NULL) {
        add_hint(passes, (Pass){.kind = PASS_BOUND}, op->hints.bound.key.column);
    }
    *out = passes;
    return OK;
}

Sieve *sieve_create(Arena *arena, const Passes *passes, ScanReader reader) {
    Budget *budget = passes->op->query->budget;
    Sieve *sieve = ARENA_NEW(arena, Sieve);
    *sieve = (Sieve){.passes = passes,
                     .arena = arena,
                     .reader = reader,
                     .states = ARENA_ARRAY(arena, PassState, passes->list.count),
                     .inputs = ARENA_ARRAY(arena, Vector, passes->columns->count),
                     .mask = scratch_buffer(arena, budget),
                     .rows = scratch_buffer(arena, budget),
                     .flat = scratch_columns(arena, budget, NULL, 1)};
    for (size_t index = 0; index < passes->list.count; index++) {
        sieve->states[index].pass = &passes->list.items[index];
    }
    return sieve;
}

static Bounds zone_bounds(const void *context, ColumnId column) {
    const Sieve *sieve = context;
    const ScanReader *reader = &sieve->reader;
    if (reader->connector->bounds == NULL) {
        return (Bounds){0};
    }
    return reader->connector->bounds(reader->cursor,
                                     column_position(sieve->passes->columns, column));
}

static OrderKey bound_key(const Sieve *sieve) {
    SortKey key = sieve->passes->op->hints.bound.key;
    return (OrderKey){.is_descending = key.is_descending, .nulls_first = key.nulls_first};
}

static uint64_t current_bound(const Sieve *sieve) {
    return atomic_load_explicit(sieve->passes->op->hints.bound.prefix, memory_order_relaxed);
}

static Verdict judge_bound(const Sieve *sieve, ColumnId column) {
    uint64_t bound = current_bound(sieve);
    Bounds zone = zone_bounds(sieve, column);
    OrderKey key = bound_key(sieve);
    if (bound == UINT64_MAX) {
        return VERDICT_ALWAYS;
    }
    if (!zone.has_range || (key.nulls_first && !zone.no_nulls)) {
        return VERDICT_MAYBE;
    }
    Layout layout = type_layout(operator_column(sieve->passes->op, column)->type);
    uint64_t best = order_prefix(key, layout, key.is_descending ? &zone.high : &zone.low);
    return best > bound ? VERDICT_NEVER : VERDICT_MAYBE;
}

static SoughtKeys keys_in_morsel(const Sieve *sieve, const Pass *pass) {
    return sought_keys_within(pass->sought, zone_bounds(sieve, pass->columns.items[0]));
}

static Verdict judge(const Sieve *sieve, const Pass *pass) {
    switch (pass->kind) {
    case PASS_FILTER:
        return expr_judge(pass->filter, &(ColumnFacts){.bounds = zone_bounds, .context = sieve});
    case PASS_KEYS:
        return pass->sought.values != NULL && keys_in_morsel(sieve, pass).count == 0
                   ? VERDICT_NEVER
                   : zone_judge_set(pass->keys, zone_bounds(sieve, pass->columns.items[0]));
    default:
        return judge_bound(sieve, pass->columns.items[0]);
    }
}

/* Returns whether any row may be wanted. */
static bool judge_morsel(Sieve *sieve) {
    for (size_t index = 0; index < sieve->passes->list.count; index++) {
        PassState *state = &sieve->states[index];
        Verdict verdict = judge(sieve, state->pass);
        if (verdict == VERDICT_NEVER) {
            return false;
        }
        state->is_pending = verdict == VERDICT_MAYBE && state->resting_morsels == 0;
        state->resting_morsels -= state->resting_morsels > 0;
    }
    return true;
}

static bool mask_is_empty(const uint64_t *mask, size_t word_count) {
    for (size_t word = 0; word < word_count; word++) {
        if (mask[word] != 0) {
            return false;
        }
    }
    return true;
}

MUST_CHECK static Status fill_mask(Buffer *mask, size_t row_count) {
    size_t word_count = mask_words(row_count);
    TRY(buffer_resize(mask, word_count * sizeof(uint64_t)));
    memset(mask->data, 0xff, mask->size);
    ((uint64_t *)mask->data)[word_count - 1] >>= (word_count * 64) - row_count;
    return OK;
}

/* Whether the pass comes down to a range on this morsel. */
static bool pass_as_range(const Sieve *sieve, const Pass *pass, RangeTest *out) {
    if (pass->kind != PASS_BOUND) {
        *out = pass->range;
        return pass->is_range;
    }
    ColumnId column = pass->columns.items[0];
    OrderKey key = bound_key(sieve);
    uint64_t bound = current_bound(sieve);
    int64_t last = (int64_t)((key.is_descending ? ~bound : bound) ^ SIGN_BIT);
    *out = (RangeTest){.low.integer = key.is_descending ? last : INT64_MIN,
                       .high.integer = key.is_descending ? INT64_MAX : last};
    return type_layout(operator_column(sieve->passes->op, column)->type) <= LAYOUT_I64 &&
           (!key.nulls_first || zone_bounds(sieve, column).no_nulls);
}

/* Whether it comes down to a few keys. */
static bool pass_as_keys(const Sieve *sieve, const Pass *pass, SoughtKeys *out) {
    if (pass->sought.values == NULL) {
        return false;
    }
    *out = keys_in_morsel(sieve, pass);
    return out->count * SEEK_COST_ROWS <= sieve->row_count;
}

/* Starts from the rows in `live`, or from all if that is NULL. */
MUST_CHECK static Status apply_ranges(Sieve *sieve, const uint64_t *live) {
    const ScanReader *reader = &sieve->reader;
    size_t word_count = mask_words(sieve->row_count);
    bool is_masked = live != NULL;
    if (is_masked) {
        sieve->mask->size = 0;
        TRY(buffer_append(sieve->mask, live, word_count * sizeof *live));
    }
    size_t pass_count = reader->connector->mask_range != NULL ? sieve->passes->list.count : 0;
    for (size_t index = 0; index < pass_count; index++) {
        PassState *state = &sieve->states[index];
        RangeTest range;
        SoughtKeys keys;
        bool seeks = state->is_pending && pass_as_keys(sieve, state->pass, &keys);
        if (!seeks && (!state->is_pending || !pass_as_range(sieve, state->pass, &range))) {
            continue;
        }
        if (!is_masked) {
            TRY(fill_mask(sieve->mask, sieve->row_count));
        }
        uint64_t *mask = (uint64_t *)sieve->mask->data;
        size_t column = column_position(sieve->passes->columns, state->pass->columns.items[0]);
        bool is_applied = false;
        TRY(seeks
                ? reader->connector->mask_keys(reader->cursor, column, keys.values, keys.count,
                                               mask, &is_applied)
                : reader->connector->mask_range(reader->cursor, column, &range, mask, &is_applied));
        state->is_pending = !is_applied;
        is_masked |= is_applied;
        if (mask_is_empty(mask, word_count)) {
            break;
        }
    }
    if (is_masked) {
        sieve->is_listed = true;
        sieve->row_count = select_kernels()->from_mask((const uint64_t *)sieve->mask->data,
                                                       word_count, (uint32_t *)sieve->rows->data);
    }
    return OK;
}

static size_t select_within_bound(Sieve *sieve, size_t row_count, uint32_t *kept) {
    uint64_t prefixes[BATCH_ROWS];
    order_prefixes(bound_key(sieve), &sieve->inputs[0], row_count, prefixes);
    return order_select_within(prefixes, row_count, current_bound(sieve), kept);
}

/* Lists the places in `rows` of those that pass. */
MUST_CHECK static Status test_rows(Sieve *sieve, PassState *state, RowSet rows, uint32_t *kept,
                                   size_t *count) {
    const Pass *pass = state->pass;
    const ScanReader *reader = &sieve->reader;
    for (size_t index = 0; index < pass->columns.count; index++) {
        size_t column = column_position(sieve->passes->columns, pass->columns.items[index]);
        TRY(reader->connector->read(reader->cursor, column, rows, &reader->scratch[column],
                                    &sieve->inputs[index]));
    }
    if (pass->kind == PASS_BOUND) {
        *count = select_within_bound(sieve, rows.count, kept);
        return OK;
    }
    if (pass->kind == PASS_KEYS) {
        Vector flat;
        TRY(vector_flatten(&sieve->inputs[0], rows.count, sieve->flat, &flat));
        *count = member_kernels()->select[flat.layout](flat.values, rows.count, pass->keys, kept);
        return OK;
    }
    if (state->evaluator == NULL) {
        TRY(scratch_evaluator(sieve->arena, sieve->passes->op->query, &pass->filter, 1,
                              &pass->columns, &state->evaluator));
    }
    Batch batch = {
        .columns = sieve->inputs, .column_count = pass->columns.count, .row_count = rows.count};
    return evaluator_select(state->evaluator, &batch, kept, count);
}

static RowSet rows_from(const Sieve *sieve, size_t first) {
    RowSet rows = {.count = LESSER(sieve->row_count - first, sieve->passes->batch_rows)};
    if (sieve->is_listed) {
        rows.list = (const uint32_t *)sieve->rows->data + first;
    } else {
        rows.first = first;
    }
    return rows;
}

/* Leaves, of the rows not yet handed out, those that pass. */
MUST_CHECK static Status apply_pass(Sieve *sieve, PassState *state) {
    uint32_t *survivors = (uint32_t *)sieve->rows->data;
    size_t survivor_count = 0;
    for (size_t first = sieve->next_row; first < sieve->row_count;) {
        TRY(query_check_cancelled(sieve->passes->op->query));
        RowSet rows = rows_from(sieve, first);
        Selection kept;
        size_t count = 0;
        TRY(test_rows(sieve, state, rows, kept, &count));
        for (size_t index = 0; index < count; index++) {
            survivors[survivor_count + index] =
                rows.list != NULL ? rows.list[kept[index]] : (uint32_t)first + kept[index];
        }
        survivor_count += count;
        first += rows.count;
    }
    sieve->is_listed |= survivor_count < sieve->row_count;
    sieve->row_count = survivor_count;
    sieve->next_row = 0;
    return OK;
}

MUST_CHECK static Status apply_measured(Sieve *sieve, PassState *state) {
    double tested_rows = (double)sieve->row_count;
    int64_t started_ns = clock_now_ns();
    TRY(apply_pass(sieve, state));
    state->time_ns = (state->time_ns * MEMORY_SHARE) + (double)(clock_now_ns() - started_ns);
    state->tested_rows = (state->tested_rows * MEMORY_SHARE) + tested_rows;
    state->kept_rows = (state->kept_rows * MEMORY_SHARE) + (double)sieve->row_count;
    if (state->pass->kind != PASS_FILTER && state->kept_rows > state->tested_rows * USELESS_SHARE) {
        state->resting_morsels = REST_MORSELS;
    }
    return OK;
}

/* The time that a pass takes for each row that it drops. Until that is known, a pass that may be
 * slow is taken to be, and any other to be free. */
static double pass_price(const PassState *state) {
    if (state->tested_rows == 0) {
        return state->pass->kind == PASS_FILTER && state->pass->filter->is_costly ? 1e3 : 0;
    }
    return state->time_ns / (state->tested_rows - state->kept_rows + 1);
}

static void order_passes(Sieve *sieve) {
    PassState *states = sieve->states;
    for (size_t index = 1; index < sieve->passes->list.count; index++) {
        PassState state = states[index];
        size_t place = index;
        for (; place > 0 && pass_price(&state) < pass_price(&states[place - 1]); place--) {
            states[place] = states[place - 1];
        }
        states[place] = state;
    }
}

Status sieve_start(Sieve *sieve, size_t row_count) {
    sieve->is_listed = false;
    sieve->next_row = 0;
    sieve->bound = NULL;
    sieve->row_count = judge_morsel(sieve) ? row_count : 0;
    const Connector *connector = sieve->reader.connector;
    const uint64_t *live =
        connector->live_rows != NULL ? connector->live_rows(sieve->reader.cursor) : NULL;
    if (sieve->row_count == 0 || (sieve->passes->list.count == 0 && live == NULL)) {
        return OK;
    }
    TRY(buffer_reserve(sieve->rows, (row_count + 64 + SELECTION_SLACK) * sizeof(uint32_t)));
    TRY(apply_ranges(sieve, live));
    order_passes(sieve);
    for (size_t index = 0; index < sieve->passes->list.count && sieve->row_count > 0; index++) {
        PassState *state = &sieve->states[index];
        if (state->pass->kind == PASS_BOUND) {
            sieve->bound = state;
            sieve->known_bound = current_bound(sieve);
        }
        if (state->is_pending) {
            TRY(apply_measured(sieve, state));
        }
    }
    return OK;
}

Status sieve_next(Sieve *sieve, RowSet *out) {
    /* Where one batch has lowered a Top-N's bound, it has likely done so by much. */
    if (sieve->bound != NULL && current_bound(sieve) != sieve->known_bound) {
        TRY(apply_pass(sieve, sieve->bound));
        sieve->bound = NULL;
    }
    if (hints_favour_last_rows(&sieve->passes->op->hints)) {
        size_t first = sieve->row_count - LESSER(sieve->row_count, sieve->passes->batch_rows);
        *out = rows_from(sieve, first);
        sieve->row_count = first;
    } else {
        *out = rows_from(sieve, sieve->next_row);
        sieve->next_row += out->count;
    }
    return OK;
}
