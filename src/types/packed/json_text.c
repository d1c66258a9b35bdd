/* JSON from and to the text of RFC 8259. */
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

enum {
    DOUBLE_EXACT_DIGITS = 15,
    SURROGATE_HIGH = 0xd800,
    SURROGATE_LOW = 0xdc00,
    SURROGATE_MASK = 0xfc00,
};

static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";
static const char hex_digits[] = "0123456789abcdef";

typedef struct Scanner {
    const uint8_t *next;
    const uint8_t *end;
    Packer *packer;
} Scanner;

static inline bool take(Scanner *scanner, char wanted) {
    bool is_there = scanner->next < scanner->end && *scanner->next == (uint8_t)wanted;
    scanner->next += is_there;
    return is_there;
}

static void skip_spaces(Scanner *scanner) {
    while (scanner->next < scanner->end && *scanner->next <= ' ' &&
           (*scanner->next == ' ' || *scanner->next == '\n' || *scanner->next == '\r' ||
            *scanner->next == '\t')) {
        scanner->next++;
    }
}

static inline bool take_token(Scanner *scanner, char wanted) {
    skip_spaces(scanner);
    return take(scanner, wanted);
}

static size_t take_digits(Scanner *scanner) {
    const uint8_t *start = scanner->next;
    while (scanner->next < scanner->end && isdigit(*scanner->next)) {
        scanner->next++;
    }
    return (size_t)(scanner->next - start);
}

/* Reads `\uXXXX`, or gives -1. */
static int32_t take_code_unit(Scanner *scanner) {
    if (!take(scanner, '\\') || !take(scanner, 'u') || scanner->end - scanner->next < 4) {
        return -1;
    }
    int32_t unit = 0;
    for (int place = 0; place < 4; place++) {
        const char *digit = memchr(hex_digits, tolower(*scanner->next++), sizeof hex_digits - 1);
        if (digit == NULL) {
            return -1;
        }
        unit = (unit * 16) + (int32_t)(digit - hex_digits);
    }
    return unit;
}

static bool take_escape(Scanner *scanner, Output *out) {
    const char *letter = scanner->end - scanner->next < 2
                             ? NULL
                             : memchr(escape_letters, scanner->next[1], sizeof escape_letters - 1);
    if (letter != NULL) {
        output_u8(out, (uint8_t)escaped_bytes[letter - escape_letters]);
        scanner->next += 2;
        return true;
    }
    int32_t code = take_code_unit(scanner);
    if ((code & SURROGATE_MASK) == SURROGATE_HIGH) {
        int32_t low = take_code_unit(scanner);
        bool is_pair = (low & SURROGATE_MASK) == SURROGATE_LOW;
        code = is_pair ? 0x10000 + ((code - SURROGATE_HIGH) << 10) + (low - SURROGATE_LOW) : -1;
    }
    if (code < 0 || !utf8proc_codepoint_valid(code)) {
        return false;
    }
    uint8_t encoded[4];
    output_bytes(out, bytes_at(encoded, (size_t)utf8proc_encode_char(code, encoded)));
    return true;
}

bool json_unescape(Output *out, Bytes text) {
    bool is_valid = true;
    Scanner scanner = {.next = text.data,
                       .end = text.length > 0 ? text.data + text.length : text.data};
    while (scanner.next < scanner.end) {
        const uint8_t *slash = memchr(scanner.next, '\\', (size_t)(scanner.end - scanner.next));
        const uint8_t *stop = slash != NULL ? slash : scanner.end;
        output_bytes(out, bytes_at(scanner.next, (size_t)(stop - scanner.next)));
        scanner.next = stop;
        if (slash != NULL && !take_escape(&scanner, out)) {
            is_valid = false;
            output_u8(out, '\\');
            scanner.next = slash + 1;
        }
    }
    return is_valid;
}

/* After the opening quote. */
static bool parse_string(Scanner *scanner) {
    const uint8_t *next = scanner->next;
    bool has_escape = false;
    for (; next < scanner->end && *next != '"' && *next >= ' '; next++) {
        if (UNLIKELY(*next == '\\') && scanner->end - next > 1) {
            has_escape = true;
            next++;
        }
    }
    Bytes text = bytes_at(scanner->next, (size_t)(next - scanner->next));
    scanner->next = next;
    if (!has_escape) {
        output_bytes(&scanner->packer->bytes, text);
    }
    return take(scanner, '"') && (!has_escape || json_unescape(&scanner->packer->bytes, text));
}

