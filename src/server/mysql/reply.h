/* The messages with which the server answers a command. Each is queued on the wire. */
#pragma once
#include "base/status.h"
#include "catalog/schema.h"
#include "plan/plan.h"
#include "server/mysql/wire.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    COLLATION_UTF8MB4 = 45,
    /* Bits of a reply's `flags`. */
    SERVER_AUTOCOMMIT = 0x2,
    SERVER_MORE_RESULTS = 0x8,
};

/* `info` may be NULL. */
MUST_CHECK Status reply_ok(Wire *wire, uint64_t affected_rows, uint16_t flags, const char *info);
/* Sends `error` with this thread's message. */
MUST_CHECK Status reply_error(Wire *wire, Status error);
/* A result set is its columns, any number of rows, and its end or an error. */
MUST_CHECK Status reply_columns(Wire *wire, const ResultColumn *columns, size_t column_count,
                                uint16_t flags);
MUST_CHECK Status reply_rows(Wire *wire, const ResultColumn *columns, const Batch *batch);
MUST_CHECK Status reply_end(Wire *wire, uint16_t flags);
/* The whole answer to COM_FIELD_LIST. Defaults are given as NULL. */
MUST_CHECK Status reply_fields(Wire *wire, const TableSchema *schema, uint16_t flags);
