#include "vector/nested.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "types/packed_text.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    VIEWS_AT_ONCE = 128
};

Status items_append_to(Items items, size_t first, size_t count, Column *out) {
    if (count == 0) {
        return OK;
    }
    ASSERT(first + count <= items.count);
    /* Appending all rows of a flat vector only copies bytes, so they need not be aligned. */
    Vector source = {.layout = items.layout, .values = items.values, .nulls = items.nulls};
    if (items.layout != LAYOUT_STRING) {
        source = vector_from(&source, first);
        return column_append(out, &source, NULL, count);
    }
    StringView views[VIEWS_AT_ONCE + (READ_PADDING / sizeof(StringView))];
    source.values = views;
    for (size_t start = first; start < first + count; start += VIEWS_AT_ONCE) {
        size_t view_count = LESSER(first + count - start, VIEWS_AT_ONCE);
        for (size_t index = 0; index < view_count; index++) {
            Bytes text = items_text(&items, start + index);
            views[index] = string_view(text.data, text.length);
        }
        source.nulls = items.nulls != NULL ? items.nulls + start : NULL;
        TRY(column_append(out, &source, NULL, view_count));
    }
    return OK;
}

static void release_column(void *column) {
    column_free(column);
}

Status vector_show(Arena *arena, Budget *budget, Type type, size_t row_count, Vector *vector) {
    if (!type_is_packed(type)) {
        return OK;
    }
    Column *texts = ARENA_NEW(arena, Column);
    *texts = column_create(LAYOUT_STRING, budget);
    arena_defer(arena, release_column, texts);
    TRY(column_prepare(texts, row_count));
    CLEANUP(buffer_free) Buffer text = {.budget = budget};
    for (size_t row = 0; row < row_count; row++) {
        Value value = vector_value(vector, row);
        value.is_null |= type_is_sketch(type);
        text.size = 0;
        TRY(value.is_null ? OK : format_packed(type, value.text, &text));
        value.text = buffer_bytes(&text);
        TRY(column_set_value(texts, row, &value));
    }
    *vector = column_vector(texts);
    return OK;
}
