#include "engine/backup/request.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "engine/backup/job.h"
#include "engine/backup/repository.h"
#include "engine/define/define.h"
#include "engine/define/names.h"
#include "engine/define/schema/properties.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_backup.h"
#include "sql/ast_statement.h"
#include "table/archive/archive.h"
#include "table/store.h"
#include "types/calendar.h"
#include "view/record.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LABEL_LETTERS "-_:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum {
    LABEL_BYTES_MAX = 128,
    TIMEOUT_DAYS_MAX = 365,
};

MUST_CHECK static Status read_choice(const AstProperty *property, const char *usual,
                                     const char *other, bool *is_other) {
    *is_other = strcasecmp(property->value, other) == 0;
    return *is_other || strcasecmp(property->value, usual) == 0
               ? OK
               : fail(ER_WRONG_ARGUMENTS, "Property '%s' must be '%s' or '%s'", property->name,
                      usual, other);
}

MUST_CHECK static Status read_timeout(const char *text, int64_t *out) {
    char *end = NULL;
    *out = strtoll(text, &end, 10);
    return *end == '\0' && *out > 0 && *out <= TIMEOUT_DAYS_MAX * SECONDS_PER_DAY
               ? OK
               : fail(ER_WRONG_ARGUMENTS, "Property 'timeout' must be seconds, up to a year");
}

