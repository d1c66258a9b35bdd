#include "engine/define/partition/dynamic.h"

#include "base/arena.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "engine/define/partition/editor.h"
#include "engine/define/partition/periods.h"
#include "table/store.h"
#include "types/calendar.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* How far a rule may look either way. Beyond that it finds nothing. */
    REACH_YEARS = 1900
};

typedef struct Calendar {
    const DynamicRule *rule;
    Type type;
    int64_t present_us; /* Where the present unit starts. */
    int64_t reach;      /* In units. */
} Calendar;

static Calendar calendar_at(const DynamicRule *rule, Type type, int64_t local_us) {
    static const int64_t units_in_a_year[] = {[UNIT_HOUR] = 365 * 24,
                                              [UNIT_DAY] = 365,
                                              [UNIT_WEEK] = 52,
                                              [UNIT_MONTH] = 12,
                                              [UNIT_YEAR] = 1};
    int64_t shift_us = (rule->start_day - 1) * US_PER_DAY;
    return (Calendar){.rule = rule,
                      .type = type,
                      .present_us = time_unit_floor(rule->unit, local_us - shift_us) + shift_us,
                      .reach = units_in_a_year[rule->unit] * REACH_YEARS};
}

static int64_t unit_start_us(const Calendar *calendar, int64_t offset) {
    return time_unit_add(calendar->rule->unit, calendar->present_us, offset);
}

/* Orders an end of a range of one column, and a value. */
static int compare_end(PartitionKey end, Int128 value) {
    if (end.finite_count == 0 || end.values[0].is_null) {
        return end.finite_count == 0 ? 1 : -1;
    }
    return (end.values[0].integer > value) - (end.values[0].integer < value);
}

static bool is_reserved(const Calendar *calendar, const PartitionDef *partition) {
    LIST_EACH (period, &calendar->rule->reserved) {
        if (compare_end(partition->keys[0], period_value(calendar->type, period->last_us)) <= 0 &&
            compare_end(partition->keys[1], period_value(calendar->type, period->first_us)) > 0) {
            return true;
        }
    }
    return false;
}

static void drop_expired(PartitionEditor *editor, const Calendar *calendar) {
    if (calendar->rule->first_kept < -calendar->reach) {
        return;
    }
    Int128 border =
        period_value(calendar->type, unit_start_us(calendar, calendar->rule->first_kept));
    LIST_EACH (partition, editor->partitions) {
        if (partition->state == PARTITION_LIVE && compare_end(partition->keys[1], border) <= 0 &&
            !is_reserved(calendar, partition)) {
            partitions_drop(editor, partition, false);
        }
    }
}

/* A unit is passed over if some partition has part of it, or its name. */
MUST_CHECK static Status add_missing(PartitionEditor *editor, const Calendar *calendar) {
    const DynamicRule *rule = calendar->rule;
    Arena *arena = editor->query->arena;
    PartitionPointers present = partitions_live_ranges(editor);
    PartitionDefList missing = {0};
    size_t next = 0;
    for (int64_t offset = GREATER(rule->first_made, -calendar->reach);
         offset <= LESSER(rule->last_made, calendar->reach); offset++) {
        int64_t start_us = unit_start_us(calendar, offset);
        Int128 lower = period_value(calendar->type, start_us);
        Int128 upper = period_value(calendar->type, unit_start_us(calendar, offset + 1));
        while (next < present.count && compare_end(present.items[next]->keys[1], lower) <= 0) {
            next++;
        }
        if (next == present.count || compare_end(present.items[next]->keys[0], upper) >= 0) {
            const char *label = period_label(arena, rule->unit, start_us);
            const char *name = arena_printf(arena, "%s%s", rule->prefix, label);
            LIST_PUSH(arena, &missing, partition_of_range(arena, name, lower, upper));
        }
    }
    LIST_EACH (partition, &missing) {
        if (partitions_find(editor, partition->name) == NULL) {
            TRY(partitions_add_new(editor, *partition));
        }
    }
    return OK;
}

static void keep_newest(PartitionEditor *editor, size_t kept_count, int64_t local_us) {
    PartitionPointers ranges = partitions_live_ranges(editor);
    Int128 now = period_value(editor->scheme.types[0], local_us);
    size_t past_count = 0;
    while (past_count < ranges.count && compare_end(ranges.items[past_count]->keys[1], now) <= 0) {
        past_count++;
    }
    for (size_t index = 0; index + kept_count < past_count; index++) {
        partitions_drop(editor, partitions_find(editor, ranges.items[index]->name), false);
    }
}

Status dynamic_partitions_update(Query *query, TableDraft *draft) {
    DynamicRule rule;
    TRY(dynamic_rule_read(query, &draft->schema, &rule));
    PartitionEditor editor = partitions_edit(query, draft);
    int64_t local_us = time_zone_to_local(rule.zone, query->started_wall_us);
    if (rule.is_enabled) {
        Calendar calendar = calendar_at(&rule, editor.scheme.types[0], local_us);
        drop_expired(&editor, &calendar);
        TRY(add_missing(&editor, &calendar));
    } else if (rule.retention_count > 0) {
        keep_newest(&editor, (size_t)rule.retention_count, local_us);
    }
    partitions_finish(&editor);
    return OK;
}
