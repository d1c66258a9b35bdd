/* What connectors ask about a table before they write to it or alter it. */
#include "catalog/schema.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/access/access.h"
#include "engine/define/schema/columns.h"
#include "engine/engine.h"
#include "format/json_quote.h"
#include "server/http/handlers.h"
#include "server/http/route.h"
#include "server/site.h"
#include "table/store.h"
#include "types/packed/json.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    DECIMAL32_DIGITS = 9
};

static void release_snapshot(void *snapshot) {
    snapshot_release(snapshot);
}

/* As for DESC, any privilege on the table will do. The schema lasts as long as the request. */
MUST_CHECK static Status find_schema(Request *request, const TableSchema **out) {
    TableName name = {request->parameters[0], request->parameters[1]};
    TRY(access_require_sight(request->session, name.database, name.name));
    Snapshot *snapshot = NULL;
    TRY(store_retain(engine_store(request->site->engine), name, &snapshot));
    arena_defer(request->arena, release_snapshot, snapshot);
    *out = snapshot_schema(snapshot);
    return OK;
}

/* Connectors choose their converters by the names that Doris gives its physical types. */
static const char *primitive_name(Type type) {
    static const char *const names[TYPE_ID_COUNT] = {
        [TYPE_NULL] = "NULL_TYPE",    [TYPE_BOOLEAN] = "BOOLEAN",
        [TYPE_TINYINT] = "TINYINT",   [TYPE_SMALLINT] = "SMALLINT",
        [TYPE_INT] = "INT",           [TYPE_BIGINT] = "BIGINT",
        [TYPE_LARGEINT] = "LARGEINT", [TYPE_FLOAT] = "FLOAT",
        [TYPE_DOUBLE] = "DOUBLE",     [TYPE_DECIMAL] = "DECIMAL128",
        [TYPE_DATE] = "DATEV2",       [TYPE_DATETIME] = "DATETIMEV2",
        [TYPE_CHAR] = "CHAR",         [TYPE_VARCHAR] = "VARCHAR",
        [TYPE_STRING] = "STRING",     [TYPE_ARRAY] = "ARRAY",
        [TYPE_MAP] = "MAP",           [TYPE_STRUCT] = "STRUCT",
        [TYPE_JSON] = "JSON",         [TYPE_BITMAP] = "BITMAP",
        [TYPE_HLL] = "HLL",           [TYPE_QUANTILE_STATE] = "QUANTILE_STATE",
    };
    if (type.id == TYPE_DECIMAL && type.precision <= DECIMAL_DIGITS_NARROW) {
        return type.precision <= DECIMAL32_DIGITS ? "DECIMAL32" : "DECIMAL64";
    }
    return names[type.id];
}

static void describe_column(Text *data, const ColumnDef *column, bool is_key) {
    text_append(data, "{\"name\": ");
    json_quote(data, bytes_of(column->name));
    text_printf(data, ", \"type\": \"%s\", \"comment\": ", primitive_name(column->type));
    json_quote(data, bytes_of(column->comment != NULL ? column->comment : ""));
    if (column->type.id == TYPE_DECIMAL) {
        text_printf(data, ", \"precision\": \"%u\", \"scale\": \"%u\"", column->type.precision,
                    column->type.scale);
    }
    text_printf(data,
                ", \"aggregation_type\": \"%s\", \"is_nullable\": \"%s\", \"is_key\": \"%s\"}",
                is_key ? "" : fold_rule_name(column->fold), column->is_nullable ? "Yes" : "No",
                is_key ? "Yes" : "No");
}

Status answer_schema(Request *request, Text *data) {
    static const char *const models[] = {[MODEL_DUPLICATE] = "DUP_KEYS",
                                         [MODEL_UNIQUE] = "UNIQUE_KEYS",
                                         [MODEL_AGGREGATE] = "AGG_KEYS"};
    const TableSchema *schema = NULL;
    TRY(find_schema(request, &schema));
    text_append(data, "{\"status\": 200, ");
    if (schema->model != MODEL_VIEW) {
        text_printf(data, "\"keysType\": \"%s\", ", models[schema->model]);
    }
    text_append(data, "\"properties\": [");
    for (size_t position = 0; position < schema_visible_count(schema); position++) {
        text_append(data, position > 0 ? ", " : "");
        describe_column(data, &schema->columns[position], position < schema->key_count);
    }
    text_append(data, "]}");
    return OK;
}

Status answer_light_schema_change(Request *request, Text *data) {
    const TableSchema *schema = NULL;
    TRY(find_schema(request, &schema));
    if (schema->model == MODEL_VIEW) {
        return fail(ER_NON_UPDATABLE, "The columns of a view cannot be altered");
    }
    const char *name = request_text(request, "columnName");
    const ColumnDef *column = name != NULL ? schema_find_column(schema, name) : NULL;
    if (json_kind(request_member(request, "isDropColumn")) == JSON_KIND_TRUE && column != NULL &&
        column < schema->columns + schema->key_count) {
        return fail(ER_WRONG_ARGUMENTS, "Column [%s] is a key, so dropping it is no light change",
                    column->name);
    }
    text_append(data, "null");
    return OK;
}
