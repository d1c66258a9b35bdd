#include "connector/file/text/relation.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/file/file_set.h"
#include "connector/file/text/feed.h"
#include "connector/file/text/source.h"
#include "connector/text/format/format.h"
#include "connector/text/options.h"
#include "format/columnar/input.h"
#include "format/csv_syntax.h"
#include "format/infer/layout/head.h"
#include "format/infer/layout/layout.h"
#include "format/infer/rows.h"
#include "format/infer/sample.h"
#include "io/output.h"
#include "sql/parser.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/string_view.h"
#include "types/text_input.h"
#include "types/type.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SAMPLE_BYTES = 1 << 20,
    HEADER_BYTES = 64 << 10,
    GUESSED_FIELD_BYTES = 10,
    GUESSED_EXPANSION = 4,
};

static const Relation *complete_relation(Query *query, TextSource source, Relation *relation) {
    source.field_count = relation->column_count - source.set->keys.count;
    for (size_t index = 0; index < source.set->file_count; index++) {
        const RandomInput *input = &source.set->files[index].input;
        double expansion = compression_of_suffix(input->name) != NULL ? GUESSED_EXPANSION : 1;
        relation->row_count += (double)input->size_bytes * expansion / GUESSED_FIELD_BYTES /
                               (double)relation->column_count;
    }
    relation->connector = &text_file_connector;
    relation->source = arena_copy(query->arena, &source, sizeof source);
    return relation;
}

MUST_CHECK static Status make_relation(Query *query, TextSource source, ColumnDefs columns,
                                       const Relation **out) {
    Relation *relation = NULL;
    TRY(file_set_relation(source.set, query, columns, &relation));
    *out = complete_relation(query, source, relation);
    return OK;
}

const Relation *relation_of_declared_text(Query *query, const FileSet *set, ColumnDefs columns,
                                          const TextOptions *options) {
    Relation relation = {
        .name = set->name, .columns = columns.items, .column_count = columns.count};
    return complete_relation(query, (TextSource){.set = set, .options = *options},
                             arena_copy(query->arena, &relation, sizeof relation));
}

MUST_CHECK static Status read_schema(Query *query, const char *schema, ColumnDefs *out) {
    for (const char *next = schema; *(next += strspn(next, "; ")) != '\0';) {
        size_t length = strcspn(next, ";");
        size_t name_length = strcspn(next, ":;");
        const char *name =
            arena_text(query->arena, text_without_spaces(bytes_at(next, name_length)));
        if (name_length == length || column_defs_find(out, name) < out->count) {
            return fail(ER_WRONG_ARGUMENTS,
                        "Property [csv_schema] must be like 'a:int;b:string', with no name twice");
        }
        Type type;
        Bytes spelling = bytes_at(next + name_length + 1, length - name_length - 1);
        if (parse_type_text(query, arena_text(query->arena, spelling), &type) != OK) {
            return fail(ER_WRONG_ARGUMENTS, "Property [csv_schema], column '%s': %s", name,
                        status_message());
        }
        column_defs_add(out, query->arena, name, type);
        next += length;
    }
    return OK;
}

/* About the first `length` bytes of a file, which lie in `*feed`. */
MUST_CHECK static Status peek_at(TextFeed *feed, size_t length, TextSample *out) {
    TRY(set_file_blame(feed->file, text_feed_peek(feed, length)));
    Bytes text = buffer_bytes(&feed->text);
    size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    bool has_mark =
        text.length >= mark_bytes && memcmp(text.data, BYTE_ORDER_MARK, mark_bytes) == 0;
    out->text = has_mark ? bytes_at(text.data + mark_bytes, text.length - mark_bytes) : text;
    out->is_whole = text.length <= length && feed->offset == feed->file->input.size_bytes;
    out->text.length = LESSER(out->text.length, length);
    return OK;
}

MUST_CHECK static Status sample_csv(Query *query, const TextSource *source, SetFile *file,
                                    size_t length, Arena *arena, Type *out) {
    const TextOptions *options = &source->options;
    CLEANUP(text_feed_close) TextFeed feed = text_feed_create(file, options, 0, query->budget);
    TextSample sample = {.syntax.dialect = options->dialect,
                         .skipped_lines =
                             options->has_names ? source->title_lines : options->header_lines,
                         .has_names = options->has_names};
    *out = (Type){0};
    for (; out->length == 0 && !sample.is_whole; length *= 4) {
        TRY(query_check_cancelled(query));
        TRY(peek_at(&feed, length, &sample));
        TRY(set_file_blame(file, sample_columns(&sample, arena, query->budget, out)));
    }
    return OK;
}

