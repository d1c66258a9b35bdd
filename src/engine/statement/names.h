/* What a new database, table or column may be called. */
#pragma once
#include "base/status.h"

typedef enum NameKind {
    NAME_OF_DATABASE,
    NAME_OF_TABLE,
    NAME_OF_COLUMN,
} NameKind;

MUST_CHECK Status name_check(NameKind kind, const char *name);
