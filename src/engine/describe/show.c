/* Each SHOW is a query that picks and renames columns of a system table. */
#include "engine/describe/show.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/database_name.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "engine/catalogs/statements.h"
#include "engine/catalogs/tables.h"
#include "engine/describe/rows/rows.h"
#include "engine/describe/system_table.h"
#include "engine/describe/walk.h"
#include "engine/statement/statement.h"
#include "engine/views/statements.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "sql/ast.h"
#include "sql/ast_show.h"
#include "sql/ast_statement.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct ShowDef {
    const SystemTable *table;
    const char *empty_heading; /* In place of `table`, for what Dory never has. */
    /* Columns, as `Shown=SOURCE` or only the name, with commas between; NULL for all of them. A
     * name that ends in `*` ends in that of the database. */
    const char *picks;
    const SystemTable *full_table; /* These two are for SHOW FULL, if that differs. */
    const char *full_picks;
    bool is_for_all_databases;
    size_t like_position; /* Of the column that LIKE tests. */
    bool ignores_case;    /* In LIKE. */
} ShowDef;

/* clang-format off */
static const ShowDef shows[] = {
    [SHOW_DATABASES] = {.table = &schemata_rows, .picks = "Database=SCHEMA_NAME",
                        .is_for_all_databases = true},
    [SHOW_CREATE_DATABASE] = {.table = &database_definition_rows},
    [SHOW_TABLES] = {.table = &table_name_rows, .picks = "Tables_in_*=TABLE_NAME", .full_table = &tables_rows,
                     .full_picks = "Tables_in_*=TABLE_NAME,Table_type=TABLE_TYPE"},
    [SHOW_VIEWS] = {.table = &views_rows, .picks = "Tables_in_*=TABLE_NAME"},
    [SHOW_TABLE_STATUS] = {.table = &tables_rows,
        .picks = "Name=TABLE_NAME,Engine,Version,Row_format,Rows=TABLE_ROWS,Avg_row_length,"
                 "Data_length,Max_data_length,Index_length,Data_free,Auto_increment,Create_time,"
                 "Update_time,Check_time,Collation=TABLE_COLLATION,Checksum,Create_options,"
                 "Comment=TABLE_COMMENT"},
    [SHOW_TABLE_STATS] = {.table = &tables_rows,
                          .picks = "row_count=TABLE_ROWS,updated_time=UPDATE_TIME"},
    [SHOW_CREATE_TABLE] = {.table = &table_definition_rows, .picks = "Table=Name,Create Table=Definition"},
    [SHOW_CREATE_VIEW] = {.table = &table_definition_rows,
        .picks = "View=Name,Create View=Definition,character_set_client,collation_connection"},
    [SHOW_CREATE_MATERIALIZED] = {.table = &view_definition_rows,
        .picks = "Materialized View=ViewName,Create Materialized View=CreateStmt",
        .full_picks = "TableName,ViewName,CreateStmt"},
    [SHOW_VIEW_BUILDS] = {.table = &view_build_rows},
    [SHOW_DATA] = {.table = &data_rows},
    [SHOW_COLUMNS] = {.table = &field_rows, .picks = "Field,Type,Null,Key,Default,Extra",
        .full_picks = "Field,Type,Collation,Null,Key,Default,Extra,Privileges,Comment",
        .ignores_case = true},
    [SHOW_DESCRIPTION] = {.table = &field_rows, .picks = "Field,Type,Null,Key,Default,Extra",
        .full_picks = "IndexName,IndexKeysType,Field,Type,InternalType=Type,Null,Key,Default,Extra,"
                      "Visible,DefineExpr,WhereClause"},
    [SHOW_COLUMN_STATS] = {.table = &column_statistics_rows},
    [SHOW_INDEXES] = {.table = &statistics_rows,
        .picks = "Table=TABLE_NAME,Non_unique,Key_name=INDEX_NAME,Seq_in_index,Column_name,"
                 "Collation,Cardinality,Sub_part,Packed,Null=NULLABLE,Index_type,Comment,"
                 "Properties"},
    [SHOW_PARTITIONS] = {.table = &partition_detail_rows},
    [SHOW_TEMPORARY_PARTITIONS] = {.table = &partition_detail_rows},
    [SHOW_DYNAMIC_TABLES] = {.table = &dynamic_table_rows},
    [SHOW_SCHEMA_CHANGES] = {.table = &schema_change_rows},
    [SHOW_INDEX_BUILDS] = {
        .empty_heading = "#JobId,TableName,PartitionName,AlterInvertedIndexes,@CreateTime,"
                         "@FinishTime,#TransactionId,State,Msg,Progress"},
    [SHOW_ROUTINE_LOADS] = {.table = &routine_load_rows, .like_position = 1},
    [SHOW_ROUTINE_LOAD_TASKS] = {.table = &routine_load_task_rows},
    [SHOW_CREATE_ROUTINE_LOAD] = {.table = &routine_load_definition_rows},
    [SHOW_RECYCLE_BIN] = {.table = &recycle_bin_rows},
    [SHOW_TRANSACTIONS] = {.table = &transaction_rows},
    [SHOW_STREAM_LOADS] = {.table = &stream_load_rows},
    [SHOW_VARIABLES] = {.table = &session_variables_rows,
        .picks = "Variable_name,Value=VARIABLE_VALUE,Default_Value,Changed", .ignores_case = true},
    [SHOW_STATUS] = {.table = &status_rows, .ignores_case = true},
    [SHOW_PROCESSLIST] = {.table = &processlist_rows, .picks = "Id,User,Host,Db,Command,Time,State,Info"},
    [SHOW_WARNINGS] = {.table = &warning_rows},
    [SHOW_ERRORS] = {.table = &warning_rows},
    [SHOW_CATALOGS] = {.table = &catalogs_rows, .like_position = 1},
    [SHOW_CREATE_CATALOG] = {.table = &catalog_definition_rows},
    [SHOW_CATALOG_PROPERTIES] = {.table = &catalog_property_rows},
    [SHOW_FRONTENDS] = {.table = &frontend_rows},
    [SHOW_BACKENDS] = {.table = &backend_rows},
    [SHOW_ENGINES] = {.table = &engines_rows},
    [SHOW_COLLATION] = {.table = &collations_rows,
        .picks = "Collation=COLLATION_NAME,Charset=CHARACTER_SET_NAME,Id,Default=IS_DEFAULT,"
                 "Compiled=IS_COMPILED,Sortlen"},
    [SHOW_CHARSET] = {.table = &character_sets_rows,
        .picks = "Charset=CHARACTER_SET_NAME,Description,Default collation=DEFAULT_COLLATE_NAME,"
                 "Maxlen"},
    [SHOW_BUILTIN_FUNCTIONS] = {.table = &builtin_function_rows, .picks = "Function Name",
        .full_picks = "Function Name,Function Type", .ignores_case = true},
    [SHOW_FUNCTIONS] = {.empty_heading = "Function Name"},
    [SHOW_ROUTINES] = {
        .empty_heading = "Db,Name,Type,Definer,@Modified,@Created,Security_type,Comment,"
                         "character_set_client,collation_connection,Database Collation"},
    [SHOW_TRIGGERS] = {
        .empty_heading = "Trigger,Event,Table,Statement,Timing,@Created,sql_mode,Definer,"
                         "character_set_client,collation_connection,Database Collation"},
    [SHOW_EVENTS] = {
        .empty_heading = "Db,Name,Definer,Time zone,Type,@Execute at,Interval value,Interval field,"
                         "@Starts,@Ends,Status,#Originator,character_set_client,"
                         "collation_connection,Database Collation"},
    [SHOW_PLUGINS] = {.empty_heading = "Name,Status,Type,Library,License"},
};
/* clang-format on */