/* Fields go by position, so files whose names differ would be misread. */
MUST_CHECK static Status check_header(Query *query, const TextSource *source, SetFile *file,
                                      Type first) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query->budget);
    Type row;
    TRY(sample_csv(query, source, file, HEADER_BYTES, arena, &row));
    for (size_t field = 0; field < LESSER(row.length, first.length); field++) {
        if (strcasecmp(row.fields[field].name, first.fields[field].name) != 0) {
            return set_file_blame(file,
                                  fail(ER_WRONG_VALUE, "column %zu is '%s', but '%s' in '%s'",
                                       field + 1, row.fields[field].name, first.fields[field].name,
                                       source->set->files->input.name));
        }
    }
    return OK;
}

MUST_CHECK static Status find_csv_fields(Query *query, const TextSource *source, Type *out) {
    const FileSet *set = source->set;
    TRY(sample_csv(query, source, set->files,
                   source->has_guessed_types ? SAMPLE_BYTES : HEADER_BYTES, query->arena, out));
    for (size_t index = 1; source->options.has_names && index < set->file_count; index++) {
        TRY(check_header(query, source, &set->files[index], *out));
    }
    return OK;
}

/* Has the scan itself find the rows, wherever the options put them, and lists them by line until
 * `out` is full. With a `scanner`, all of them pass through `out` to that. */
MUST_CHECK static Status list_json_rows(Query *query, TextSource source, RowScanner *scanner,
                                        Output *out) {
    ColumnDefs columns = {0};
    column_defs_add(&columns, query->arena, "the row", type_of(TYPE_STRING));
    source.options.json.paths = "[\"$\"]";
    ScanRequest request = {.columns = &(size_t){0}, .column_count = 1, .slot_count = 1};
    Scan *scan = NULL;
    Cursor *cursor = NULL;
    TRY(make_relation(query, source, columns, &request.relation));
    TRY(text_file_connector.open(query, &request, &scan, &request.slot_count));
    TRY(text_file_connector.open_cursor(scan, 0, &cursor));
    Status status = OK;
    for (MorselState state = MORSEL_READY;
         status == OK && state == MORSEL_READY && out->buffer.size < SAMPLE_BYTES;) {
        RowSet rows = {0};
        Vector texts;
        status = text_file_connector.next(cursor, &state, &rows.count);
        if (status == OK && state == MORSEL_READY) {
            status = text_file_connector.read(cursor, 0, rows, NULL, &texts);
        }
        for (size_t row = 0; status == OK && row < rows.count; row++) {
            output_bytes(out, string_bytes(vector_string(&texts, row)));
            output_u8(out, '\n');
            status = out->status;
        }
        if (status == OK && scanner != NULL) {
            status = row_scanner_write(scanner, buffer_bytes(&out->buffer), state != MORSEL_READY);
            out->buffer.size = 0;
        }
    }
    text_file_connector.close_cursor(cursor);
    return status;
}

typedef struct KeyCheck {
    RowScanner scanner;
    size_t sampled_count;
} KeyCheck;

static Status refuse_new_key(void *context, const Row *row) {
    const KeyCheck *check = context;
    if (check->scanner.keys.count <= check->sampled_count) {
        return OK;
    }
    return fail(ER_WRONG_VALUE,
                "The key '%.200s' first comes in row %" PRIu64 ", after the rows that gave the "
                "columns, and would be lost. Use `dory load`, which looks at every row",
                check->scanner.keys.items[check->sampled_count], row->line);
}

MUST_CHECK static Status check_later_keys(Query *query, const TextSource *source,
                                          size_t sampled_count) {
    CLEANUP(output_free) Output lines = {.buffer.budget = query->budget};
    TRY(buffer_reserve(&lines.buffer, 0));
    KeyCheck check = {.sampled_count = sampled_count};
    check.scanner = row_scanner_create((RowSyntax){.is_json = true}, refuse_new_key, &check,
                                       query->arena, query->budget);
    Status status = list_json_rows(query, *source, &check.scanner, &lines);
    row_scanner_free(&check.scanner);
    return status;
}

