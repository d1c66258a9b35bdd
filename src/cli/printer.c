#include "cli/printer.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/interrupt.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/nested.h"
#include "vector/vector.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* A table's columns are fitted to the rows within this much text, and later rows stream. */
enum {
    HELD_BYTES_MAX = 1 << 20
};

typedef struct Printer {
    bool is_for_people;
    int64_t started_ns;
    Arena *arena; /* Of the result set under way, if there is one. */
    const ResultColumn *columns;
    size_t column_count;
    uint64_t row_count;
    size_t *widths;
    bool is_holding;
    LIST(Bytes) held_cells;
    size_t held_bytes;
} Printer;

static size_t display_width(Bytes text) {
    size_t width = 0;
    for (size_t offset = 0; offset < text.length;) {
        int32_t code = 0;
        utf8proc_ssize_t length =
            utf8proc_iterate(text.data + offset, (utf8proc_ssize_t)(text.length - offset), &code);
        width += length > 0 ? (size_t)utf8proc_charwidth(code) : 1;
        offset += (size_t)GREATER(length, 1);
    }
    return width;
}

static void print_repeated(char character, size_t count) {
    for (size_t index = 0; index < count; index++) {
        putchar_unlocked(character);
    }
}

static void print_rule(const Printer *printer) {
    for (size_t index = 0; index < printer->column_count; index++) {
        putchar_unlocked('+');
        print_repeated('-', printer->widths[index] + 2);
    }
    puts("+");
}

static void print_boxed(const Printer *printer, size_t index, Bytes text) {
    size_t width = display_width(text);
    size_t padding = GREATER(printer->widths[index], width) - width;
    bool is_number = type_is_number(printer->columns[index].type);
    putchar_unlocked('|');
    print_repeated(' ', 1 + (is_number ? padding : 0));
    fwrite_unlocked(text.data, 1, text.length, stdout);
    print_repeated(' ', 1 + (is_number ? 0 : padding));
    if (index + 1 == printer->column_count) {
        puts("|");
    }
}

static void print_escaped(const Printer *printer, size_t index, Bytes text) {
    static const char escapes[UINT8_MAX + 1] = {
        ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\\'] = '\\'};
    for (size_t offset = 0; offset < text.length; offset++) {
        char escape = escapes[text.data[offset]];
        if (escape != 0) {
            putchar_unlocked('\\');
        }
        putchar_unlocked(escape != 0 ? escape : text.data[offset]);
    }
    putchar_unlocked(index + 1 == printer->column_count ? '\n' : '\t');
}

static void print_cell(Printer *printer, size_t index, Bytes text) {
    if (printer->is_holding) {
        size_t width = display_width(text);
        printer->widths[index] = GREATER(printer->widths[index], width);
        printer->held_bytes += sizeof text + text.length;
        LIST_PUSH(printer->arena, &printer->held_cells,
                  bytes_at(arena_text(printer->arena, text), text.length));
    } else {
        (printer->is_for_people ? print_boxed : print_escaped)(printer, index, text);
    }
}

static void print_held(Printer *printer) {
    printer->is_holding = false;
    for (size_t cell = 0; cell < printer->held_cells.count; cell++) {
        if (cell == 0 || cell == printer->column_count) {
            print_rule(printer);
        }
        print_boxed(printer, cell % printer->column_count, printer->held_cells.items[cell]);
    }
}

static Status check_output(void) {
    TRY(interrupt_check());
    return ferror(stdout) ? fail(ER_ERROR_ON_WRITE, "Cannot write the answer: %s", strerror(errno))
                          : OK;
}

static Status on_columns(void *context, const ResultColumn *columns, size_t column_count) {
    Printer *printer = context;
    printer->arena = arena_create(NULL);
    printer->columns = columns;
    printer->column_count = column_count;
    printer->widths = ARENA_ARRAY(printer->arena, size_t, column_count);
    printer->is_holding = printer->is_for_people;
    for (size_t index = 0; index < column_count; index++) {
        print_cell(printer, index, bytes_of(columns[index].name));
    }
    return OK;
}

static Status on_rows(void *context, const Batch *batch) {
    Printer *printer = context;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Vector *shown = arena_copy(arena, batch->columns, batch->column_count * sizeof *shown);
    for (size_t index = 0; index < printer->column_count; index++) {
        TRY(vector_show(arena, NULL, printer->columns[index].type, batch->row_count,
                        &shown[index]));
    }
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t index = 0; index < printer->column_count; index++) {
            char scratch[VALUE_TEXT_BYTES];
            Type type = shown[index].layout == LAYOUT_STRING ? type_of(TYPE_STRING)
                                                             : printer->columns[index].type;
            Value value = vector_value(&shown[index], row);
            print_cell(printer, index,
                       value.is_null ? bytes_of("NULL") : format_value(type, &value, scratch));
        }
        if (printer->is_holding && printer->held_bytes > HELD_BYTES_MAX) {
            print_held(printer);
        }
    }
    printer->row_count += batch->row_count;
    return check_output();
}

static void print_summary(Printer *printer, const Completion *completion) {
    double elapsed_ms = (double)(clock_now_ns() - printer->started_ns) / NS_PER_MS;
    bool has_rows = printer->arena != NULL;
    if (printer->is_holding) {
        print_held(printer);
    }
    if (has_rows) {
        print_rule(printer);
    }
    uint64_t count = has_rows ? printer->row_count : completion->affected_rows;
    printf("%s%" PRIu64 " row%s%s (%.1f ms)\n", has_rows ? "" : "OK, ", count,
           count == 1 ? "" : "s", has_rows ? "" : " affected", elapsed_ms);
    if (completion->info != NULL) {
        puts(completion->info);
    }
    putchar_unlocked('\n');
}

static Status on_complete(void *context, const Completion *completion) {
    Printer *printer = context;
    if (printer->is_for_people) {
        print_summary(printer, completion);
    }
    arena_destroy(printer->arena);
    *printer = (Printer){.is_for_people = printer->is_for_people, .started_ns = clock_now_ns()};
    fflush(stdout);
    return check_output();
}

Status print_answers(const Backend *backend, Bytes sql, bool is_for_people) {
    Printer printer = {.is_for_people = is_for_people, .started_ns = clock_now_ns()};
    Responder responder = {
        .columns = on_columns, .rows = on_rows, .complete = on_complete, .context = &printer};
    Status status = backend->execute(backend->context, sql, &responder);
    arena_destroy(printer.arena);
    fflush(stdout);
    return status;
}