static AstExpr *node(Arena *arena, AstExprKind kind, const char *name) {
    AstExpr *expr = ARENA_NEW(arena, AstExpr);
    *expr = (AstExpr){.kind = kind, .name = name};
    return expr;
}

static const AstExpr *lowered(Arena *arena, const AstExpr *operand) {
    AstExpr *call = node(arena, AST_CALL, "lower");
    LIST_PUSH(arena, &call->operands, operand);
    return call;
}

static const AstExpr *like_condition(Arena *arena, const char *column, const char *pattern,
                                     bool ignores_case) {
    AstExpr *sides[] = {node(arena, AST_COLUMN, column), node(arena, AST_STRING, NULL)};
    sides[1]->string = bytes_of(pattern);
    AstExpr *call = node(arena, AST_CALL, "like");
    for (size_t index = 0; index < COUNT_OF(sides); index++) {
        LIST_PUSH(arena, &call->operands,
                  ignores_case ? lowered(arena, sides[index]) : sides[index]);
    }
    return call;
}

/* A heading serves as picks, once the marks of its types are passed over. */
static void add_picks(Arena *arena, const char *picks, const char *database, AstSelect *select) {
    while (*picks != '\0') {
        picks += strspn(picks, "#@");
        char *shown = arena_text(arena, bytes_at(picks, strcspn(picks, ",")));
        picks += strlen(shown) + (picks[strlen(shown)] == ',');
        const char *equals = strchr(shown, '=');
        const char *source = equals != NULL ? equals + 1 : shown;
        size_t length = strcspn(shown, "*=");
        const char *alias = arena_printf(arena, "%.*s%s", (int)length, shown,
                                         shown[length] == '*' ? database_own_name(database) : "");
        LIST_PUSH(arena, &select->items, {.expr = node(arena, AST_COLUMN, source), .alias = alias});
    }
}

