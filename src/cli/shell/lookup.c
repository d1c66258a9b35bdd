#include "cli/shell/lookup.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/backend.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "sql/lexer.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct Lookup {
    size_t column;
    Arena *arena;
    Words *words;
} Lookup;

static Status check_columns(void *context, const ResultColumn *columns, size_t column_count) {
    const Lookup *lookup = context;
    bool is_text = lookup->column < column_count && type_is_text(columns[lookup->column].type);
    return is_text ? OK : fail(ER_BAD_FIELD, "The answer lacks a column of text");
}

static Status keep_rows(void *context, const Batch *batch) {
    const Lookup *lookup = context;
    for (size_t row = 0; row < batch->row_count; row++) {
        Value value = vector_value(&batch->columns[lookup->column], row);
        if (!value.is_null) {
            LIST_PUSH(lookup->arena, lookup->words, arena_text(lookup->arena, value.text));
        }
    }
    return OK;
}

static Status ignore_completion(void *context, const Completion *completion) {
    (void)context;
    (void)completion;
    return OK;
}

void lookup_column(const Backend *backend, const char *sql, size_t column, Arena *arena,
                   Words *out) {
    Lookup lookup = {.column = column, .arena = arena, .words = out};
    Responder responder = {.columns = check_columns,
                           .rows = keep_rows,
                           .complete = ignore_completion,
                           .context = &lookup};
    Status status = backend->execute(backend->context, bytes_of(sql), &responder);
    (void)status;
}

const char *name_as_written(const char *name, Arena *arena) {
    Lexer lexer = lexer_over(bytes_of(name));
    Token token = lexer_next(&lexer);
    if (token.kind == TOKEN_WORD && token.text.length == strlen(name) &&
        !token_is_reserved(&token)) {
        return name;
    }
    Text quoted = {.arena = arena};
    text_append(&quoted, "`");
    for (; *name != '\0'; name++) {
        text_printf(&quoted, "%s%c", *name == '`' ? "`" : "", *name);
    }
    text_append(&quoted, "`");
    return text_string(&quoted);
}