MUST_CHECK static Status find_json_fields(Query *query, const TextSource *source, Type *out) {
    CLEANUP(output_free) Output lines = {.buffer.budget = query->budget};
    TRY(buffer_reserve(&lines.buffer, 0));
    TRY(list_json_rows(query, *source, NULL, &lines));
    TextSample sample = {
        .text = buffer_bytes(&lines.buffer), .is_whole = true, .syntax.is_json = true};
    TRY(set_file_blame(source->set->files,
                       sample_columns(&sample, query->arena, query->budget, out)));
    /* A query leaves the file as it was, but what a load passes over is gone. */
    bool may_lose_keys =
        source->set->is_load_body && source->has_guessed_types && lines.buffer.size >= SAMPLE_BYTES;
    return may_lose_keys ? check_later_keys(query, source, out->length) : OK;
}

/* Each is named after the last key of its path. */
MUST_CHECK static Status name_json_paths(Query *query, const char *paths, ColumnDefs *out) {
    CLEANUP(packer_free) Packer packer = packer_create(query->budget);
    bool is_json = json_parse(&packer, bytes_of(paths));
    TRY(packer_status(&packer));
    Items items = is_json ? json_items(buffer_bytes(&packer.bytes.buffer)) : (Items){0};
    for (size_t index = 0; index < items.count; index++) {
        const char *path = arena_text(query->arena, json_payload(items_text(&items, index)));
        const char *key = strrchr(path, '.');
        key = key != NULL ? key + 1 + (key[1] == '"') : "";
        column_defs_add(out, query->arena,
                        arena_text(query->arena, bytes_at(key, strcspn(key, "\"["))),
                        type_of(TYPE_STRING));
    }
    return items.count > 0
               ? OK
               : fail(ER_WRONG_ARGUMENTS, "Property [jsonpaths] must be a list such as [\"$.id\"]");
}

MUST_CHECK static Status find_columns(Query *query, const TextSource *source, ColumnDefs *out) {
    bool is_json = source->options.format == &json_load_format;
    if (is_json && source->options.json.paths != NULL) {
        return name_json_paths(query, source->options.json.paths, out);
    }
    Type row;
    TRY((is_json ? find_json_fields : find_csv_fields)(query, source, &row));
    for (size_t field = 0; field < row.length; field++) {
        column_defs_add(out, query->arena, row.fields[field].name,
                        source->has_guessed_types ? row.fields[field].type : type_of(TYPE_STRING));
    }
    return OK;
}

/* `numbers` may be NULL. */
MUST_CHECK static Status keep_as_strings(const char *numbers, ColumnDefs *columns) {
    for (const char *next = numbers; next != NULL && *(next += strspn(next, ", ")) != '\0';) {
        char *end = NULL;
        size_t number = strtoul(next, &end, 10);
        if (number == 0 || number > columns->count) {
            return fail(ER_WRONG_ARGUMENTS,
                        "Property [string_columns] must be like '1,3', with numbers up to %zu",
                        columns->count);
        }
        columns->items[number - 1].type = type_of(TYPE_STRING);
        next = end;
    }
    return OK;
}

static Bytes first_lines(Bytes text, Bytes line_end, uint64_t count) {
    size_t length = 0;
    for (uint64_t line = 0; line < count && length < text.length; line++) {
        const uint8_t *end =
            memmem(text.data + length, text.length - length, line_end.data, line_end.length);
        length = end != NULL ? (size_t)(end - text.data) + line_end.length : text.length;
    }
    return bytes_at(text.data, length);
}

static TextPreamble find_preamble(Bytes text, const TextLayout *layout, Arena *arena) {
    Bytes line_end = layout->syntax.dialect.line_end;
    Bytes all = first_lines(text, line_end, layout->first_line - 1);
    Bytes title = layout->names != NULL ? first_lines(all, line_end, layout->title_lines) : all;
    Bytes header = bytes_at(all.data + title.length, all.length - title.length);
    return (TextPreamble){.title = arena_text(arena, title), .header = arena_text(arena, header)};
}

TextPreamble relation_preamble(const Relation *relation) {
    const TextSource *source = relation->source;
    return relation->connector == &text_file_connector ? source->preamble : (TextPreamble){0};
}

/* A scan skips records, of which one may take several lines. */
static uint64_t count_records_before(const TextOptions *options, Bytes text, uint64_t end_line) {
    const CsvDialect *dialect = &options->dialect;
    uint64_t count = 0;
    for (uint64_t position = 0, line = 1; line < end_line && position < text.length;) {
        CsvRecord record = csv_record_at(dialect, text, position);
        count += record.field_count > 0 || !options->has_names;
        line += csv_count_lines(dialect, bytes_at(text.data + position, record.next - position));
        position = record.next;
    }
    return count;
}

