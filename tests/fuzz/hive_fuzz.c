/* A reply of a Hive Metastore or, failing that, a type on one line and text of that type below. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/hive/metastore.h"
#include "connector/hive/table/types.h"
#include "connector/hive/thrift/objects.h"
#include "connector/text/format/hive/dialect.h"
#include "connector/text/options.h"
#include "connector/text/row_parser.h"
#include "format/csv_syntax.h"
#include "format/thrift/wire.h"
#include "support/fuzz.h"
#include "table/store.h"
#include "types/type.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    PIECE_BYTES = 7
};

static Status receive(void *reader, Bytes *out) {
    *out = reader_slice(reader, LESSER(reader_remaining(reader), PIECE_BYTES));
    return out->length > 0 ? OK : fail(ER_FOREIGN_SOURCE, "it has ended");
}

static bool parse_type(const char *text, Arena *arena, HiveType *out) {
    bool is_type = hive_type_parse(text, arena, out);
    ASSERT(!is_type || type_check_nesting(out->type) == OK);
    return is_type;
}

static void read_objects(const WireValue *result, Arena *arena) {
    HiveTable table = {0};
    if (thrift_read_names(result, arena, &(NameList){0}) != OK &&
        thrift_read_partitions(result, arena, &(HivePartitions){0}) != OK &&
        thrift_read_table(result, arena, &table) == OK) {
        LIST_EACH (column, &table.storage.columns) {
            parse_type(column->type, arena, &(HiveType){0});
        }
    }
}

static void read_text(const HiveType *type, Bytes body, Budget *budget) {
    HiveDialect dialect = {.types = type,
                           .quote = body.length % 3 == 0 ? '"' : CSV_NO_BYTE,
                           .item_separator = 2,
                           .key_separator = 3,
                           .null_text = bytes_of("\\N")};
    TextOptions options = {.format = &hive_load_format,
                           .dialect = {.separator = bytes_of(","),
                                       .line_end = bytes_of("\n"),
                                       .enclose = CSV_NO_BYTE,
                                       .escape = body.length % 2 == 0 ? '\\' : CSV_NO_BYTE},
                           .hive = &dialect};
    ColumnDef column = {.name = "a", .type = type->type, .is_nullable = true};
    RowRules rules = {&options, .column_count = 1, .columns = &column, .fields = &(size_t){0}};
    ASSERT(fuzz_parse_text(&rules, body, budget) == OK || status_message()[0] != '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Budget budget = {.name = "fuzzing", .limit_bytes = FUZZ_BUDGET_BYTES};
    Arena *arena = arena_create(&budget);
    Reader reader = reader_over(data, size);
    const uint8_t *end = size > 0 ? memchr(data, '\n', size) : NULL;
    size_t length = end != NULL ? (size_t)(end - data) : size;
    WireReply reply;
    HiveType type;
    if (wire_read_reply((WireSource){receive, &reader}, "m", arena, &reply) == OK) {
        read_objects(wire_field(&reply.body, 0), arena);
    } else if (parse_type(arena_text(arena, bytes_at(data, length)), arena, &type)) {
        read_text(&type, bytes_at(data + length, size - length), &budget);
    }
    arena_destroy(arena);
    ASSERT(budget.used_bytes == 0);
    return 0;
}
