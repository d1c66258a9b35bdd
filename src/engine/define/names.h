/* What a new database, table, column, index or partition may be called. */
#pragma once
#include "base/status.h"

typedef enum NameKind {
    NAME_OF_CATALOG,
    NAME_OF_DATABASE,
    NAME_OF_TABLE,
    NAME_OF_COLUMN,
    NAME_OF_INDEX,
    NAME_OF_PARTITION,
    NAME_OF_JOB,
    NAME_OF_REPOSITORY,
} NameKind;

MUST_CHECK Status name_check(NameKind kind, const char *name);
