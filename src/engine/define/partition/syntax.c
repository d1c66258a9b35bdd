/* Partitions, from their syntax. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "engine/define/partition/editor.h"
#include "engine/define/partition/periods.h"
#include "sql/ast_definition.h"
#include "types/calendar.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    TIME_STEP_MAX = 100000
};

static Int128 lowest_value(Type type) {
    if (type_is_temporal(type)) {
        return type.id == TYPE_DATE ? DATE_LOWEST : DATE_LOWEST * US_PER_DAY;
    }
    return (Int128)(~(UInt128)0 << ((layout_bytes(type_layout(type)) * 8) - 1));
}

MUST_CHECK static Status read_value(const PartitionEditor *editor, const char *text, Type type,
                                    Value *out) {
    const Query *query = editor->query;
    if (!parse_value(bytes_of(text), type, true, query->settings->time_zone, out) ||
        (type_is_text(type) && out->text.length > type.length)) {
        return fail(ER_PARTITION_WRONG_VALUES, "Invalid partition value '%s' for a column of %s",
                    text, type_name(type, query->arena));
    }
    return OK;
}

/* The columns that a bound leaves out are MINVALUE. Doris spells that as the type's lowest value,
 * and puts NULL there too. */
MUST_CHECK static Status read_key(const PartitionEditor *editor, const AstTuple *tuple,
                                  PartitionKey *out) {
    const PartitionScheme *scheme = &editor->scheme;
    bool is_range = scheme->partitioning.kind == PARTITION_BY_RANGE;
    if (tuple->count > scheme->column_count || (!is_range && tuple->count < scheme->column_count)) {
        return fail(ER_PARTITION_WRONG_VALUES,
                    "A partition has %zu values where the table has %zu partition columns",
                    tuple->count, scheme->column_count);
    }
    Value *values = ARENA_ARRAY(editor->query->arena, Value, scheme->column_count);
    *out = (PartitionKey){.values = values, .finite_count = scheme->column_count};
    for (size_t column = 0; column < scheme->column_count; column++) {
        AstBound bound = column < tuple->count ? tuple->items[column] : (AstBound){0};
        Type type = scheme->types[column];
        if (bound.is_maximum) {
            out->finite_count = column;
            return is_range ? OK : fail(ER_PARTITION_WRONG_VALUES, "MAXVALUE cannot be listed");
        }
        if (bound.text != NULL) {
            TRY(read_value(editor, bound.text, type, &values[column]));
        }
        if (bound.text == NULL || (is_range && values[column].integer == lowest_value(type))) {
            values[column] = (Value){.is_null = true};
        }
    }
    return OK;
}

MUST_CHECK static Status read_keys(PartitionEditor *editor, const AstPartitionDef *ast,
                                   PartitionDef *partition) {
    bool is_open_below = ast->form == AST_PARTITION_LESS_THAN;
    /* This is how Doris shows the partition that takes the rest. */
    if (ast->form == AST_PARTITION_IN && ast->tuples.count == 1 &&
        ast->tuples.items[0].items[0].is_maximum) {
        return OK;
    }
    partition->key_count = ast->tuples.count + is_open_below;
    PartitionKey *keys = ARENA_ARRAY(editor->query->arena, PartitionKey, partition->key_count);
    partition->keys = keys;
    for (size_t index = 0; index < ast->tuples.count; index++) {
        TRY(read_key(editor, &ast->tuples.items[index], &keys[index + is_open_below]));
    }
    if (is_open_below) {
        keys[0] = partitions_end_below(editor, partition->state, keys[1]);
    }
    if (ast->form != AST_PARTITION_IN &&
        partition_key_compare(&editor->scheme, keys[0], keys[1]) >= 0) {
        return fail(ER_RANGE_NOT_INCREASING,
                    "The range of partition '%s' is empty: it must end above its start", ast->name);
    }
    return OK;
}

