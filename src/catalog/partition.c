#include "catalog/partition.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "types/calendar.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    AUTOMATIC_NAME_BYTES_MAX = 50
};

PartitionScheme partition_scheme(const TableSchema *schema) {
    PartitionScheme scheme = {.partitioning = schema->partitioning};
    for (size_t position = 0; position < schema->column_count; position++) {
        const ColumnDef *column = &schema->columns[position];
        size_t rank = column->partition_rank;
        if (rank > 0 && rank <= PARTITION_COLUMNS_MAX) {
            scheme.column_count = GREATER(scheme.column_count, rank);
            scheme.positions[rank - 1] = position;
            scheme.types[rank - 1] = column->type;
            scheme.layouts[rank - 1] = type_layout(column->type);
        }
    }
    return scheme;
}

int partition_key_compare(const PartitionScheme *scheme, PartitionKey left, PartitionKey right) {
    size_t count = LESSER(left.finite_count, right.finite_count);
    for (size_t column = 0; column < count; column++) {
        const Value *left_value = &left.values[column];
        const Value *right_value = &right.values[column];
        int order = left_value->is_null || right_value->is_null
                        ? right_value->is_null - left_value->is_null
                        : value_compare(scheme->layouts[column], left_value, right_value);
        if (order != 0) {
            return order;
        }
    }
    return (left.finite_count < right.finite_count) - (left.finite_count > right.finite_count);
}

static void append_quoted(Text *out, Bytes text) {
    text_append(out, "\"");
    for (size_t index = 0; index < text.length; index++) {
        text_append(out, text.data[index] == '"' || text.data[index] == '\\' ? "\\" : "");
        text_append_bytes(out, bytes_at(text.data + index, 1));
    }
    text_append(out, "\"");
}

void partition_key_format(const PartitionScheme *scheme, PartitionKey key, Text *out) {
    for (size_t column = 0; column < scheme->column_count; column++) {
        char scratch[VALUE_TEXT_BYTES];
        text_append(out, column == 0 ? "(" : ", ");
        if (column >= key.finite_count) {
            text_append(out, "MAXVALUE");
        } else if (key.values[column].is_null) {
            text_append(out, "NULL");
        } else {
            append_quoted(out, format_value(scheme->types[column], &key.values[column], scratch));
        }
    }
    text_append(out, ")");
}

bool partition_same_keys(const PartitionScheme *scheme, const PartitionDef *left,
                         const PartitionDef *right) {
    if (left->key_count != right->key_count) {
        return false;
    }
    for (size_t index = 0; index < left->key_count; index++) {
        if (partition_key_compare(scheme, left->keys[index], right->keys[index]) != 0) {
            return false;
        }
    }
    return true;
}

static PartitionKey copy_key(const PartitionScheme *scheme, PartitionKey key, Arena *arena) {
    Value *values = ARENA_ARRAY(arena, Value, scheme->column_count);
    for (size_t column = 0; column < key.finite_count; column++) {
        values[column] = key.values[column];
        if (scheme->layouts[column] == LAYOUT_STRING && !values[column].is_null) {
            values[column].text.data = (const uint8_t *)arena_text(arena, values[column].text);
        }
    }
    return (PartitionKey){values, key.finite_count};
}

bool partition_same_definition(const PartitionScheme *scheme, const PartitionDef *left,
                               const PartitionDef *right) {
    return left == right ||
           (left->state == right->state && left->dropped_us == right->dropped_us &&
            strcmp(left->name, right->name) == 0 && partition_same_keys(scheme, left, right));
}

PartitionDef partition_copy(const PartitionScheme *scheme, const PartitionDef *original,
                            Arena *arena) {
    PartitionDef copy = *original;
    PartitionKey *keys = ARENA_ARRAY(arena, PartitionKey, original->key_count);
    for (size_t index = 0; index < original->key_count; index++) {
        keys[index] = copy_key(scheme, original->keys[index], arena);
    }
    copy.name = arena_text(arena, bytes_of(original->name));
    copy.keys = keys;
    return copy;
}

/* The length that ends each value keeps apart values whose escapes would read alike. */
static void append_name_part(Text *name, Type type, const Value *value) {
    if (value->is_null) {
        text_append(name, "X");
        return;
    }
    char scratch[VALUE_TEXT_BYTES];
    Bytes text = format_value(type, value, scratch);
    for (size_t index = 0; index < text.length && name->length <= AUTOMATIC_NAME_BYTES_MAX;
         index++) {
        text_printf(name, isalnum(text.data[index]) ? "%c" : "%02x", text.data[index]);
    }
    text_printf(name, "%zu", text.length);
}

