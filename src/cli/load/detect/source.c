#include "cli/load/detect/source.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/load/detect/encoding.h"
#include "cli/load/detect/stored_file.h"
#include "cli/load/flags.h"
#include "cli/load/progress.h"
#include "cli/load/table/target.h"
#include "format/columnar/column_file.h"
#include "format/csv_syntax.h"
#include "format/infer/layout/head.h"
#include "format/infer/layout/layout.h"
#include "format/infer/profile.h"
#include "format/infer/rows.h"
#include "kernel/delimit.h"
#include "types/text_input.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    HEAD_LINES_MIN = 20,
    HEAD_BYTES_MAX = 64 << 20,
};

typedef struct Survey {
    Source *source;
    Arena *arena;
    bool has_bare_cells;
    Example last_row;       /* Its first cell that is not blank. */
    uint64_t *recent_lines; /* A ring, when last rows are to be skipped. */
    uint64_t recent_count;
    const char *encoding;
    uint64_t hollow_count; /* Of rows that have fields, but no value in any. */
    uint64_t first_hollow_line;
} Survey;

static void add_column(Source *source, Arena *arena, const char *name) {
    SourceColumn column = {
        .name = name, .is_unnamed = name[0] == '\0', .profile = profile_create()};
    if (column.is_unnamed) {
        column.name = arena_printf(arena, "c%zu", source->columns.count + 1);
    }
    LIST_PUSH(arena, &source->columns, column);
}

MUST_CHECK static Status examine_column_file(Source *source, Arena *arena) {
    const StoredFile *stored = source->file;
    const ColumnFile *file = NULL;
    TRY(stored->format->open(&stored->input, (ColumnFileOptions){0}, arena, NULL, &file));
    for (size_t index = 0; index < file->column_count; index++) {
        add_column(source, arena, file->columns[index].name);
        source->columns.items[index].stored = &file->columns[index];
    }
    source->has_names = true;
    source->row_count = file->row_count;
    return OK;
}

MUST_CHECK static Status read_head(const StoredFile *file, uint64_t skipped_lines, Buffer *text,
                                   Head *out) {
    CLEANUP(file_reader_free) FileReader reader = file_reader_create(file, NULL);
    uint64_t line_count = 0;
    while (!reader.is_over && text->size < HEAD_BYTES_MAX &&
           line_count < skipped_lines + HEAD_LINES_MIN) {
        Bytes piece;
        TRY(file_reader_next(&reader, &piece));
        TRY(buffer_append(text, piece.data, piece.length));
        size_t feeds = delimit_kernels()->count(piece.data, piece.length, '\n');
        line_count += feeds > 0 ? feeds : delimit_kernels()->count(piece.data, piece.length, '\r');
    }
    *out = (Head){buffer_bytes(text), reader.is_over};
    return text_without_spaces(out->text).length > 0 ? OK : fail(ER_WRONG_VALUE, "it is empty");
}

static bool is_json(const char *path, const LoadFlags *flags, Bytes text) {
    if (flags->format != NULL) {
        return strcasecmp(flags->format, "json") == 0;
    }
    text = text_without_spaces(text);
    Bytes rest = text_without_spaces(bytes_at(text.data + 1, text.length - 1));
    const char *followers = text.data[0] == '{' ? "\"}" : "{]";
    bool begins_so = (text.data[0] == '{' || text.data[0] == '[') && rest.length > 0 &&
                     strchr(followers, rest.data[0]) != NULL;
    const char *dot = strrchr(path, '.');
    return begins_so || (dot != NULL && strcasestr(dot, "json") != NULL && !strchr(dot, '/'));
}

