#include "cli/shell/printer.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/interrupt.h"
#include "cli/shell/formats.h"
#include "cli/shell/lookup.h"
#include "cli/shell/meter.h"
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
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

typedef struct Printer {
    PrintStyle style;
    bool is_text_only;
    bool may_reach_terminal; /* Rows could land on the meter's line. */
    int64_t started_ns;
    Sheet sheet; /* Its arena is NULL between result sets. */
    ShownCell *cells;
    char *scratch; /* VALUE_TEXT_BYTES for each cell. */
    bool has_warnings;
} Printer;

static Status check_output(void) {
    TRY(interrupt_check());
    return ferror(stdout) ? fail(ER_ERROR_ON_WRITE, "Cannot write the answer: %s", strerror(errno))
                          : OK;
}

static Status on_columns(void *context, const ResultColumn *columns, size_t column_count) {
    Printer *printer = context;
    Arena *arena = arena_create(NULL);
    ShownCell *heading = ARENA_ARRAY(arena, ShownCell, column_count);
    for (size_t index = 0; index < column_count; index++) {
        heading[index].text = bytes_of(columns[index].name);
    }
    printer->sheet = (Sheet){
        .arena = arena, .columns = columns, .column_count = column_count, .heading = heading};
    printer->cells = ARENA_ARRAY(arena, ShownCell, column_count);
    printer->scratch = arena_allocate(arena, column_count * VALUE_TEXT_BYTES);
    if (printer->style.format->begin != NULL) {
        meter_hide(printer->style.meter);
        printer->style.format->begin(&printer->sheet);
        meter_resume(printer->style.meter);
    }
    return OK;
}

static bool is_utf8(Bytes text) {
    for (size_t offset = 0; offset < text.length;) {
        utf8proc_ssize_t length = utf8proc_iterate(
            text.data + offset, (utf8proc_ssize_t)(text.length - offset), &(int32_t){0});
        if (length < 0) {
            return false;
        }
        offset += (size_t)length;
    }
    return true;
}

static Status check_cells(const Printer *printer) {
    const Sheet *sheet = &printer->sheet;
    const Format *format = printer->style.format;
    for (size_t index = 0; format->needs_utf8 && index < sheet->column_count; index++) {
        if (!is_utf8(printer->cells[index].text)) {
            return fail(ER_WRONG_VALUE,
                        "Column '%s' of row %" PRIu64 " is not UTF-8, which %s cannot hold. "
                        "Select hex() or to_base64() of it",
                        sheet->columns[index].name, sheet->row_count + 1, format->name);
        }
    }
    return OK;
}

static Status on_rows(void *context, const Batch *batch) {
    Printer *printer = context;
    Sheet *sheet = &printer->sheet;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Vector *shown = arena_copy(arena, batch->columns, batch->column_count * sizeof *shown);
    for (size_t index = 0; index < sheet->column_count; index++) {
        if (!printer->is_text_only) {
            TRY(vector_show(arena, NULL, sheet->columns[index].type, batch->row_count,
                            &shown[index]));
        }
    }
    meter_hide(printer->may_reach_terminal ? printer->style.meter : NULL);
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t index = 0; index < sheet->column_count; index++) {
            char *scratch = printer->scratch + (index * VALUE_TEXT_BYTES);
            Type type = shown[index].layout == LAYOUT_STRING ? type_of(TYPE_STRING)
                                                             : sheet->columns[index].type;
            Value value = vector_value(&shown[index], row);
            printer->cells[index] = (ShownCell){
                .text = value.is_null ? bytes_of("NULL") : format_value(type, &value, scratch),
                .is_null = value.is_null};
        }
        TRY(check_cells(printer));
        printer->style.format->row(sheet, printer->cells);
        sheet->row_count++;
    }
    meter_resume(sheet->is_holding ? printer->style.meter : NULL);
    return check_output();
}

static void print_summary(const Printer *printer, const Completion *completion, FILE *out) {
    double elapsed_ms = (double)(clock_now_ns() - printer->started_ns) / NS_PER_MS;
    bool has_rows = printer->sheet.arena != NULL;
    bool is_long = elapsed_ms >= 1000;
    uint64_t count = has_rows ? printer->sheet.row_count : completion->affected_rows;
    fprintf(out, "%s%" PRIu64 " row%s%s (%.*f %s)\n", has_rows ? "" : "OK, ", count,
            count == 1 ? "" : "s", has_rows ? "" : " affected", is_long ? 2 : 1,
            is_long ? elapsed_ms / 1000 : elapsed_ms, is_long ? "s" : "ms");
    if (completion->info != NULL) {
        print_escaped(completion->info, out);
        fputc('\n', out);
    }
}

static Status on_complete(void *context, const Completion *completion) {
    Printer *printer = context;
    const Format *format = printer->style.format;
    meter_hide(printer->style.meter);
    if (printer->sheet.arena != NULL && format->end != NULL) {
        format->end(&printer->sheet);
    }
    if (format->is_for_people) {
        print_summary(printer, completion, stdout);
        putchar_unlocked('\n');
    }
    fflush(stdout);
    if (!format->is_for_people && printer->style.shows_timing) {
        print_summary(printer, completion, stderr);
    }
    arena_destroy(printer->sheet.arena);
    printer->sheet = (Sheet){0};
    printer->has_warnings = completion->warning_count > 0;
    printer->started_ns = clock_now_ns();
    meter_restart(printer->style.meter);
    return check_output();
}

static void print_warnings(const Backend *backend) {
    enum {
        MESSAGE_COLUMN = 2
    };
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Words messages = {0};
    lookup_column(backend, "SHOW WARNINGS", MESSAGE_COLUMN, arena, &messages);
    LIST_EACH (message, &messages) {
        fputs("Warning: ", stdout);
        print_escaped(*message, stdout);
        putchar_unlocked('\n');
    }
    putchar_unlocked('\n');
}

Status print_answers(const Backend *backend, Bytes sql, PrintStyle style) {
    struct stat output;
    Printer printer = {.style = style,
                       .is_text_only = backend->answers_in_text,
                       .may_reach_terminal = style.meter != NULL &&
                                             fstat(STDOUT_FILENO, &output) == 0 &&
                                             !S_ISREG(output.st_mode),
                       .started_ns = clock_now_ns()};
    Responder responder = {
        .columns = on_columns, .rows = on_rows, .complete = on_complete, .context = &printer};
    meter_restart(style.meter);
    Status status = backend->execute(backend->context, sql, &responder);
    meter_hide(style.meter);
    arena_destroy(printer.sheet.arena);
    if (status == OK && printer.has_warnings && style.format->is_for_people) {
        print_warnings(backend);
    }
    fflush(stdout);
    return status;
}
