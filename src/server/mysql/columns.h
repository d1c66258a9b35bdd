/* How columns are described to a client. A result set is their count, their list, any number of
 * rows, and its end or an error. */
#pragma once
#include "base/status.h"
#include "catalog/schema.h"
#include "plan/plan.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"

#include <stddef.h>

enum {
    COLLATION_UTF8MB4 = 45
};

typedef enum WireType {
    WIRE_OLD_DECIMAL = 0,
    WIRE_TINY = 1,
    WIRE_SHORT = 2,
    WIRE_LONG = 3,
    WIRE_FLOAT = 4,
    WIRE_DOUBLE = 5,
    WIRE_NULL = 6,
    WIRE_TIMESTAMP = 7,
    WIRE_LONGLONG = 8,
    WIRE_INT24 = 9,
    WIRE_DATE = 10,
    WIRE_TIME = 11,
    WIRE_DATETIME = 12,
    WIRE_YEAR = 13,
    WIRE_VARCHAR = 15,
    WIRE_BIT = 16,
    WIRE_JSON = 245, /* It and all after it are sent as counted bytes. */
    WIRE_DECIMAL = 246,
    WIRE_BLOB = 252,
    WIRE_VAR_STRING = 253,
    WIRE_STRING = 254,
} WireType;

MUST_CHECK Status reply_column_count(Wire *wire, size_t column_count);
/* With the end of the list. */
MUST_CHECK Status reply_columns(Wire *wire, const ResultColumn *columns, size_t column_count,
                                SessionState state);
/* The same for the parameters of a statement, which take any type. */
MUST_CHECK Status reply_parameters(Wire *wire, size_t count, SessionState state);
/* The whole answer to COM_FIELD_LIST. Defaults are given as NULL. */
MUST_CHECK Status reply_fields(Wire *wire, ColumnOrigin table, const TableSchema *schema,
                               SessionState state);
