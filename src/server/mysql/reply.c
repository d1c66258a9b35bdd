#include "server/mysql/reply.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "plan/plan.h"
#include "server/mysql/wire.h"
#include "types/string_view.h"
#include "types/text_output.h"
#include "types/type.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MARK_OK = 0x00,
    MARK_NULL = 0xfb,
    MARK_END = 0xfe,
    MARK_ERROR = 0xff,
    FIXED_PART_BYTES = 64, /* Enough for all of a reply but its texts. */
    COLLATION_BINARY = 63,
    COLUMN_NOT_NULL = 0x1,
    COLUMN_BINARY = 0x80,
    PLACES_NOT_FIXED = 31,
};

/* As Doris has them. LARGEINT is text, since clients read integers into 64 bits. */
static const struct {
    uint8_t code;
    uint32_t width;
    bool is_text;
} wire_types[] = {
    [TYPE_NULL] = {.code = 6},
    [TYPE_BOOLEAN] = {.code = 1, .width = 1},
    [TYPE_TINYINT] = {.code = 1, .width = 4},
    [TYPE_SMALLINT] = {.code = 2, .width = 6},
    [TYPE_INT] = {.code = 3, .width = 11},
    [TYPE_BIGINT] = {.code = 8, .width = 20},
    [TYPE_LARGEINT] = {.code = 254, .width = 40 * 4, .is_text = true},
    [TYPE_FLOAT] = {.code = 4, .width = 12},
    [TYPE_DOUBLE] = {.code = 5, .width = 22},
    [TYPE_DECIMAL] = {.code = 246, .width = 1},
    [TYPE_DATE] = {.code = 10, .width = 10},
    [TYPE_DATETIME] = {.code = 12, .width = 19},
    [TYPE_CHAR] = {.code = 254, .is_text = true},
    [TYPE_VARCHAR] = {.code = 253, .is_text = true},
    [TYPE_STRING] = {.code = 252, .width = 4 << 20, .is_text = true},
    [TYPE_ARRAY... TYPE_STRUCT] = {.code = 254, .width = 4 << 20, .is_text = true},
    [TYPE_JSON] = {.code = 245, .width = 4 << 20, .is_text = true},
    [TYPE_BITMAP... TYPE_QUANTILE_STATE] = {.code = 254, .is_text = true},
};

static const char *sql_state(Status error) {
    switch (error) {
    case ER_CON_COUNT_ERROR:
        return "08004";
    case ER_HANDSHAKE_ERROR:
    case ER_UNKNOWN_COMMAND:
    case ER_SERVER_SHUTDOWN:
    case ER_NET_PACKET_TOO_LARGE:
        return "08S01";
    case ER_OPERAND_COLUMNS:
    case ER_SUBQUERY_ROWS:
    case ER_WRONG_NUMBER_OF_COLUMNS:
        return "21000";
    case ER_WRONG_VALUE_COUNT:
        return "21S01";
    case ER_DATA_TOO_LONG:
        return "22001";
    case ER_OUT_OF_RANGE:
        return "22003";
    case ER_WRONG_VALUE:
        return "22007";
    case ER_BAD_NULL:
    case ER_AMBIGUOUS_FIELD:
        return "23000";
    case ER_ACCESS_DENIED:
        return "28000";
    case ER_NO_DB:
        return "3D000";
    case ER_BAD_DB:
    case ER_PARSE:
    case ER_EMPTY_QUERY:
    case ER_NONUNIQ_TABLE:
    case ER_NOT_SUPPORTED:
    case ER_REGEXP:
    case ER_UNKNOWN_FUNCTION:
    case ER_WRONG_FIELD_WITH_GROUP:
    case ER_WRONG_PARAMETER_COUNT:
    case ER_WRONG_VALUE_FOR_VAR:
        return "42000";
    case ER_TABLE_EXISTS:
        return "42S01";
    case ER_BAD_TABLE:
    case ER_NO_SUCH_TABLE:
        return "42S02";
    case ER_DUP_FIELDNAME:
        return "42S21";
    case ER_BAD_FIELD:
        return "42S22";
    case ER_QUERY_INTERRUPTED:
        return "70100";
    default:
        return "HY000";
    }
}

Status reply_ok(Wire *wire, uint64_t affected_rows, uint16_t flags, const char *info) {
    Bytes text = bytes_of(info != NULL ? info : "");
    uint8_t *out = NULL;
    TRY(wire_begin(wire, FIXED_PART_BYTES + text.length, &out));
    out = put_fixed(out, MARK_OK, 1);
    out = put_length(out, affected_rows);
    out = put_length(out, 0); /* The last generated id. */
    out = put_fixed(out, flags, 2);
    out = put_fixed(out, 0, 2); /* Warnings. */
    return wire_end(wire, text.length > 0 ? put_counted(out, text) : out);
}

Status reply_error(Wire *wire, Status error) {
    Bytes message = bytes_of(status_message());
    uint8_t *out = NULL;
    TRY(wire_begin(wire, FIXED_PART_BYTES + message.length, &out));
    out = put_fixed(out, MARK_ERROR, 1);
    out = put_fixed(out, error, 2);
    out = put_fixed(out, '#', 1);
    out = mempcpy(out, sql_state(error), 5);
    return wire_end(wire, mempcpy(out, message.data, message.length));
}

Status reply_end(Wire *wire, uint16_t flags) {
    uint8_t *out = NULL;
    TRY(wire_begin(wire, FIXED_PART_BYTES, &out));
    out = put_fixed(out, MARK_END, 1);
    out = put_fixed(out, 0, 2); /* Warnings. */
    return wire_end(wire, put_fixed(out, flags, 2));
}