MUST_CHECK static Status guess_layout(Query *query, TextSample sample, OptionSource given,
                                      TextSource *source) {
    TextOptions *options = &source->options;
    CsvDialect *dialect = &options->dialect;
    LayoutHints hints = {.skipped_lines.value = options->header_lines};
    if (given.find(given.context, "column_separator") != NULL) {
        hints.separator = arena_text(query->arena, dialect->separator);
    }
    if (given.find(given.context, "enclose") != NULL) {
        hints.quote = arena_printf(query->arena, "%c", dialect->enclose);
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(query->budget);
    HeadRows head;
    if (head_split((Head){sample.text, sample.is_whole}, &hints, arena, &head) != OK) {
        return OK;
    }
    CsvDialect found = head.syntax.dialect;
    dialect->separator = found.separator;
    dialect->enclose = found.enclose;
    dialect->escape = dialect->escape != CSV_NO_BYTE ? dialect->escape : found.escape;
    if (given.find(given.context, "line_delimiter") == NULL) {
        dialect->line_end = found.line_end;
    }
    if (given.find(given.context, "skip_lines") != NULL) {
        return OK;
    }
    /* A query shows the names that it took, so in doubt it may as well take a header. */
    TextLayout layout;
    if (layout_detect(&head, &hints, arena, &layout) != OK) {
        hints.header_lines = (GivenCount){.is_given = true, .value = 1};
        hints.skipped_lines.is_given = true;
        TRY(layout_detect(&head, &hints, arena, &layout));
    }
    options->has_names = layout.names != NULL;
    options->header_lines = count_records_before(options, sample.text, layout.first_line);
    source->title_lines = layout.title_lines;
    source->preamble = find_preamble(sample.text, &layout, query->arena);
    return OK;
}

/* What the properties say stands. */
MUST_CHECK static Status guess_syntax(Query *query, SetFile *file, OptionSource given,
                                      TextSource *source) {
    TextOptions *options = &source->options;
    CLEANUP(text_feed_close) TextFeed feed = text_feed_create(file, options, 0, query->budget);
    TextSample sample = {0};
    TRY(peek_at(&feed, HEADER_BYTES, &sample));
    Bytes text = text_without_spaces(sample.text);
    Bytes inner =
        text.length > 0 ? text_without_spaces(bytes_at(text.data + 1, text.length - 1)) : text;
    bool is_array = inner.length > 0 && text.data[0] == '[' && inner.data[0] == '{';
    if (is_array || (text.length > 0 && text.data[0] == '{')) {
        options->format = &json_load_format;
        options->json.strips_outer_array |= is_array;
        options->dialect.enclose = CSV_NO_BYTE;
        options->header_lines = 0;
        options->is_empty_null = false;
        return OK;
    }
    options->is_empty_null |= given.find(given.context, "empty_field_as_null") == NULL;
    return set_file_blame(file, guess_layout(query, sample, given, source));
}

/* The scan skips as many lines in every file, so a title that only the first has would cost the
 * others rows. `unguessed` has what the properties say. */
MUST_CHECK static Status check_titles(Query *query, OptionSource given, const TextSource *unguessed,
                                      const TextOptions *first) {
    const FileSet *set = unguessed->set;
    bool has_title = first->header_lines > unguessed->options.header_lines + first->has_names;
    for (size_t index = 1; has_title && index < set->file_count; index++) {
        TextSource other = *unguessed;
        TRY(query_check_cancelled(query));
        TRY(guess_syntax(query, &set->files[index], given, &other));
        if (other.options.header_lines != first->header_lines) {
            return set_file_blame(&set->files[index],
                                  fail(ER_WRONG_VALUE,
                                       "its rows do not begin on the line where those of '%s' do: "
                                       "read the files apart, or give a \"format\"",
                                       set->files->input.name));
        }
    }
    return OK;
}

Status relation_of_text_files(Query *query, const FileSet *set, OptionSource options,
                              const char *schema, const Relation **out) {
    TextSource source = {.set = set};
    TRY(text_options_read(options, query->arena, &source.options));
    if (options.find(options.context, "format") == NULL) {
        TextSource unguessed = source;
        TRY(guess_syntax(query, set->files, options, &source));
        TRY(check_titles(query, options, &unguessed, &source.options));
        source.has_guessed_types = schema == NULL;
    }
    source.options.is_strict = source.has_guessed_types || query->settings->enable_strict_cast;
    ColumnDefs columns = {0};
    TRY(schema != NULL ? read_schema(query, schema, &columns)
                       : find_columns(query, &source, &columns));
    TRY(keep_as_strings(options.find(options.context, "string_columns"), &columns));
    return make_relation(query, source, columns, out);
}
