/* The formats for programs. */
#include "cli/shell/formats.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "format/json_quote.h"
#include "plan/plan.h"
#include "types/text_input.h"
#include "types/type.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <strings.h>

/* As the mariadb client writes for a program. */
static void write_tsv_row(Sheet *sheet, const ShownCell *cells) {
    static const char escapes[UINT8_MAX + 1] = {
        ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\\'] = '\\'};
    for (size_t index = 0; index < sheet->column_count; index++) {
        Bytes text = cells[index].text;
        for (size_t offset = 0; offset < text.length; offset++) {
            char escape = escapes[text.data[offset]];
            if (escape != 0) {
                putchar_unlocked('\\');
            }
            putchar_unlocked(escape != 0 ? escape : text.data[offset]);
        }
        putchar_unlocked(index + 1 == sheet->column_count ? '\n' : '\t');
    }
}

static void begin_tsv(Sheet *sheet) {
    write_tsv_row(sheet, sheet->heading);
}

static bool is_blank(Bytes text) {
    return text_without_spaces(text).length == 0;
}

/* Quotes tell an empty text, and the text \N, from NULL. */
static void write_csv_field(Bytes text) {
    bool needs_quotes = is_blank(text) || bytes_equal(text, bytes_of("\\N"));
    for (size_t offset = 0; offset < text.length && !needs_quotes; offset++) {
        uint8_t byte = text.data[offset];
        needs_quotes = byte == ',' || byte == '"' || byte == '\n' || byte == '\r';
    }
    if (!needs_quotes) {
        fwrite_unlocked(text.data, 1, text.length, stdout);
        return;
    }
    putchar_unlocked('"');
    for (size_t offset = 0; offset < text.length; offset++) {
        if (text.data[offset] == '"') {
            putchar_unlocked('"');
        }
        putchar_unlocked(text.data[offset]);
    }
    putchar_unlocked('"');
}

/* NULL is nothing at all, unless that would leave a blank line, which readers skip. */
static void write_csv_row(Sheet *sheet, const ShownCell *cells) {
    bool is_blank_row = true;
    for (size_t index = 0; index < sheet->column_count && is_blank_row; index++) {
        is_blank_row = cells[index].is_null || is_blank(cells[index].text);
    }
    for (size_t index = 0; index < sheet->column_count; index++) {
        if (!cells[index].is_null) {
            write_csv_field(cells[index].text);
        } else if (is_blank_row) {
            fputs_unlocked("\\N", stdout);
        }
        putchar_unlocked(index + 1 == sheet->column_count ? '\n' : ',');
    }
}

static void begin_csv(Sheet *sheet) {
    write_csv_row(sheet, sheet->heading);
}

/* A LARGEINT goes as text, as it does on the wire, and so do NaN and the infinities. */
static void append_json_value(Text *line, Type type, ShownCell cell) {
    bool is_number = type_is_number(type) && type.id != TYPE_LARGEINT && cell.text.length > 0 &&
                     isdigit(cell.text.data[cell.text.length - 1]);
    if (cell.is_null) {
        text_append(line, "null");
    } else if (type.id == TYPE_BOOLEAN) {
        text_append(line, bytes_equal(cell.text, bytes_of("0")) ? "false" : "true");
    } else if (is_number || type.id == TYPE_JSON) {
        text_append_bytes(line, cell.text);
    } else {
        json_quote(line, cell.text);
    }
}

static bool is_among(Bytes name, const ShownCell *names, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (bytes_equal(name, names[index].text)) {
            return true;
        }
    }
    return false;
}

/* Readers keep one value of a key, so a name that repeats gets its column's number. */
static void make_names_unique(Sheet *sheet) {
    size_t count = sheet->column_count;
    ShownCell *names = arena_copy(sheet->arena, sheet->heading, count * sizeof *names);
    for (size_t index = 0; index < count; index++) {
        Bytes name = names[index].text;
        for (size_t rivals = index; is_among(name, names, rivals); rivals = count) {
            name = bytes_of(arena_printf(sheet->arena, "%.*s_%zu", BYTES_FORMAT(name), index + 1));
        }
        names[index].text = name;
    }
    sheet->heading = names;
}

static void begin_json(Sheet *sheet) {
    make_names_unique(sheet);
    Text *line = ARENA_NEW(sheet->arena, Text);
    line->arena = sheet->arena;
    sheet->state = line;
}

static void write_json_object(Sheet *sheet, const ShownCell *cells) {
    Text *line = sheet->state;
    line->length = 0;
    for (size_t index = 0; index < sheet->column_count; index++) {
        text_append(line, index == 0 ? "{" : ",");
        json_quote(line, sheet->heading[index].text);
        text_append(line, ":");
        append_json_value(line, sheet->columns[index].type, cells[index]);
    }
    text_append(line, "}");
    fwrite_unlocked(line->data, 1, line->length, stdout);
}

static void write_json_item(Sheet *sheet, const ShownCell *cells) {
    fputs_unlocked(sheet->row_count == 0 ? "[" : ",\n ", stdout);
    write_json_object(sheet, cells);
}

static void end_json_array(Sheet *sheet) {
    puts(sheet->row_count == 0 ? "[]" : "]");
}

static void write_json_line(Sheet *sheet, const ShownCell *cells) {
    write_json_object(sheet, cells);
    putchar_unlocked('\n');
}

const Format tsv_format = {.name = "tsv", .begin = begin_tsv, .row = write_tsv_row};
static const Format csv_format = {.name = "csv", .begin = begin_csv, .row = write_csv_row};
static const Format json_format = {.name = "json",
                                   .needs_utf8 = true,
                                   .begin = begin_json,
                                   .row = write_json_item,
                                   .end = end_json_array};
static const Format jsonl_format = {
    .name = "jsonl", .needs_utf8 = true, .begin = begin_json, .row = write_json_line};

Status format_find(const char *name, const Format **out) {
    static const Format *const formats[] = {&table_format, &vertical_format, &tsv_format,
                                            &csv_format,   &json_format,     &jsonl_format};
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        if (strcasecmp(formats[index]->name, name) == 0) {
            *out = formats[index];
            return OK;
        }
    }
    return fail(ER_WRONG_VALUE, "'%s' is none of table, vertical, tsv, csv, json and jsonl", name);
}
