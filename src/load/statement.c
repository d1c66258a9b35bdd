#include "load/statement.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/file/file_set.h"
#include "connector/file/local.h"
#include "connector/text/options.h"
#include "format/columnar/input.h"
#include "load/options.h"
#include "load/transform.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/write/planner.h"
#include "sql/ast.h"
#include "sql/ast_statement.h"
#include "sql/ast_write.h"
#include "sql/lexer.h"
#include "sql/parser.h"

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

#define WANTED_SQL "INSERT INTO db.t SELECT ... FROM http_stream(\"format\" = \"csv\")"

Status load_statement_parse(Query *query, const char *sql, const AstWrite **out) {
    if (sql == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "Header [sql] is needed: " WANTED_SQL);
    }
    Lexer lexer = lexer_over(bytes_of(arena_text(query->arena, bytes_of(sql))));
    const AstStatement *ast = NULL;
    TRY(parse_statement(query, &lexer, &ast));
    if (ast->kind != STATEMENT_WRITE || ast->write.kind != AST_INSERT || ast->write.overwrites ||
        ast->write.table.database == NULL || ast->has_more) {
        return fail(ER_WRONG_ARGUMENTS, "Header [sql] must be one " WANTED_SQL);
    }
    *out = &ast->write;
    return OK;
}

Status load_statement_apply(const AstWrite *statement, LoadOptions *options) {
    if (options->transform.field_names.count > 0 ||
        transform_has_expressions(&options->transform) || options->merge_type != MERGE_APPEND ||
        options->delete_condition != NULL || options->sequence_field != NULL ||
        options->hidden_columns.count > 0 || options->text.json.notes_given) {
        return fail(ER_WRONG_ARGUMENTS,
                    "Header [sql] takes the place of [columns], [where], [merge_type] and the "
                    "other headers that shape rows");
    }
    options->statement = statement;
    options->label = statement->label != NULL ? statement->label : options->label;
    if (statement->table.partitions.names.count > 0) {
        options->partitions = statement->table.partitions;
    }
    return OK;
}

typedef struct Body {
    Query *query;
    RandomInput input;
    bool is_read;
} Body;

static Status refuse_table(void *context, const AstTableName *name, const Relation **out) {
    (void)context;
    (void)out;
    return fail(ER_NOT_SUPPORTED, "A load cannot read table [%s]", name->name);
}

static Status resolve_stream(void *context, const AstTable *call, bool is_in_view,
                             const Relation **out) {
    (void)is_in_view;
    Body *body = context;
    if (strcasecmp(call->name.name, "http_stream") != 0) {
        return fail(ER_NOT_SUPPORTED, "A load cannot read %s()", call->name.name);
    }
    body->is_read = true;
    return relation_of_file_set(body->query, file_set_of_input(body->query, body->input),
                                call->arguments, out);
}

Status load_statement_plan(Query *query, const AstWrite *statement, RandomInput body,
                           const WriteTarget *target, Plan **out) {
    Body source = {.query = query, .input = body};
    Resolver resolver = load_resolver(refuse_table, &source);
    resolver.table_function = resolve_stream;
    TRY(plan_write(query, &resolver, statement, target, out));
    return source.is_read ? OK : fail(ER_WRONG_ARGUMENTS, "Header [sql] must be " WANTED_SQL);
}
