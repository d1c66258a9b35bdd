#include "engine/statement/listing.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/builtin.h"
#include "connector/connector.h"
#include "engine/statement/statement.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "sql/ast.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static void add_column(Listing *listing, const char *name, Type type) {
    LIST_PUSH(listing->statement->query->arena, &listing->columns,
              (ColumnDef){.name = name, .type = type, .is_nullable = true});
}

void listing_add_column(Listing *listing, const char *name) {
    add_column(listing, name, (Type){.id = TYPE_VARCHAR, .length = VARCHAR_BYTES_MAX});
}

Listing listing_create(Statement *statement, const char *heading) {
    Listing listing = {.statement = statement};
    while (*heading != '\0') {
        size_t length = strcspn(heading, ",");
        const char *name = arena_text(statement->query->arena, bytes_at(heading, length));
        if (*name == '#') {
            add_column(&listing, name + 1, type_of(TYPE_BIGINT));
        } else {
            listing_add_column(&listing, name);
        }
        heading += length + (heading[length] == ',');
    }
    return listing;
}

void listing_add(Listing *listing, const char *text) {
    Value cell = text != NULL ? (Value){.text = bytes_of(text)} : (Value){.is_null = true};
    LIST_PUSH(listing->statement->query->arena, &listing->cells, cell);
}

void listing_add_number(Listing *listing, uint64_t number) {
    LIST_PUSH(listing->statement->query->arena, &listing->cells, (Value){.integer = number});
}

void listing_end_row(Listing *listing) {
    while (listing->cells.count % listing->columns.count != 0) {
        listing_add(listing, NULL);
    }
}

Status listing_answer(const Listing *listing, const AstExpr *condition) {
    Statement *statement = listing->statement;
    size_t column_count = listing->columns.count;
    ASSERT(listing->cells.count % column_count == 0);
    const Relation *relation =
        relation_of_values(statement->query, "listing", listing->columns.items, column_count,
                           listing->cells.items, listing->cells.count / column_count);
    Plan *plan = NULL;
    TRY(plan_relation(statement->query, &statement->resolver, relation, condition, &plan));
    return statement_answer(statement, plan);
}