MUST_CHECK static Status list_partition_for(const PartitionScheme *scheme, PartitionKey key,
                                            Arena *arena, PartitionDef *out) {
    Text name = {.arena = arena};
    text_append(&name, "p");
    for (size_t column = 0; column < scheme->column_count; column++) {
        append_name_part(&name, scheme->types[column], &key.values[column]);
    }
    if (name.length > AUTOMATIC_NAME_BYTES_MAX) {
        Text shown = {.arena = arena};
        partition_key_format(scheme, key, &shown);
        return fail(ER_PARTITION_WRONG_VALUES,
                    "The name of an automatic partition for %.200s would be over %d characters",
                    text_string(&shown), AUTOMATIC_NAME_BYTES_MAX);
    }
    PartitionDef borrowed = {.name = text_string(&name), .keys = &key, .key_count = 1};
    *out = partition_copy(scheme, &borrowed, arena);
    return OK;
}

Status partition_for_key(const PartitionScheme *scheme, PartitionKey key, Arena *arena,
                         PartitionDef *out) {
    if (scheme->partitioning.kind == PARTITION_BY_LIST) {
        return list_partition_for(scheme, key, arena, out);
    }
    if (key.values[0].is_null) {
        return fail(ER_NO_PARTITION_FOR_VALUE, "NULL has no automatic RANGE partition");
    }
    TimeUnit unit = scheme->partitioning.unit;
    int64_t step_us = scheme->types[0].id == TYPE_DATE ? US_PER_DAY : 1;
    int64_t start_us = time_unit_floor(unit, (int64_t)key.values[0].integer * step_us);
    int64_t end_us = GREATER(time_unit_add(unit, start_us, 1), start_us + step_us);
    start_us = GREATER(start_us, DATE_LOWEST * US_PER_DAY);
    Value ends[] = {{.integer = start_us / step_us}, {.integer = end_us / step_us}};
    PartitionKey keys[] = {{&ends[0], 1}, {&ends[1], end_us < (DATE_HIGHEST + 1) * US_PER_DAY}};
    CivilDate date = calendar_date(calendar_day_of(start_us));
    int second = (int)(calendar_time_of_day_us(start_us) / US_PER_SECOND);
    PartitionDef borrowed = {
        .name = arena_printf(arena, "p%04d%02d%02d%02d%02d%02d", date.year, date.month, date.day,
                             second / 3600, second / 60 % 60, second % 60),
        .keys = keys,
        .key_count = COUNT_OF(keys),
    };
    *out = partition_copy(scheme, &borrowed, arena);
    return OK;
}

/* Zero for the units that are counted in months. */
static int64_t unit_us(TimeUnit unit) {
    static const int64_t seconds[UNIT_YEAR + 1] = {
        [UNIT_SECOND] = 1,
        [UNIT_MINUTE] = 60,
        [UNIT_HOUR] = 3600,
        [UNIT_DAY] = SECONDS_PER_DAY,
        [UNIT_WEEK] = 7 * SECONDS_PER_DAY,
    };
    return seconds[unit] * US_PER_SECOND;
}

static int32_t unit_months(TimeUnit unit) {
    static const int32_t months[UNIT_YEAR + 1] = {
        [UNIT_MONTH] = 1, [UNIT_QUARTER] = 3, [UNIT_YEAR] = 12};
    ASSERT(months[unit] > 0);
    return months[unit];
}

static const char *const unit_names[] = {
    [UNIT_NONE] = "",       [UNIT_SECOND] = "second",   [UNIT_MINUTE] = "minute",
    [UNIT_HOUR] = "hour",   [UNIT_DAY] = "day",         [UNIT_WEEK] = "week",
    [UNIT_MONTH] = "month", [UNIT_QUARTER] = "quarter", [UNIT_YEAR] = "year",
};

TimeUnit time_unit_named(const char *name) {
    for (TimeUnit unit = UNIT_SECOND; unit <= UNIT_YEAR; unit++) {
        if (strcasecmp(unit_names[unit], name) == 0) {
            return unit;
        }
    }
    return UNIT_NONE;
}

const char *time_unit_name(TimeUnit unit) {
    return unit_names[unit];
}

int64_t time_unit_floor(TimeUnit unit, int64_t moment_us) {
    int32_t day = calendar_day_of(moment_us);
    if (unit == UNIT_WEEK) {
        return (day - calendar_weekday(day)) * US_PER_DAY;
    }
    if (unit_us(unit) > 0) {
        return floor_divide(moment_us, unit_us(unit)) * unit_us(unit);
    }
    CivilDate date = calendar_date(day);
    date.month -= (date.month - 1) % unit_months(unit);
    date.day = 1;
    return calendar_days(date) * US_PER_DAY;
}

int64_t time_unit_add(TimeUnit unit, int64_t moment_us, int64_t count) {
    if (unit_us(unit) > 0) {
        return moment_us + (count * unit_us(unit));
    }
    CivilDate date = calendar_date(calendar_day_of(moment_us));
    int64_t month = ((int64_t)date.year * 12) + date.month - 1 + (count * unit_months(unit));
    date.year = (int32_t)floor_divide(month, 12);
    date.month = (int32_t)(month - ((int64_t)date.year * 12)) + 1;
    date.day = LESSER(date.day, calendar_month_days(date.year, date.month));
    return (calendar_days(date) * US_PER_DAY) + calendar_time_of_day_us(moment_us);
}
