#include "server/mysql/columns.h"

#include "base/bytes.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "plan/plan.h"
#include "server/mysql/reply.h"
#include "server/mysql/wire.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NAME_COUNT = 6,
    FIXED_FIELDS_BYTES = 12,
    COLLATION_BINARY = 63,
    CHARACTER_BYTES = 4,
    LONG_TEXT_WIDTH = CHARACTER_BYTES << 20,
    PLACES_NOT_FIXED = 31,

    COLUMN_NOT_NULL = 0x1,
    COLUMN_BLOB = 0x10,
    COLUMN_BINARY = 0x80,
};

/* As Doris has them. LARGEINT is text, since clients read integers into 64 bits. */
static const struct {
    WireType code;
    uint32_t width;
    bool is_text;
} wire_types[TYPE_ID_COUNT] = {
    [TYPE_NULL] = {.code = WIRE_NULL},
    [TYPE_BOOLEAN] = {.code = WIRE_TINY, .width = 1},
    [TYPE_TINYINT] = {.code = WIRE_TINY, .width = 4},
    [TYPE_SMALLINT] = {.code = WIRE_SHORT, .width = 6},
    [TYPE_INT] = {.code = WIRE_LONG, .width = 11},
    [TYPE_BIGINT] = {.code = WIRE_LONGLONG, .width = 20},
    [TYPE_LARGEINT] = {.code = WIRE_STRING, .width = 40 * CHARACTER_BYTES, .is_text = true},
    [TYPE_FLOAT] = {.code = WIRE_FLOAT, .width = 12},
    [TYPE_DOUBLE] = {.code = WIRE_DOUBLE, .width = 22},
    [TYPE_DECIMAL] = {.code = WIRE_DECIMAL, .width = 1},
    [TYPE_DATE] = {.code = WIRE_DATE, .width = 10},
    [TYPE_DATETIME] = {.code = WIRE_DATETIME, .width = 19},
    [TYPE_CHAR] = {.code = WIRE_STRING, .is_text = true},
    [TYPE_VARCHAR] = {.code = WIRE_VAR_STRING, .is_text = true},
    [TYPE_STRING] = {.code = WIRE_BLOB, .width = LONG_TEXT_WIDTH, .is_text = true},
    [TYPE_ARRAY] = {.code = WIRE_STRING, .width = LONG_TEXT_WIDTH, .is_text = true},
    [TYPE_MAP] = {.code = WIRE_STRING, .width = LONG_TEXT_WIDTH, .is_text = true},
    [TYPE_STRUCT] = {.code = WIRE_STRING, .width = LONG_TEXT_WIDTH, .is_text = true},
    [TYPE_JSON] = {.code = WIRE_JSON, .width = LONG_TEXT_WIDTH, .is_text = true},
    [TYPE_BITMAP] = {.code = WIRE_STRING, .is_text = true},
    [TYPE_HLL] = {.code = WIRE_STRING, .is_text = true},
    [TYPE_QUANTILE_STATE] = {.code = WIRE_STRING, .is_text = true},
};

/* Clients work a type's precision or length out from this. */
static uint32_t display_width(Type type) {
    uint32_t places = type.id == TYPE_DECIMAL ? type.precision : type.scale;
    uint32_t characters = type_is_text(type) ? type.length : 0;
    return wire_types[type.id].width + places + (type.scale > 0) + (characters * CHARACTER_BYTES);
}

static uint16_t column_flags(const ResultColumn *column) {
    TypeId id = column->type.id;
    bool may_show_null = column->is_nullable || type_is_sketch(column->type);
    return (may_show_null ? 0 : COLUMN_NOT_NULL) | (wire_types[id].is_text ? 0 : COLUMN_BINARY) |
           (wire_types[id].code == WIRE_BLOB ? COLUMN_BLOB : 0);
}

static Status reply_column(Wire *wire, const ResultColumn *column, bool has_default) {
    const ColumnOrigin *origin = &column->origin;
    /* Some clients take an empty original name for a column with no name at all. */
    const char *names[NAME_COUNT] = {
        "def",         origin->database, origin->table_alias,
        origin->table, column->name,     origin->column != NULL ? origin->column : column->name};
    Bytes texts[NAME_COUNT];
    size_t length = REPLY_FIXED_BYTES;
    for (size_t index = 0; index < NAME_COUNT; index++) {
        texts[index] = bytes_of(names[index] != NULL ? names[index] : "");
        length += WIRE_LENGTH_BYTES_MAX + texts[index].length;
    }
    uint8_t *out = NULL;
    TRY(wire_begin(wire, length, &out));
    for (size_t index = 0; index < NAME_COUNT; index++) {
        out = put_counted(out, texts[index]);
    }
    Type type = column->type;
    out = put_length(out, FIXED_FIELDS_BYTES);
    out = put_fixed(out, wire_types[type.id].is_text ? COLLATION_UTF8MB4 : COLLATION_BINARY, 2);
    out = put_fixed(out, display_width(type), 4);
    out = put_fixed(out, wire_types[type.id].code, 1);
    out = put_fixed(out, column_flags(column), 2);
    out = put_fixed(out, type_is_float(type) ? PLACES_NOT_FIXED : type.scale, 1);
    out = put_fixed(out, 0, 2);
    return wire_end(wire, has_default ? put_fixed(out, MARK_NULL, 1) : out);
}

Status reply_column_count(Wire *wire, size_t column_count) {
    uint8_t *out = NULL;
    TRY(wire_begin(wire, WIRE_LENGTH_BYTES_MAX, &out));
    return wire_end(wire, put_length(out, column_count));
}

Status reply_columns(Wire *wire, const ResultColumn *columns, size_t column_count,
                     SessionState state) {
    for (size_t index = 0; index < column_count; index++) {
        TRY(reply_column(wire, &columns[index], false));
    }
    return reply_end(wire, state);
}

Status reply_parameters(Wire *wire, size_t count, SessionState state) {
    ResultColumn parameter = {.name = "?",
                              .type = {.id = TYPE_VARCHAR, .length = VARCHAR_BYTES_MAX},
                              .is_nullable = true};
    for (size_t index = 0; index < count; index++) {
        TRY(reply_column(wire, &parameter, false));
    }
    return reply_end(wire, state);
}

Status reply_fields(Wire *wire, ColumnOrigin table, const TableSchema *schema, SessionState state) {
    for (size_t index = 0; index < schema->column_count; index++) {
        const ColumnDef *definition = &schema->columns[index];
        ResultColumn column = {.name = definition->name,
                               .type = definition->type,
                               .is_nullable = definition->is_nullable,
                               .origin = table};
        if (!definition->is_hidden) {
            TRY(reply_column(wire, &column, true));
        }
    }
    return reply_end(wire, state);
}
