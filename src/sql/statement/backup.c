#include "sql/statement/backup.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "sql/ast.h"
#include "sql/ast_backup.h"
#include "sql/ast_statement.h"
#include "sql/grammar.h"
#include "sql/statement_grammar.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct BackupSyntax {
    const char *phrase;
    MUST_CHECK Status (*parse)(Parser *parser, AstBackup *out); /* NULL if the phrase is all. */
    AstBackupAction action;
    bool is_restore;
    bool is_read_only;
} BackupSyntax;

MUST_CHECK static Status parse_repository_name(Parser *parser, AstBackup *out) {
    return parse_name_or_string(parser, &out->repository);
}

MUST_CHECK static Status parse_new_repository(Parser *parser, AstBackup *out) {
    static const MissingFeature missing[] = {{"BROKER", "brokers"}, {"HDFS", NULL}};
    TRY(parse_repository_name(parser, out));
    TRY(parser_expect(parser, "WITH"));
    TRY(parser_refuse(parser, missing, COUNT_OF(missing)));
    out->is_local = parser_accept(parser, "LOCAL");
    if (!out->is_local && !parser_accept(parser, "S3")) {
        return parser_expected(parser, "S3 or LOCAL");
    }
    TRY(parser_expect(parser, "ON LOCATION"));
    TRY(parse_string(parser, &out->location));
    return parse_properties_clause(parser, &out->properties);
}

MUST_CHECK static Status parse_changed_repository(Parser *parser, AstBackup *out) {
    TRY(parse_repository_name(parser, out));
    TRY(parser_expect(parser, "PROPERTIES"));
    return parse_properties(parser, &out->properties);
}

MUST_CHECK static Status parse_snapshot_search(Parser *parser, AstBackup *out) {
    TRY(parse_repository_name(parser, out));
    if (!parser_accept(parser, "WHERE")) {
        return OK;
    }
    TRY(parser_expect(parser, "SNAPSHOT ="));
    TRY(parse_string(parser, &out->snapshot.name));
    return parser_accept(parser, "AND TIMESTAMP =") ? parse_string(parser, &out->timestamp) : OK;
}

MUST_CHECK static Status parse_table(Parser *parser, AstBackup *out) {
    AstBackupTable table = {0};
    TRY(query_check(parser->query));
    TRY(parse_name(parser, &table.name));
    if (!out->excludes && !parser_sees(parser, "TEMPORARY")) {
        AstPartitions partitions;
        TRY(parse_partitions(parser, &partitions));
        table.partitions = partitions.names;
    }
    if (!out->excludes && out->is_restore && parser_accept(parser, "AS")) {
        TRY(parse_name(parser, &table.alias));
    }
    LIST_PUSH(parser->arena, &out->tables, table);
    return OK;
}

MUST_CHECK static Status parse_job(Parser *parser, AstBackup *out) {
    TRY(parse_table_name(parser, &out->snapshot));
    TRY(parser_expect(parser, out->is_restore ? "FROM" : "TO"));
    TRY(parse_repository_name(parser, out));
    out->excludes = parser_accept(parser, "EXCLUDE");
    if (out->excludes || parser_accept(parser, "ON")) {
        TRY(parser_expect(parser, "("));
        do {
            TRY(parse_table(parser, out));
        } while (parser_accept(parser, ","));
        TRY(parser_expect(parser, ")"));
    }
    return parse_properties_clause(parser, &out->properties);
}

MUST_CHECK static Status parse_database(Parser *parser, AstBackup *out) {
    return parser_accept(parser, "FROM") || parser_accept(parser, "IN")
               ? parse_database_name(parser, &out->snapshot.database)
               : OK;
}

MUST_CHECK static Status parse_job_search(Parser *parser, AstBackup *out) {
    TRY(parse_database(parser, out));
    return parser_accept(parser, "WHERE") ? parse_expr(parser, &out->condition) : OK;
}

static const BackupSyntax syntaxes[] = {
    {"CREATE REPOSITORY", parse_new_repository, .action = BACKUP_CREATE_REPOSITORY},
    {"CREATE READ ONLY REPOSITORY", parse_new_repository, BACKUP_CREATE_REPOSITORY,
     .is_read_only = true},
    {"ALTER REPOSITORY", parse_changed_repository, .action = BACKUP_ALTER_REPOSITORY},
    {"DROP REPOSITORY", parse_repository_name, .action = BACKUP_DROP_REPOSITORY},
    {"SHOW REPOSITORIES", .action = BACKUP_SHOW_REPOSITORIES},
    {"SHOW CREATE REPOSITORY FOR", parse_repository_name, .action = BACKUP_SHOW_CREATE_REPOSITORY},
    {"SHOW SNAPSHOT ON", parse_snapshot_search, .action = BACKUP_SHOW_SNAPSHOTS},
    {"BACKUP SNAPSHOT", parse_job, .action = BACKUP_RUN},
    {"RESTORE SNAPSHOT", parse_job, BACKUP_RUN, .is_restore = true},
    {"SHOW BACKUP", parse_job_search, .action = BACKUP_SHOW_JOBS},
    {"SHOW RESTORE", parse_job_search, BACKUP_SHOW_JOBS, .is_restore = true},
    {"SHOW BRIEF RESTORE", parse_job_search, BACKUP_SHOW_JOBS, .is_restore = true},
    {"CANCEL BACKUP", parse_database, .action = BACKUP_CANCEL},
    {"CANCEL RESTORE", parse_database, BACKUP_CANCEL, .is_restore = true},
};

static const BackupSyntax *find_syntax(const Parser *parser) {
    for (size_t index = 0; index < COUNT_OF(syntaxes); index++) {
        if (parser_sees(parser, syntaxes[index].phrase)) {
            return &syntaxes[index];
        }
    }
    return NULL;
}

bool parser_sees_backup(const Parser *parser) {
    return find_syntax(parser) != NULL;
}

Status parse_backup(Parser *parser, AstStatement *statement) {
    const BackupSyntax *syntax = find_syntax(parser);
    ASSERT(syntax != NULL);
    TRY(parser_expect(parser, syntax->phrase));
    statement->kind = STATEMENT_BACKUP;
    statement->backup = (AstBackup){.action = syntax->action,
                                    .is_restore = syntax->is_restore,
                                    .is_read_only = syntax->is_read_only};
    return syntax->parse != NULL ? syntax->parse(parser, &statement->backup) : OK;
}