/* Doris's own, about replicas, or for what a restore here always does. */
static bool is_inert(const char *name) {
    static const char *const names[] = {
        "replication_num", "replication_allocation", "reserve_replica", "reserve_colocate",
        "allow_load",      "meta_version",           "atomic_restore",  "is_being_synced"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcasecmp(names[index], name) == 0) {
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status read_restore_property(BackupRequest *request, AstProperty *property) {
    if (strcasecmp(property->name, "backup_timestamp") == 0) {
        request->job.facts.name.timestamp = property->value;
        return OK;
    }
    if (is_inert(property->name)) {
        statement_warn_ignored(request->statement, "Property", property->name);
        return OK;
    }
    Switch switches[] = {{"reserve_dynamic_partition_enable", &request->keeps_dynamic_partitions},
                         {"clean_tables", &request->cleans_tables},
                         {"clean_partitions", &request->cleans_partitions}};
    return properties_read_switches(&(AstPropertyList){.items = property, .count = 1}, switches,
                                    COUNT_OF(switches));
}

MUST_CHECK static Status read_property(BackupRequest *request, AstProperty *property) {
    if (strcasecmp(property->name, "timeout") == 0) {
        return read_timeout(property->value, &request->job.facts.timeout_seconds);
    }
    if (request->ast->is_restore) {
        return read_restore_property(request, property);
    }
    if (strcasecmp(property->name, "type") == 0) {
        return read_choice(property, "incremental", "full", &request->copies_all);
    }
    if (strcasecmp(property->name, "content") == 0) {
        return read_choice(property, "all", "metadata_only", &request->skips_rows);
    }
    return fail(ER_WRONG_ARGUMENTS, "A backup has no property '%s'", property->name);
}

Status request_read(Statement *statement, BackupRequest *out) {
    const AstBackup *ast = &statement->ast->backup;
    const char *label = ast->snapshot.name;
    *out = (BackupRequest){statement, ast, .job.is_restore = ast->is_restore};
    out->job.facts = (BackupFacts){.name.label = label, .timeout_seconds = SECONDS_PER_DAY};
    if (*label == '\0' || label[strspn(label, LABEL_LETTERS)] != '\0' ||
        strlen(label) > LABEL_BYTES_MAX) {
        return fail(ER_WRONG_ARGUMENTS,
                    "A snapshot's name has 1 to %d letters, digits, '-', '_' and ':'",
                    LABEL_BYTES_MAX);
    }
    TableName target;
    TRY(define_target(statement, ast->snapshot, &target));
    out->database = target.database;
    LIST_EACH (property, &ast->properties) {
        TRY(read_property(out, property));
    }
    backup_job_set_timeout(statement, out->job.facts.timeout_seconds);
    TRY(repository_find(statement, ast->repository, &out->definition));
    return repository_open(statement, &out->definition, &out->repository);
}

static const AstBackupTable *find_mention(const AstBackup *ast, const char *name) {
    LIST_EACH (mention, &ast->tables) {
        if (strcmp(mention->name, name) == 0) {
            return mention;
        }
    }
    return NULL;
}

static const ArchivedTable *find_table(const ArchivedTableList *tables, const char *name) {
    LIST_EACH (table, tables) {
        if (strcmp(table->name, name) == 0) {
            return table;
        }
    }
    return NULL;
}

MUST_CHECK static Status check_mentions(const BackupRequest *request) {
    const AstBackup *ast = request->ast;
    LIST_EACH (mention, &ast->tables) {
        if (strchr(mention->name, '/') != NULL ||
            find_table(&request->archive.tables, mention->name) == NULL) {
            return fail(ER_NO_SUCH_TABLE, "Table [%s] does not exist in %s [%s]", mention->name,
                        ast->is_restore ? "snapshot" : "database",
                        ast->is_restore ? ast->snapshot.name : request->database);
        }
        if (find_mention(ast, mention->name) != mention) {
            return fail(ER_NONUNIQ_TABLE, "Table [%s] is named twice", mention->name);
        }
        TRY(mention->alias != NULL ? name_check(NAME_OF_TABLE, mention->alias) : OK);
    }
    return OK;
}

/* Its table was made before it, so that has been chosen or passed over by now. */
MUST_CHECK static Status goes_with_table(const ArchivedTableList *chosen, const Snapshot *view,
                                         Arena *arena, bool *out) {
    ViewRecord record;
    TRY(view_record_of(view, arena, &record));
    *out = false;
    LIST_EACH (table, chosen) {
        *out |= snapshot_table_id(table->snapshot) == record.rule.owner_id;
    }
    return OK;
}

MUST_CHECK static Status choose(const BackupRequest *request, ArchivedTable table,
                                ArchivedTableList *chosen) {
    const AstBackup *ast = request->ast;
    Query *query = request->statement->query;
    const AstBackupTable *mention = find_mention(ast, table.name);
    bool is_chosen = ast->tables.count == 0 || (mention != NULL) != ast->excludes;
    TRY(strchr(table.name, '/') != NULL
            ? goes_with_table(chosen, table.snapshot, query->arena, &is_chosen)
            : OK);
    if (!is_chosen) {
        return OK;
    }
    NameList partitions = {0};
    if (mention != NULL) {
        partitions = (NameList){mention->partitions.items, .count = mention->partitions.count};
        table.name = mention->alias != NULL ? mention->alias : table.name;
    }
    if (mention != NULL && find_table(chosen, table.name) != NULL) {
        return fail(ER_NONUNIQ_TABLE, "Two tables would have the name [%s]", table.name);
    }
    bool keeps_rows = !request->skips_rows && snapshot_schema(table.snapshot)->query == NULL;
    TRY(archived_table_narrow(&table, query, partitions, keeps_rows));
    LIST_PUSH(query->arena, chosen, table);
    return query_check(query);
}

Status request_choose_tables(BackupRequest *request) {
    ArchivedTableList chosen = {0};
    TRY(check_mentions(request));
    LIST_EACH (table, &request->archive.tables) {
        TRY(choose(request, *table, &chosen));
    }
    request->archive.tables = chosen;
    Text objects = {.arena = request->statement->query->arena};
    LIST_EACH (table, &chosen) {
        if (strchr(table->name, '/') == NULL) {
            text_printf(&objects, "%s%s.%s", objects.length > 0 ? ", " : "", request->database,
                        table->name);
        }
    }
    request->job.facts.objects = arena_printf(objects.arena, "[%s]", text_string(&objects));
    return OK;
}