static bool has_column(const Source *source, const char *name) {
    LIST_EACH (column, &source->columns) {
        if (strcmp(column->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Spreadsheets repeat names, and tables cannot. */
static const char *distinct_name(const Source *source, const char *written, Arena *arena) {
    const char *folded = fold_name(bytes_of(written), arena);
    const char *name = folded;
    for (size_t number = 2; has_column(source, name); number++) {
        name = arena_printf(arena, "%s_%zu", folded, number);
    }
    return name;
}

static bool is_known_name(const void *target, Bytes name) {
    return target_find(target, name) != NULL;
}

MUST_CHECK static Status find_layout(Source *source, const LoadFlags *flags, const Target *target,
                                     Arena *arena) {
    CLEANUP(buffer_free) Buffer text = {0};
    Head head;
    TRY(read_head(source->file, flags->layout.skipped_lines.value, &text, &head));
    TextLayout *layout = &source->layout;
    if (is_json(source->name, flags, head.text)) {
        *layout = (TextLayout){.syntax.is_json = true, .end_line = UINT64_MAX};
        source->has_names = true;
        return OK;
    }
    CLEANUP(arena_cleanup) Arena *scratch = arena_create(NULL);
    HeadRows rows;
    LayoutHints hints = flags->layout;
    hints.is_known_name = is_known_name;
    hints.context = target;
    TRY(head_split(head, &hints, scratch, &rows));
    TRY(layout_detect(&rows, &hints, arena, layout));
    Bytes *separator = &layout->syntax.dialect.separator;
    *separator = bytes_of(arena_text(arena, *separator));
    source->has_names = layout->names != NULL;
    for (size_t index = 0; index < layout->width; index++) {
        add_column(source, arena,
                   source->has_names ? distinct_name(source, layout->names[index], arena) : "");
    }
    return OK;
}

static Status note_line(void *context, const Row *row) {
    Survey *survey = context;
    const TextLayout *layout = &survey->source->layout;
    if (row->line >= layout->first_line && !layout_passes_over(layout, row)) {
        survey->recent_lines[survey->source->row_count++ % survey->recent_count] = row->line;
    }
    return OK;
}

/* Spreadsheets leave such rows as gaps, but a database may mean a row of NULLs. */
static void note_if_hollow(Survey *survey, const Row *row) {
    const TextLayout *layout = &survey->source->layout;
    bool is_in_table = row->line >= layout->first_line && row->line < layout->end_line;
    if (is_in_table && row->cell_count > 1 && row_is_blank(row) && survey->hollow_count++ == 0) {
        survey->first_hollow_line = row->line;
    }
}

static Status profile_row(void *context, const Row *row) {
    Survey *survey = context;
    Source *source = survey->source;
    bool is_data;
    TRY(layout_admit(&source->layout, row, &is_data));
    if (!is_data) {
        note_if_hollow(survey, row);
        return OK;
    }
    while (source->layout.syntax.is_json && source->columns.count < row->cell_count) {
        add_column(source, survey->arena, "");
    }
    size_t count = LESSER(row->cell_count, source->columns.count);
    size_t first = count;
    for (size_t index = count; index-- > 0;) {
        Cell cell = row->cells[index];
        profile_add(&source->columns.items[index].profile, cell, row->line);
        survey->has_bare_cells |= cell.kind != CELL_QUOTED && index < source->layout.least_width;
        first = cell.text.length > 0 ? index : first;
    }
    survey->last_row = example_of(first < count ? row->cells[first].text : bytes_of(""), row->line);
    source->row_count++;
    return OK;
}

MUST_CHECK static Status scan_file(Survey *survey, RowSink sink) {
    Source *source = survey->source;
    CLEANUP(file_reader_free) FileReader reader = file_reader_create(source->file, "Examining");
    CLEANUP(row_scanner_free)
    RowScanner scanner =
        row_scanner_create(source->layout.syntax, sink, survey, survey->arena, NULL);
    source->row_count = 0;
    while (!reader.is_over) {
        Bytes piece;
        TRY(file_reader_next(&reader, &piece));
        TRY(row_scanner_write(&scanner, piece, reader.is_over));
    }
    for (size_t index = 0; index < LESSER(scanner.keys.count, source->columns.count); index++) {
        SourceColumn *column = &source->columns.items[index];
        column->is_unnamed = scanner.keys.items[index][0] == '\0';
        column->name = column->is_unnamed ? column->name : scanner.keys.items[index];
    }
    survey->encoding = reader.decoder.name;
    return OK;
}

MUST_CHECK static Status skip_last_rows(Survey *survey, uint64_t count) {
    survey->recent_count = count;
    survey->recent_lines = ARENA_ARRAY(survey->arena, uint64_t, count);
    TRY(scan_file(survey, note_line));
    Source *source = survey->source;
    source->layout.end_line = survey->recent_lines[source->row_count % count];
    return OK;
}

MUST_CHECK static Status check_for_totals(const Example *last_row) {
    static const char *const words[] = {"total",  "totals", "grand total", "sum", "summe",
                                        "gesamt", "totale", "totaal",      "合计"};
    Bytes text = text_without_spaces(bytes_of(last_row->text));
    text.length -= text.length > 0 && text.data[text.length - 1] == ':';
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (bytes_equal_text_nocase(text, words[index])) {
            return fail(ER_WRONG_VALUE,
                        "line %" PRIu64 ", '%s', looks like a row of totals. Leave it out with "
                        "--skip-last 1, or load it with --skip-last 0",
                        last_row->line, last_row->text);
        }
    }
    return OK;
}

static void describe_delimited(const TextLayout *layout, Text *text) {
    const CsvDialect *dialect = &layout->syntax.dialect;
    Bytes separator = dialect->separator;
    if (layout->width == 1) {
        text_append(text, "one column");
    } else if (separator.data[0] < ' ') {
        text_append(text, separator.data[0] == '\t' ? "separated by tabs"
                                                    : "separated by a control character");
    } else {
        text_printf(text, "separated by '%.*s'", BYTES_FORMAT(separator));
    }
    if (dialect->enclose != '"') {
        text_printf(text, dialect->enclose == CSV_NO_BYTE ? ", no quoting" : ", quoted with %c",
                    dialect->enclose);
    }
    text_append(text, dialect->escape != CSV_NO_BYTE ? ", backslash escapes" : "");
    text_append(text, layout->syntax.trims_spaces ? ", spaces trimmed" : "");
    text_append(text, layout->names != NULL ? ", with a header" : ", no header");
}

static void remark_on(const Survey *survey) {
    const Source *source = survey->source;
    const TextLayout *layout = &source->layout;
    const char *encoding = survey->encoding;
    Text text = {.arena = survey->arena};
    if (source->file->format != NULL) {
        text_append(&text, source->file->format->name);
    } else if (layout->syntax.is_json) {
        text_append(&text, "JSON");
    } else {
        describe_delimited(layout, &text);
    }
    if (encoding != NULL && strcasecmp(encoding, "UTF-8") != 0) {
        text_printf(&text, ", read as %s (see --encoding)", encoding);
    }
    if (source->file->compression != NULL) {
        text_printf(&text, ", %s", source->file->compression);
    }
    progress_remark(source->name, "%s", text_string(&text));
    if (layout->title_lines > 0) {
        progress_remark(source->name, "the table begins after line %" PRIu64 " (see --skip-lines)",
                        layout->title_lines);
    }
    if (layout->is_header_guessed) {
        progress_remark(source->name,
                        "line %" PRIu64 " is taken for the header; if it is data, give "
                        "--header-lines 0",
                        layout->first_line - 1);
    }
    if (survey->hollow_count > 0) {
        progress_remark(source->name,
                        "rows whose fields are all empty are left out: %" PRIu64
                        ", the first at line %" PRIu64,
                        survey->hollow_count, survey->first_hollow_line);
    }
}

Status source_examine(const char *path, const LoadFlags *flags, const Target *target, Arena *arena,
                      Source *out) {
    *out = (Source){.name = path};
    TRY(stored_file_open(path, flags->format, arena, &out->file));
    out->file->encoding = flags->encoding;
    Survey survey = {.source = out, .arena = arena};
    if (out->file->format != NULL) {
        TRY(examine_column_file(out, arena));
    } else {
        TRY(find_layout(out, flags, target, arena));
        GivenCount skipped = flags->skipped_last_rows;
        TRY(skipped.value > 0 ? skip_last_rows(&survey, skipped.value) : OK);
        TRY(scan_file(&survey, profile_row));
        bool may_have_totals =
            !skipped.is_given && !out->layout.syntax.is_json && out->row_count > 1;
        TRY(may_have_totals ? check_for_totals(&survey.last_row) : OK);
        out->is_all_quoted = !survey.has_bare_cells;
    }
    remark_on(&survey);
    return OK;
}
