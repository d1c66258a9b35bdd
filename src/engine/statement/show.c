#include "engine/statement/show.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct ShowDef {
    const char *heading;
    const char *full_heading; /* For SHOW FULL, if that differs. */
    Show *fill;               /* Or NULL. */
    const char *row[8];       /* For an answer that never changes. */
    bool ignores_case;        /* In LIKE, which tests the first column. */
} ShowDef;

/* clang-format off */
static const ShowDef shows[] = {
    [SHOW_DATABASES] = {.heading = "Database", .fill = show_databases},
    [SHOW_TABLES] = {.heading = "", .fill = show_tables},
    [SHOW_TABLE_STATUS] = {
        .heading = "Name,Engine,#Version,Row_format,#Rows,#Avg_row_length,#Data_length,"
                   "#Max_data_length,#Index_length,#Data_free,#Auto_increment,Create_time,"
                   "Update_time,Check_time,Collation,#Checksum,Create_options,Comment",
        .fill = show_table_status},
    [SHOW_COLUMNS] = {
        .heading = "Field,Type,Null,Key,Default,Extra",
        .full_heading = "Field,Type,Collation,Null,Key,Default,Extra,Privileges,Comment",
        .fill = show_columns, .ignores_case = true},
    [SHOW_INDEXES] = {
        .heading = "Table,Non_unique,Key_name,Seq_in_index,Column_name,Collation,Cardinality,"
                   "Sub_part,Packed,Null,Index_type,Comment,Properties"},
    [SHOW_CREATE_TABLE] = {.heading = "Table,Create Table", .fill = show_create_table},
    [SHOW_CREATE_DATABASE] = {.heading = "Database,Create Database", .fill = show_create_database},
    [SHOW_VARIABLES] = {.heading = "Variable_name,Value,Default_Value,Changed",
                        .fill = show_variables, .ignores_case = true},
    [SHOW_STATUS] = {.heading = "Variable_name,Value", .fill = show_status, .ignores_case = true},
    [SHOW_PROCESSLIST] = {.heading = "#Id,User,Host,Db,Command,#Time,State,Info",
                          .fill = show_processlist},
    [SHOW_WARNINGS] = {.heading = "Level,#Code,Message"},
    [SHOW_DATA] = {.heading = "TableName,Size,#RowCount,#Bytes", .fill = show_data},
    [SHOW_CATALOGS] = {.heading = "CatalogId,CatalogName,Type,IsCurrent",
                       .row = {"0", "internal", "internal", "Yes"}},
    [SHOW_ENGINES] = {.heading = "Engine,Support,Comment,Transactions,XA,Savepoints",
                      .row = {"OLAP", "DEFAULT", "Columnar storage", "NO", "NO", "NO"}},
    [SHOW_COLLATION] = {.heading = "Collation,Charset,Id,Default,Compiled,Sortlen",
                        .row = {"utf8mb4_0900_bin", "utf8mb4", "309", "Yes", "Yes", "1"}},
    [SHOW_CHARSET] = {.heading = "Charset,Description,Default collation,Maxlen",
                      .row = {"utf8mb4", "UTF-8 Unicode", "utf8mb4_0900_bin", "4"}},
};
/* clang-format on */

static const AstExpr *call(Arena *arena, const char *name, const AstExpr *first,
                           const AstExpr *second) {
    AstExpr *expr = ARENA_NEW(arena, AstExpr);
    *expr = (AstExpr){.kind = AST_CALL, .name = name};
    LIST_PUSH(arena, &expr->operands, first);
    if (second != NULL) {
        LIST_PUSH(arena, &expr->operands, second);
    }
    return expr;
}

static const AstExpr *like_condition(Arena *arena, const char *column, const char *pattern,
                                     bool ignores_case) {
    AstExpr *sides = ARENA_ARRAY(arena, AstExpr, 2);
    sides[0] = (AstExpr){.kind = AST_COLUMN, .name = column};
    sides[1] = (AstExpr){.kind = AST_STRING, .string = bytes_of(pattern)};
    if (!ignores_case) {
        return call(arena, "like", &sides[0], &sides[1]);
    }
    return call(arena, "like", call(arena, "lower", &sides[0], NULL),
                call(arena, "lower", &sides[1], NULL));
}

Status run_show(Statement *statement) {
    const AstShow *show = &statement->ast->show;
    const ShowDef *definition = &shows[show->kind];
    if (show->table != NULL) {
        PinnedTable table;
        TRY(statement_pin(statement, (AstTableName){show->database, show->table}, &table));
    }
    bool is_longer = show->is_full && definition->full_heading != NULL;
    Listing listing =
        listing_create(statement, is_longer ? definition->full_heading : definition->heading);
    for (const char *const *cell = definition->row; *cell != NULL; cell++) {
        listing_add(&listing, *cell);
    }
    if (definition->fill != NULL) {
        TRY(definition->fill(show, &listing));
    }
    const AstExpr *condition = show->where;
    if (show->like != NULL) {
        condition = like_condition(statement->query->arena, listing.columns.items[0].name,
                                   show->like, definition->ignores_case);
    }
    return listing_answer(&listing, condition);
}
