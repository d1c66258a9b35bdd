/* What a scan's token stands for. It is kept as a loan of the table's snapshot, and the token is
 * the id of that loan and a random secret. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/settings.h"
#include "base/status.h"
#include "table/store.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

typedef LIST(Value) CutList;

typedef struct Permit {
    const char *user;
    const char *user_host;
    uint64_t user_serial;
    TableName table;
    Snapshot *snapshot;
    Bytes sql;
    /* So that the query means the same on every node, and at any time. */
    Settings settings; /* Only those that can change an answer are kept. */
    int64_t planned_us;
    /* Ascending values of split_column(), and none is NULL. Each begins a split, as does NULL. */
    CutList cuts;
} Permit;

/* The position, in the table's relation, of the column whose ranges are the splits. */
size_t split_column(const Snapshot *snapshot);

MUST_CHECK Status permit_issue(Store *store, const Permit *permit, int64_t life_us, Arena *arena,
                               const char **token);
/* `*out` lasts as long as `arena`, and the caller gives it the settings that are not kept. A forged
 * token is refused as one that has expired is. */
MUST_CHECK Status permit_redeem(Store *store, Bytes token, Arena *arena, Permit *out);
