/* The formats for people. Stored text cannot steer the terminal: its control characters are shown
 * as escapes, and its line breaks stay within its cell. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "cli/shell/formats.h"
#include "plan/plan.h"
#include "types/type.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* Columns are fitted to the rows within this much text, and later rows stream. */
enum {
    HELD_BYTES_MAX = 1 << 20
};

typedef struct Table {
    size_t *widths;
    Bytes *unprinted; /* Of each cell of the row in hand. */
    LIST(ShownCell) held_cells;
    size_t held_bytes;
} Table;

/* Gives the width of one line, and prints it if `out` is not NULL. */
static size_t show_line(Bytes line, FILE *out) {
    size_t width = 0;
    for (size_t offset = 0; offset < line.length;) {
        int32_t code = 0;
        utf8proc_ssize_t length =
            utf8proc_iterate(line.data + offset, (utf8proc_ssize_t)(line.length - offset), &code);
        Bytes shown = bytes_at(line.data + offset, (size_t)GREATER(length, 1));
        offset += shown.length;
        char escape[sizeof "\\x00"];
        if (length < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
            snprintf(escape, sizeof escape, "\\x%02x", shown.data[shown.length - 1]);
            shown = bytes_of(shown.data[0] == '\t' ? "\\t" : escape);
            width += shown.length;
        } else {
            width += (size_t)utf8proc_charwidth(code);
        }
        if (out != NULL) {
            fwrite_unlocked(shown.data, 1, shown.length, out);
        }
    }
    return width;
}

static Bytes take_line(Bytes *text) {
    if (text->length == 0) {
        return *text;
    }
    const uint8_t *end = memchr(text->data, '\n', text->length);
    Bytes line = bytes_at(text->data, end != NULL ? (size_t)(end - text->data) : text->length);
    size_t taken = line.length + (end != NULL);
    *text = bytes_at(text->data + taken, text->length - taken);
    return line;
}

void print_escaped(const char *text, FILE *out) {
    for (Bytes rest = bytes_of(text); rest.length > 0;) {
        show_line(take_line(&rest), out);
        fputs(rest.length > 0 ? "\n" : "", out);
    }
}

void print_error(Status status) {
    fprintf(stderr, "ERROR %d: ", status);
    print_escaped(status_message(), stderr);
    fputc('\n', stderr);
}

static size_t width_of(Bytes text) {
    size_t width = 0;
    while (text.length > 0) {
        size_t line_width = show_line(take_line(&text), NULL);
        width = GREATER(width, line_width);
    }
    return width;
}

static void print_repeated(char character, size_t count) {
    for (size_t index = 0; index < count; index++) {
        putchar_unlocked(character);
    }
}

static void print_rule(const Sheet *sheet) {
    const Table *table = sheet->state;
    for (size_t index = 0; index < sheet->column_count; index++) {
        putchar_unlocked('+');
        print_repeated('-', table->widths[index] + 2);
    }
    puts("+");
}

static void print_boxed(const Sheet *sheet, const ShownCell *cells) {
    const Table *table = sheet->state;
    for (size_t index = 0; index < sheet->column_count; index++) {
        table->unprinted[index] = cells[index].text;
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t index = 0; index < sheet->column_count; index++) {
            Bytes line = take_line(&table->unprinted[index]);
            has_more |= table->unprinted[index].length > 0;
            size_t width = show_line(line, NULL);
            size_t padding = GREATER(table->widths[index], width) - width;
            bool is_number = type_is_number(sheet->columns[index].type);
            putchar_unlocked('|');
            print_repeated(' ', 1 + (is_number ? padding : 0));
            show_line(line, stdout);
            print_repeated(' ', 1 + (is_number ? 0 : padding));
        }
        puts("|");
    }
}

static void print_held(Sheet *sheet) {
    const Table *table = sheet->state;
    sheet->is_holding = false;
    for (size_t cell = 0; cell < table->held_cells.count; cell += sheet->column_count) {
        if (cell <= sheet->column_count) {
            print_rule(sheet);
        }
        print_boxed(sheet, &table->held_cells.items[cell]);
    }
}

static void hold_row(Sheet *sheet, const ShownCell *cells) {
    Table *table = sheet->state;
    for (size_t index = 0; index < sheet->column_count; index++) {
        Bytes text = cells[index].text;
        size_t width = width_of(text);
        table->widths[index] = GREATER(table->widths[index], width);
        table->held_bytes += sizeof(ShownCell) + text.length;
        LIST_PUSH(sheet->arena, &table->held_cells,
                  {.text = bytes_at(arena_text(sheet->arena, text), text.length)});
    }
}

static void begin_table(Sheet *sheet) {
    Table *table = ARENA_NEW(sheet->arena, Table);
    table->widths = ARENA_ARRAY(sheet->arena, size_t, sheet->column_count);
    table->unprinted = ARENA_ARRAY(sheet->arena, Bytes, sheet->column_count);
    sheet->state = table;
    sheet->is_holding = true;
    hold_row(sheet, sheet->heading);
}

static void add_table_row(Sheet *sheet, const ShownCell *cells) {
    if (!sheet->is_holding) {
        print_boxed(sheet, cells);
        return;
    }
    hold_row(sheet, cells);
    if (((const Table *)sheet->state)->held_bytes > HELD_BYTES_MAX) {
        print_held(sheet);
    }
}

static void end_table(Sheet *sheet) {
    if (sheet->is_holding) {
        print_held(sheet);
    }
    print_rule(sheet);
}

static void print_vertical_row(Sheet *sheet, const ShownCell *cells) {
    size_t name_width = 0;
    for (size_t index = 0; index < sheet->column_count; index++) {
        size_t width = show_line(sheet->heading[index].text, NULL);
        name_width = GREATER(name_width, width);
    }
    printf("-- row %" PRIu64 " --\n", sheet->row_count + 1);
    for (size_t index = 0; index < sheet->column_count; index++) {
        Bytes name = sheet->heading[index].text;
        print_repeated(' ', name_width - show_line(name, NULL));
        show_line(name, stdout);
        fputs_unlocked(": ", stdout);
        Bytes text = cells[index].text;
        do {
            show_line(take_line(&text), stdout);
            putchar_unlocked('\n');
            print_repeated(' ', text.length > 0 ? name_width + strlen(": ") : 0);
        } while (text.length > 0);
    }
}

const Format table_format = {.name = "table",
                             .is_for_people = true,
                             .begin = begin_table,
                             .row = add_table_row,
                             .end = end_table};
const Format vertical_format = {
    .name = "vertical", .is_for_people = true, .row = print_vertical_row};