/* A number that a DOUBLE holds is respelled as a DOUBLE prints. Any other keeps its digits. */
static bool parse_number(Scanner *scanner) {
    const uint8_t *start = scanner->next;
    take(scanner, '-');
    size_t digit_count = take(scanner, '0') ? 1 : take_digits(scanner);
    bool is_valid = digit_count > 0;
    const uint8_t *integer_end = scanner->next;
    if (take(scanner, '.')) {
        size_t places = take_digits(scanner);
        is_valid &= places > 0;
        digit_count += places;
    }
    if (take(scanner, 'e') || take(scanner, 'E')) {
        if (!take(scanner, '+')) {
            take(scanner, '-');
        }
        is_valid &= take_digits(scanner) > 0;
    }
    Bytes text = bytes_at(start, (size_t)(scanner->next - start));
    char scratch[VALUE_TEXT_BYTES];
    double real = 0;
    if (is_valid && scanner->next != integer_end && digit_count <= DOUBLE_EXACT_DIGITS &&
        parse_real(text, &real) && isfinite(real)) {
        text = bytes_at(scratch, (size_t)(format_real(real, false, scratch) - scratch));
    }
    output_u8(&scanner->packer->bytes, JSON_KIND_NUMBER);
    output_bytes(&scanner->packer->bytes, text);
    return is_valid;
}

static bool parse_any(Scanner *scanner, int depth);

static bool parse_items(Scanner *scanner, JsonKind kind, int depth) {
    char closing = kind == JSON_KIND_ARRAY ? ']' : '}';
    Run run = json_begin(scanner->packer, kind);
    for (bool is_first = true; !take_token(scanner, closing); is_first = false) {
        if (!is_first && !take(scanner, ',')) {
            return false;
        }
        if (kind == JSON_KIND_OBJECT) {
            if (!take_token(scanner, '"') || !parse_string(scanner) || !take_token(scanner, ':')) {
                return false;
            }
            run_add_written(&run);
        }
        if (!parse_any(scanner, depth + 1)) {
            return false;
        }
        run_add_written(&run);
    }
    run_end(&run);
    return true;
}

static const char *const words[] = {
    [JSON_KIND_NULL] = "null", [JSON_KIND_FALSE] = "false", [JSON_KIND_TRUE] = "true"};

static bool parse_any(Scanner *scanner, int depth) {
    if (take_token(scanner, '"')) {
        output_u8(&scanner->packer->bytes, JSON_KIND_STRING);
        return parse_string(scanner);
    }
    if (take(scanner, '[')) {
        return depth < JSON_DEPTH_MAX && parse_items(scanner, JSON_KIND_ARRAY, depth);
    }
    if (take(scanner, '{')) {
        return depth < JSON_DEPTH_MAX && parse_items(scanner, JSON_KIND_OBJECT, depth);
    }
    bool is_word = scanner->next < scanner->end && *scanner->next >= 'a';
    for (size_t kind = 0; is_word && kind < COUNT_OF(words); kind++) {
        size_t length = strlen(words[kind]);
        if ((size_t)(scanner->end - scanner->next) >= length &&
            memcmp(scanner->next, words[kind], length) == 0) {
            scanner->next += length;
            output_u8(&scanner->packer->bytes, (uint8_t)kind);
            return true;
        }
    }
    return parse_number(scanner);
}

bool json_parse(Packer *packer, Bytes text) {
    if (text.length == 0) {
        return false;
    }
    Run whole = run_begin(packer, LAYOUT_STRING);
    Scanner scanner = {.next = text.data, .end = text.data + text.length, .packer = packer};
    bool is_valid = parse_any(&scanner, 0);
    skip_spaces(&scanner);
    if (!is_valid || scanner.next != scanner.end) {
        run_abandon(&whole);
        return false;
    }
    return true;
}

void json_format_string(Output *out, Bytes text) {
    output_u8(out, '"');
    size_t start = 0;
    for (size_t index = 0; index < text.length; index++) {
        uint8_t byte = text.data[index];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            continue;
        }
        output_bytes(out, bytes_at(text.data + start, index - start));
        start = index + 1;
        const char *known = memchr(escaped_bytes, byte, sizeof escaped_bytes - 1);
        char escape[] = {'\\', 'u', '0', '0', hex_digits[byte / 16], hex_digits[byte % 16]};
        if (known != NULL) {
            escape[1] = escape_letters[known - escaped_bytes];
        }
        output_bytes(out, bytes_at(escape, known != NULL ? 2 : sizeof escape));
    }
    if (start < text.length) {
        output_bytes(out, bytes_at(text.data + start, text.length - start));
    }
    output_u8(out, '"');
}

void json_format(Output *out, Bytes json) {
    JsonKind kind = json_kind(json);
    if (kind < JSON_KIND_STRING) {
        output_bytes(out, kind == JSON_KIND_NUMBER ? json_payload(json) : bytes_of(words[kind]));
        return;
    }
    if (kind == JSON_KIND_STRING) {
        json_format_string(out, json_payload(json));
        return;
    }
    bool is_object = kind == JSON_KIND_OBJECT;
    Items items = json_items(json);
    output_u8(out, is_object ? '{' : '[');
    for (size_t index = 0; index < items.count; index++) {
        if (index > 0) {
            output_u8(out, is_object && index % 2 == 1 ? ':' : ',');
        }
        (is_object && index % 2 == 0 ? json_format_string : json_format)(out,
                                                                         items_text(&items, index));
    }
    output_u8(out, is_object ? '}' : ']');
}
