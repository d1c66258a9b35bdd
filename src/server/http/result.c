#include "server/http/result.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "format/json_quote.h"
#include "plan/plan.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char *shown_type(const JsonResult *result, Type type) {
    const char *name = type_name(type, result->json->arena);
    if (result->is_verbatim) {
        return name;
    }
    char *brief = arena_text(result->json->arena, bytes_at(name, strcspn(name, "(<")));
    for (char *next = brief; *next != '\0'; next++) {
        *next = (char)toupper((unsigned char)*next);
    }
    return brief;
}

void json_result_begin(JsonResult *result, const ResultColumn *columns, size_t column_count) {
    Text *json = result->json;
    result->columns = columns;
    result->row_count = 0;
    result->is_cut = false;
    text_append(json, "\"meta\": [");
    for (size_t index = 0; index < column_count; index++) {
        text_append(json, index > 0 ? ", {\"name\": " : "{\"name\": ");
        json_quote(json, bytes_of(columns[index].name));
        text_append(json, ", \"type\": ");
        json_quote(json, bytes_of(shown_type(result, columns[index].type)));
        text_append(json, "}");
    }
    text_append(json, "], \"data\": [");
}

static void append_value(const JsonResult *result, Type type, const Value *value) {
    char scratch[VALUE_TEXT_BYTES];
    if (value->is_null) {
        text_append(result->json, "null");
        return;
    }
    Bytes text = type_is_packed(type) ? value->text : format_value(type, value, scratch);
    bool is_number = type_is_float(type) ? isfinite(value->real) : type_is_number(type);
    if (result->is_verbatim || !(is_number || type.id == TYPE_BOOLEAN)) {
        json_quote(result->json, text);
    } else if (type.id == TYPE_BOOLEAN) {
        text_append(result->json, value->integer != 0 ? "true" : "false");
    } else {
        text_append_bytes(result->json, text);
    }
}

Status json_result_add(JsonResult *result, const Batch *batch) {
    Text *json = result->json;
    size_t count = LESSER(batch->row_count, result->rows_max - result->row_count);
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Vector *shown = arena_copy(arena, batch->columns, batch->column_count * sizeof *shown);
    for (size_t index = 0; index < batch->column_count && count > 0; index++) {
        TRY(vector_show(arena, NULL, result->columns[index].type, count, &shown[index]));
    }
    size_t row = 0;
    for (; row < count && json->length <= ANSWER_BYTES_MAX; row++) {
        text_append(json, result->row_count++ > 0 ? ", [" : "[");
        for (size_t index = 0; index < batch->column_count; index++) {
            Value value = vector_value(&shown[index], row);
            text_append(json, index > 0 ? ", " : "");
            append_value(result, result->columns[index].type, &value);
        }
        text_append(json, "]");
        TRY(arena_check(json->arena));
    }
    result->is_cut |= row < batch->row_count;
    return OK;
}

void json_result_end(JsonResult *result) {
    text_append(result->json, "]");
    result->columns = NULL;
}
