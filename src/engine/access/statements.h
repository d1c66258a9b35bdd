/* The statements about users, roles and privileges. */
#pragma once
#include "base/status.h"
#include "engine/describe/system_table.h"
#include "engine/statement/statement.h"

MUST_CHECK Status run_access(Statement *statement);
/* Those of them that only show. */
MUST_CHECK Status run_access_show(Statement *statement);

extern const SystemTable user_privileges_rows, schema_privileges_rows, table_privileges_rows;