MUST_CHECK static Status add_numbers(PartitionEditor *editor, Int128 first, Int128 end,
                                     uint64_t step, PartitionState state) {
    Arena *arena = editor->query->arena;
    for (Int128 lower = first, upper = 0; lower < end; lower = upper) {
        upper = (UInt128)end - (UInt128)lower > step ? lower + step : end;
        char digits[2][VALUE_TEXT_BYTES + 1];
        *format_decimal(lower, 0, digits[0]) = '\0';
        *format_decimal(upper, 0, digits[1]) = '\0';
        const char *name = arena_printf(arena, "p_%s_%s", digits[0], digits[1]);
        PartitionDef partition = partition_of_range(arena, name, lower, upper);
        partition.state = state;
        TRY(partitions_add_new(editor, partition));
    }
    return OK;
}

/* After the first partition, weeks, months and years start where the calendar's do. */
MUST_CHECK static Status add_periods(PartitionEditor *editor, Int128 first, Int128 end,
                                     const AstPartitionDef *ast, PartitionState state) {
    Arena *arena = editor->query->arena;
    Type type = editor->scheme.types[0];
    TimeUnit unit = ast->unit != NULL ? time_unit_named(ast->unit) : UNIT_DAY;
    if (unit < (type.id == TYPE_DATE ? UNIT_DAY : UNIT_SECOND) || ast->step > TIME_STEP_MAX) {
        return fail(ER_PARTITION_WRONG_VALUES, "A %s cannot be cut by INTERVAL %" PRIu64 " %s",
                    type_name(type, arena), ast->step, ast->unit != NULL ? ast->unit : "day");
    }
    int64_t scale = type.id == TYPE_DATE ? US_PER_DAY : 1;
    int64_t end_us = (int64_t)end * scale;
    for (int64_t lower_us = (int64_t)first * scale, upper_us = 0; lower_us < end_us;
         lower_us = upper_us) {
        int64_t base_us = unit > UNIT_DAY ? time_unit_floor(unit, lower_us) : lower_us;
        upper_us = time_unit_add(unit, base_us, (int64_t)ast->step);
        upper_us = LESSER(upper_us, end_us);
        const char *name = arena_printf(arena, "p_%s", period_label(arena, unit, lower_us));
        PartitionDef partition =
            partition_of_range(arena, name, lower_us / scale, upper_us / scale);
        partition.state = state;
        TRY(partitions_add_new(editor, partition));
    }
    return OK;
}

MUST_CHECK static Status add_series(PartitionEditor *editor, const AstPartitionDef *ast,
                                    PartitionState state) {
    Type type = editor->scheme.types[0];
    Value ends[2];
    for (size_t index = 0; index < COUNT_OF(ends); index++) {
        const AstTuple *tuple = &ast->tuples.items[index];
        if (editor->scheme.column_count != 1 || tuple->count != 1 || tuple->items[0].text == NULL) {
            return fail(ER_PARTITION_WRONG_VALUES,
                        "FROM and TO take one value each, and a table with one partition column");
        }
        TRY(read_value(editor, tuple->items[0].text, type, &ends[index]));
    }
    if (ast->step == 0 || ends[0].integer >= ends[1].integer) {
        return fail(ER_RANGE_NOT_INCREASING, "TO must be above FROM, and INTERVAL above zero");
    }
    if (type_is_temporal(type)) {
        return add_periods(editor, ends[0].integer, ends[1].integer, ast, state);
    }
    if (ast->unit != NULL) {
        return fail(ER_PARTITION_WRONG_VALUES, "The INTERVAL of an integer column has no unit");
    }
    return add_numbers(editor, ends[0].integer, ends[1].integer, ast->step, state);
}

Status partitions_add_defined(PartitionEditor *editor, const AstPartitionDef *ast,
                              PartitionState state) {
    bool is_list = editor->scheme.partitioning.kind == PARTITION_BY_LIST;
    if (is_list != (ast->form == AST_PARTITION_IN)) {
        return fail(ER_PARTITION_WRONG_VALUES, "A partition of a %s",
                    is_list ? "LIST table takes VALUES IN"
                            : "RANGE table takes VALUES LESS THAN or VALUES [(start), (end))");
    }
    if (ast->form == AST_PARTITION_SERIES) {
        return add_series(editor, ast, state);
    }
    if (ast->if_not_exists && partitions_find(editor, ast->name) != NULL) {
        return OK;
    }
    PartitionDef partition = {.name = ast->name, .state = state};
    TRY(read_keys(editor, ast, &partition));
    return partitions_add_new(editor, partition);
}
