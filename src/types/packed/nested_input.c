/* Nested values from text. An item may be bare, or in either kind of quotes. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/packed/map_keys.h"
#include "types/packed_text.h"
#include "types/text_input.h"
#include "types/type.h"
#include "types/utf8.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Reading {
    Packer *packer;
    bool strict;
    const char *zone_name;
} Reading;

/* Text that is being cut into pieces. */
typedef struct Pieces {
    Bytes rest;
    bool has_more;
    bool is_broken; /* A quote or a bracket was left open, or closed too often. */
} Pieces;

/* Cuts at the first `separator` outside quotes and brackets. Only the start of an item can open a
 * quote, so that a bare one may have an apostrophe. */
static Bytes next_piece(Pieces *pieces, uint8_t separator) {
    Bytes text = pieces->rest;
    uint8_t quote = 0;
    bool starts_item = true;
    ptrdiff_t depth = 0;
    size_t end = 0;
    for (; end < text.length && (quote != 0 || depth > 0 || text.data[end] != separator); end++) {
        uint8_t byte = text.data[end];
        if (quote != 0) {
            end += byte == '\\' && end + 1 < text.length;
            quote = byte == quote ? 0 : quote;
        } else if (!isspace(byte)) {
            quote = starts_item && (byte == '"' || byte == '\'') ? byte : 0;
            depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
            starts_item = byte == '[' || byte == '{' || byte == ',' || byte == ':';
            pieces->is_broken |= depth < 0;
        }
    }
    pieces->is_broken |= quote != 0 || depth != 0;
    pieces->has_more = end < text.length;
    size_t used = end + pieces->has_more;
    pieces->rest = bytes_at(text.data + used, text.length - used);
    return text_without_spaces(bytes_at(text.data, end));
}

static bool is_enclosed(Bytes text, uint8_t opening, uint8_t closing) {
    return text.length >= 2 && text.data[0] == opening && text.data[text.length - 1] == closing;
}

static Bytes inside(Bytes text) {
    return bytes_at(text.data + 1, text.length - 2);
}

static bool is_quoted(Bytes text) {
    return is_enclosed(text, '"', '"') || is_enclosed(text, '\'', '\'');
}

static void add_text(const Run *run, Type type, Bytes text) {
    Output *out = &run->packer->bytes;
    size_t start = out->buffer.size;
    if (is_quoted(text)) {
        json_unescape(out, inside(text));
    } else {
        output_bytes(out, text);
    }
    if (type.length > 0 && out->buffer.size - start > type.length) {
        Bytes written = bytes_at(out->buffer.data + start, out->buffer.size - start);
        out->buffer.size = start + utf8_cut(written, type.length).length;
    }
    run_add_written(run);
}

static bool add_item(const Reading *reading, const Run *run, Type type, Bytes text) {
    Bytes bare = is_quoted(text) && type.id != TYPE_JSON ? inside(text) : text;
    Value value;
    if (bytes_equal_text_nocase(text, "null")) {
        run_add_null(run);
    } else if (type_is_text(type)) {
        add_text(run, type, text);
    } else if (type_is_packed(type) &&
               parse_packed(reading->packer, bare, type, reading->strict, reading->zone_name)) {
        run_add_written(run);
    } else if (parse_value(bare, type, reading->strict, reading->zone_name, &value)) {
        run_add(run, value);
    } else {
        run_add_null(run);
        return !reading->strict;
    }
    return true;
}

/* Reads the elements of an ARRAY, or the keys (0) or the values (1) of a MAP. */
static bool parse_entries(const Reading *reading, Type type, size_t field, Pieces pieces) {
    Run run = run_begin(reading->packer, type_layout(type.fields[field].type));
    while (pieces.has_more) {
        Bytes text = next_piece(&pieces, ',');
        if (type.id == TYPE_MAP) {
            Pieces sides = {.rest = text};
            Bytes key = next_piece(&sides, ':');
            pieces.is_broken |= !sides.has_more;
            text = field == 0 ? key : text_without_spaces(sides.rest);
        }
        if (pieces.is_broken || !add_item(reading, &run, type.fields[field].type, text)) {
            return false;
        }
    }
    run_end(&run);
    return true;
}

/* The text of the field that `pieces` has under this name. */
static bool find_named(Pieces pieces, const char *name, Bytes *out) {
    while (pieces.has_more) {
        Pieces sides = {.rest = next_piece(&pieces, ',')};
        Bytes key = next_piece(&sides, ':');
        if (sides.has_more && bytes_equal_text_nocase(is_quoted(key) ? inside(key) : key, name)) {
            *out = text_without_spaces(sides.rest);
            return true;
        }
    }
    return false;
}

/* Fields go by name if any is named, and then the missing ones are NULL. */
static bool parse_fields(const Reading *reading, Type type, Pieces pieces) {
    bool is_named = false;
    Bytes text;
    for (size_t field = 0; field < type.length && !is_named; field++) {
        is_named = find_named(pieces, type.fields[field].name, &text);
    }
    Pieces all = pieces;
    for (size_t field = 0; field < type.length; field++) {
        text = bytes_of("null");
        if (is_named) {
            find_named(all, type.fields[field].name, &text);
        } else if (pieces.has_more) {
            text = next_piece(&pieces, ',');
        } else if (all.has_more) {
            return false;
        }
        Run run = run_begin(reading->packer, type_layout(type.fields[field].type));
        if (!add_item(reading, &run, type.fields[field].type, text)) {
            return false;
        }
        run_end(&run);
    }
    while (is_named && pieces.has_more) {
        next_piece(&pieces, ',');
    }
    return !pieces.has_more && !pieces.is_broken;
}

static bool parse_nested(const Reading *reading, Type type, Bytes text) {
    if (!(type.id == TYPE_ARRAY ? is_enclosed(text, '[', ']') : is_enclosed(text, '{', '}'))) {
        return false;
    }
    Pieces pieces = {.rest = text_without_spaces(inside(text))};
    pieces.has_more = pieces.rest.length > 0;
    if (type.id != TYPE_MAP) {
        return type.id == TYPE_ARRAY ? parse_entries(reading, type, 0, pieces)
                                     : parse_fields(reading, type, pieces);
    }
    size_t start = reading->packer->bytes.buffer.size;
    if (!parse_entries(reading, type, 0, pieces) || !parse_entries(reading, type, 1, pieces)) {
        return false;
    }
    map_drop_repeated_keys(reading->packer, type, start);
    return true;
}

bool parse_packed(Packer *packer, Bytes text, Type type, bool strict, const char *zone_name) {
    if (!type_is_nested(type)) {
        return type.id == TYPE_JSON && json_parse(packer, text);
    }
    Reading reading = {.packer = packer, .strict = strict, .zone_name = zone_name};
    Run whole = run_begin(packer, LAYOUT_STRING);
    bool is_valid = parse_nested(&reading, type, text_without_spaces(text));
    if (!is_valid) {
        run_abandon(&whole);
    }
    return is_valid;
}