/* Clients work a type's precision or length out from this. */
static uint32_t display_width(Type type) {
    uint32_t places = type.id == TYPE_DECIMAL ? type.precision : type.scale;
    return wire_types[type.id].width + places + (type.scale > 0) +
           (type_is_text(type) ? type.length * 4 : 0);
}

static Status reply_column(Wire *wire, const ResultColumn *column, bool has_default) {
    Type type = column->type;
    ASSERT(type.id < COUNT_OF(wire_types));
    bool is_text = wire_types[type.id].is_text;
    Bytes name = bytes_of(column->name);
    uint8_t *out = NULL;
    TRY(wire_begin(wire, FIXED_PART_BYTES + (2 * name.length), &out));
    out = put_counted(out, bytes_of("def"));
    out = put_fixed(out, 0, 3); /* No database, table alias or table. */
    out = put_counted(put_counted(out, name), name);
    out = put_length(out, 12);
    out = put_fixed(out, is_text ? COLLATION_UTF8MB4 : COLLATION_BINARY, 2);
    out = put_fixed(out, display_width(type), 4);
    out = put_fixed(out, wire_types[type.id].code, 1);
    out = put_fixed(out,
                    (column->is_nullable || type_is_sketch(type) ? 0 : COLUMN_NOT_NULL) |
                        (is_text ? 0 : COLUMN_BINARY),
                    2);
    out = put_fixed(out, type_is_float(type) ? PLACES_NOT_FIXED : type.scale, 1);
    out = put_fixed(out, 0, 2);
    return wire_end(wire, has_default ? put_fixed(out, MARK_NULL, 1) : out);
}

Status reply_columns(Wire *wire, const ResultColumn *columns, size_t column_count, uint16_t flags) {
    uint8_t *out = NULL;
    TRY(wire_begin(wire, WIRE_LENGTH_BYTES_MAX, &out));
    TRY(wire_end(wire, put_length(out, column_count)));
    for (size_t index = 0; index < column_count; index++) {
        TRY(reply_column(wire, &columns[index], false));
    }
    return reply_end(wire, flags);
}

Status reply_fields(Wire *wire, const TableSchema *schema, uint16_t flags) {
    for (size_t index = 0; index < schema->column_count; index++) {
        const ColumnDef *definition = &schema->columns[index];
        ResultColumn column = {.name = definition->name,
                               .type = definition->type,
                               .is_nullable = definition->is_nullable};
        TRY(reply_column(wire, &column, true));
    }
    return reply_end(wire, flags);
}

static char *format_cell(const Type *type, const Vector *vector, size_t row, char *out) {
    size_t position = vector_position(vector, row);
    switch (type->id) {
    case TYPE_DATE:
        return format_date(((const int32_t *)vector->values)[position], out);
    case TYPE_DATETIME:
        return format_datetime(((const int64_t *)vector->values)[position], type->scale, out);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return format_real(vector_real(vector, row), type->id == TYPE_FLOAT, out);
    default:
        return format_decimal(vector_integer(vector, row), type->scale, out);
    }
}

static uint8_t *put_cell(uint8_t *out, const Type *type, const Vector *vector, size_t row) {
    if (vector_is_null(vector, row)) {
        return put_fixed(out, MARK_NULL, 1);
    }
    if (vector->layout != LAYOUT_STRING) {
        uint8_t *end = (uint8_t *)format_cell(type, vector, row, (char *)out + 1);
        *out = (uint8_t)(end - out - 1);
        return end;
    }
    const StringView *string = vector_string(vector, row);
    if (!string_is_inline(string)) {
        return put_counted(out, string_bytes(string));
    }
    *out = (uint8_t)string->length;
    memcpy(out + 1, string->inlined, STRING_INLINE_BYTES);
    return out + 1 + string->length;
}

static Status reply_plain_rows(Wire *wire, const ResultColumn *columns, const Batch *batch) {
    for (size_t row = 0; row < batch->row_count; row++) {
        size_t length = batch->column_count * (1 + VALUE_TEXT_BYTES);
        for (size_t index = 0; index < batch->column_count; index++) {
            const Vector *vector = &batch->columns[index];
            if (vector->layout == LAYOUT_STRING && !vector_is_null(vector, row)) {
                length += vector_string(vector, row)->length;
            }
        }
        uint8_t *out = NULL;
        TRY(wire_begin(wire, length, &out));
        for (size_t index = 0; index < batch->column_count; index++) {
            out = put_cell(out, &columns[index].type, &batch->columns[index], row);
        }
        TRY(wire_end(wire, out));
    }
    return OK;
}

Status reply_rows(Wire *wire, const ResultColumn *columns, const Batch *batch) {
    size_t first_packed = 0;
    while (first_packed < batch->column_count && !type_is_packed(columns[first_packed].type)) {
        first_packed++;
    }
    if (first_packed == batch->column_count) {
        return reply_plain_rows(wire, columns, batch);
    }
    Budget *budget = wire->output.budget;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(budget);
    Vector *shown = arena_copy(arena, batch->columns, batch->column_count * sizeof *shown);
    for (size_t index = first_packed; index < batch->column_count; index++) {
        TRY(vector_show(arena, budget, columns[index].type, batch->row_count, &shown[index]));
    }
    return reply_plain_rows(wire, columns, &(Batch){shown, batch->column_count, batch->row_count});
}
