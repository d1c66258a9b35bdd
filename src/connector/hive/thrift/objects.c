#include "connector/hive/thrift/objects.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "connector/hive/metastore.h"
#include "format/thrift/wire.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* The numbers of fields, from hive_metastore.thrift. */
enum {
    COLUMN_NAME = 1,
    COLUMN_TYPE = 2,
    COLUMN_COMMENT = 3,
    SERDE_CLASS = 2,
    SERDE_PARAMETERS = 3,
    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION = 2,
    STORAGE_INPUT_FORMAT = 3,
    STORAGE_SERDE = 7,
    TABLE_NAME = 1,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS = 8,
    TABLE_PARAMETERS = 9,
    TABLE_KIND = 12,
    PARTITION_VALUES = 1,
    PARTITION_STORAGE = 6,
};

/* What is absent reads as empty. So does what has the wrong type, which is noted. */
typedef struct Copying {
    Arena *arena;
    bool is_misshapen;
} Copying;

static const WireValue *as(Copying *copying, const WireValue *value, WireType type) {
    copying->is_misshapen |= value != NULL && value->type != type;
    return value != NULL && value->type == type ? value : NULL;
}

static WireValues items_of(Copying *copying, const WireValue *value, WireType type) {
    return as(copying, value, type) != NULL ? value->items : (WireValues){0};
}

static Bytes copy_bytes(Copying *copying, const WireValue *value) {
    Bytes text = as(copying, value, WIRE_TEXT) != NULL ? value->text : bytes_of("");
    return bytes_at(arena_text(copying->arena, text), text.length);
}

static const char *copy_text(Copying *copying, const WireValue *value) {
    Bytes text = copy_bytes(copying, value);
    copying->is_misshapen |= strlen((const char *)text.data) != text.length;
    return (const char *)text.data;
}

static NameList copy_names(Copying *copying, const WireValue *value) {
    NameList names = {0};
    WireValues items = items_of(copying, value, WIRE_LIST);
    LIST_EACH (item, &items) {
        LIST_PUSH(copying->arena, &names, copy_text(copying, item));
    }
    return names;
}

static HiveParameters copy_parameters(Copying *copying, const WireValue *value) {
    HiveParameters parameters = {0};
    WireValues items = items_of(copying, value, WIRE_MAP);
    for (size_t index = 0; index < items.count; index += 2) {
        const char *name = copy_text(copying, &items.items[index]);
        LIST_PUSH(copying->arena, &parameters,
                  {name, copy_bytes(copying, &items.items[index + 1])});
    }
    return parameters;
}

static HiveColumns copy_columns(Copying *copying, const WireValue *value) {
    HiveColumns columns = {0};
    WireValues items = items_of(copying, value, WIRE_LIST);
    LIST_EACH (item, &items) {
        const char *name = copy_text(copying, wire_field(item, COLUMN_NAME));
        const char *type = copy_text(copying, wire_field(item, COLUMN_TYPE));
        Bytes comment = copy_bytes(copying, wire_field(item, COLUMN_COMMENT));
        LIST_PUSH(copying->arena, &columns, {name, type, (const char *)comment.data});
    }
    return columns;
}

static HiveStorage copy_storage(Copying *copying, const WireValue *value) {
    const WireValue *storage = as(copying, value, WIRE_STRUCT);
    const WireValue *serde = as(copying, wire_field(storage, STORAGE_SERDE), WIRE_STRUCT);
    return (HiveStorage){
        .columns = copy_columns(copying, wire_field(storage, STORAGE_COLUMNS)),
        .location = copy_text(copying, wire_field(storage, STORAGE_LOCATION)),
        .input_format = copy_text(copying, wire_field(storage, STORAGE_INPUT_FORMAT)),
        .serde = copy_text(copying, wire_field(serde, SERDE_CLASS)),
        .serde_parameters = copy_parameters(copying, wire_field(serde, SERDE_PARAMETERS))};
}

MUST_CHECK static Status finish(const Copying *copying, const char *subject) {
    return copying->is_misshapen ? fail(ER_FOREIGN_SOURCE, "its reply is no %s", subject)
                                 : arena_check(copying->arena);
}

Status thrift_read_names(const WireValue *value, Arena *arena, NameList *out) {
    Copying copying = {arena, .is_misshapen = value == NULL};
    *out = copy_names(&copying, value);
    return finish(&copying, "list of names");
}

Status thrift_read_table(const WireValue *value, Arena *arena, HiveTable *out) {
    Copying copying = {arena, .is_misshapen = wire_field(value, TABLE_NAME) == NULL};
    out->kind = copy_text(&copying, wire_field(value, TABLE_KIND));
    out->parameters = copy_parameters(&copying, wire_field(value, TABLE_PARAMETERS));
    out->partition_keys = copy_columns(&copying, wire_field(value, TABLE_PARTITION_KEYS));
    out->storage = copy_storage(&copying, wire_field(value, TABLE_STORAGE));
    return finish(&copying, "table");
}

Status thrift_read_partitions(const WireValue *value, Arena *arena, HivePartitions *out) {
    Copying copying = {arena, .is_misshapen = value == NULL};
    WireValues items = items_of(&copying, value, WIRE_LIST);
    LIST_EACH (item, &items) {
        NameList values = copy_names(&copying, wire_field(item, PARTITION_VALUES));
        copying.is_misshapen |= values.count == 0;
        LIST_PUSH(arena, out,
                  {values, copy_storage(&copying, wire_field(item, PARTITION_STORAGE))});
        TRY(arena_check(arena));
    }
    return finish(&copying, "list of partitions");
}
