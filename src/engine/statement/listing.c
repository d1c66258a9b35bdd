#include "engine/statement/listing.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "engine/statement/statement.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "sql/ast.h"
#include "types/calendar.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static Type marked_type(char mark) {
    if (mark == '#') {
        return type_of(TYPE_BIGINT);
    }
    return mark == '@' ? type_datetime(0) : (Type){.id = TYPE_VARCHAR, .length = VARCHAR_BYTES_MAX};
}

Listing listing_create(Statement *statement, const char *heading) {
    Arena *arena = statement->query->arena;
    Listing listing = {.statement = statement};
    while (*heading != '\0') {
        Type type = marked_type(*heading);
        heading += !type_is_text(type);
        size_t length = strcspn(heading, ",");
        const char *name = arena_text(arena, bytes_at(heading, length));
        LIST_PUSH(arena, &listing.columns, {.name = name, .type = type, .is_nullable = true});
        heading += length + (heading[length] == ',');
    }
    return listing;
}

size_t listing_row_count(const Listing *listing) {
    ASSERT(listing->cells.count % listing->columns.count == 0);
    return listing->cells.count / listing->columns.count;
}

static Value text_value(const char *text) {
    return text != NULL ? (Value){.text = bytes_of(text)} : (Value){.is_null = true};
}

void listing_add(Listing *listing, const char *text) {
    LIST_PUSH(listing->statement->query->arena, &listing->cells, text_value(text));
}

void listing_begin_row(Listing *listing) {
    for (size_t column = 0; column < listing->columns.count; column++) {
        listing_add(listing, NULL);
    }
}

static size_t find_column(Listing *listing, const char *name, TypeId type) {
    size_t count = listing->columns.count;
    for (size_t step = 0; step < count; step++) {
        size_t column = (listing->next_column + step) % count;
        if (strcmp(listing->columns.items[column].name, name) == 0) {
            ASSERT(listing->columns.items[column].type.id == type);
            listing->next_column = column + 1;
            return column;
        }
    }
    UNREACHABLE();
}

static Value *last_cell(Listing *listing, const char *name, TypeId type) {
    size_t row_start = listing->cells.count - listing->columns.count;
    return &listing->cells.items[row_start + find_column(listing, name, type)];
}

void listing_set(Listing *listing, const char *column, const char *text) {
    *last_cell(listing, column, TYPE_VARCHAR) = text_value(text);
}

void listing_set_number(Listing *listing, const char *column, uint64_t number) {
    *last_cell(listing, column, TYPE_BIGINT) = (Value){.integer = number};
}

void listing_set_time(Listing *listing, const char *column, int64_t utc_us) {
    TimeZone zone;
    const char *zone_name = listing->statement->query->settings->time_zone;
    if (utc_us != 0 && time_zone_find(bytes_of(zone_name), &zone) == OK) {
        int64_t local_us = time_zone_to_local(zone, utc_us);
        *last_cell(listing, column, TYPE_DATETIME) =
            (Value){.integer = local_us - (local_us % US_PER_SECOND)};
    }
}

void listing_set_from(Listing *listing, size_t first_row, const char *column, const char *text) {
    size_t position = find_column(listing, column, TYPE_VARCHAR);
    for (size_t row = first_row; row < listing_row_count(listing); row++) {
        listing->cells.items[(row * listing->columns.count) + position] = text_value(text);
    }
}

const Relation *listing_relation(const Listing *listing) {
    return relation_of_values(listing->statement->query, "listing", listing->columns.items,
                              listing->columns.count, listing->cells.items,
                              listing_row_count(listing));
}

Status listing_answer(const Listing *listing, const AstExpr *condition) {
    Statement *statement = listing->statement;
    Plan *plan = NULL;
    TRY(plan_relation(statement->query, &statement->resolver, listing_relation(listing), condition,
                      &plan));
    return statement_answer(statement, plan);
}
