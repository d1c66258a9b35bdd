/* What has been dropped, and can still be recovered. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "engine/statement/statement.h"
#include "sql/ast_definition.h"

#include <stdint.h>

typedef struct BinItem {
    AstObjectKind kind;
    const char *name;
    uint64_t ids[AST_OBJECT_PARTITION + 1]; /* By kind: its own, and those of what it was in. */
    int64_t dropped_us;
} BinItem;
typedef LIST(BinItem) BinItemList;

MUST_CHECK Status recycle_bin_list(Statement *statement, BinItemList *out);
