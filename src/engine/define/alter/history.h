/* The latest schema change under each table name. Doris runs these in the background, so tools
 * wait until SHOW ALTER TABLE COLUMN says that theirs has finished. */
#pragma once

typedef struct SchemaChange {
    const char *table;
    int64_t started_us;
    int64_t finished_us;
} SchemaChange;
typedef LIST(SchemaChange) SchemaChangeList;

/* The change has been made by now, so a failure to record it is only a warning. */
void schema_change_record(Statement *statement, TableName name);
MUST_CHECK Status schema_changes_list(Statement *statement, const char *database,
                                      SchemaChangeList *out);