static const SystemTable *shown_table(Arena *arena, const AstShow *show) {
    const ShowDef *definition = &shows[show->kind];
    if (show->kind == SHOW_PARTITIONS && database_is_external(show->database)) {
        return &external_partition_rows;
    }
    if (definition->table == NULL) {
        SystemTable empty = {.heading = definition->empty_heading};
        return arena_copy(arena, &empty, sizeof empty);
    }
    return show->is_full && definition->full_table != NULL ? definition->full_table
                                                           : definition->table;
}

/* What was asked, with the session's database if it needs one and names none. */
MUST_CHECK static Status whole_request(const Statement *statement, const AstShow **out) {
    Arena *arena = statement->query->arena;
    AstShow *show = arena_copy(arena, &statement->ast->show, sizeof *show);
    *out = show;
    show->catalog = show->catalog != NULL ? show->catalog : statement->query->catalog;
    if (show->catalog != NULL && strcmp(show->catalog, INTERNAL_CATALOG) == 0) {
        show->catalog = NULL;
    }
    if (shown_table(arena, show)->level == FOR_THE_SERVER ||
        shows[show->kind].is_for_all_databases) {
        return OK;
    }
    return statement_database(statement, show->database, &show->database);
}

/* The rows to be shown are those of a table function that has no name. */
MUST_CHECK static Status resolve_shown(void *context, const AstTable *call, bool is_in_view,
                                       const Relation **out) {
    Statement *statement = context;
    if (*call->name.name != '\0') {
        return statement->resolver.table_function(context, call, is_in_view, out);
    }
    const AstShow *show = NULL;
    TRY(whole_request(statement, &show));
    *out = system_relation(statement, shown_table(statement->query->arena, show), show);
    return OK;
}

Status plan_show(Statement *statement, Plan **out) {
    Arena *arena = statement->query->arena;
    const AstShow *show = NULL;
    TRY(whole_request(statement, &show));
    TRY(walk_check_named(statement, show));
    const ShowDef *definition = &shows[show->kind];
    const char *picks = show->is_full && definition->full_picks != NULL ? definition->full_picks
                                                                        : definition->picks;
    AstTable rows = {.kind = AST_TABLE_FUNCTION, .name.name = ""};
    AstQuery picked = {.kind = AST_QUERY_SELECT, .select.from = &rows};
    add_picks(arena, picks != NULL ? picks : shown_table(arena, show)->heading, show->database,
              &picked.select);

    AstQuery refined = show->refinement;
    refined.kind = AST_QUERY_SELECT;
    AstTable shown = {.kind = AST_TABLE_QUERY, .query = &picked, .alias = "shown"};
    refined.select.from = &shown;
    LIST_PUSH(arena, &refined.select.items, {.expr = node(arena, AST_STAR, NULL)});
    if (show->like != NULL) {
        refined.select.where =
            like_condition(arena, picked.select.items.items[definition->like_position].alias,
                           show->like, definition->ignores_case);
    }
    /* Drivers set sql_select_limit for their user's queries, and still want whole listings. */
    if (!refined.has_limit) {
        refined.has_limit = true;
        refined.limit = node(arena, AST_NUMBER, arena_printf(arena, "%" PRId64, INT64_MAX));
    }
    Resolver resolver = statement->resolver;
    resolver.table_function = resolve_shown;
    return plan_query(statement->query, &resolver, &refined, out);
}

Status run_show(Statement *statement) {
    Plan *plan = NULL;
    TRY(plan_show(statement, &plan));
    return statement_answer(statement, plan);
}
