/* The latest schema change of each table. Doris runs these in the background, so tools wait until
 * SHOW ALTER TABLE COLUMN says that theirs has finished. */
#pragma once
#include "base/status.h"
#include "engine/statement/statement.h"
#include "table/store.h"

#include <stdint.h>

typedef struct SchemaChange {
    int64_t started_us;
    int64_t finished_us;
} SchemaChange;

/* The change has been made by now, so a failure to record it is only a warning. */
void schema_change_record(Statement *statement, TableName name);
/* Leaves `*out` alone if there has been none. */
MUST_CHECK Status schema_change_find(Statement *statement, const Snapshot *table,
                                     SchemaChange *out);
