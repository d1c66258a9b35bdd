#include "function/json/path.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/text_input.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    INDEX_DIGITS_MAX = 18,
    KEY_BYTES_LEAST = 256, /* What an Output reserves at first. */
};

static ALWAYS_INLINE bool take(Bytes *text, const char *prefix) {
    size_t length = strlen(prefix);
    bool is_there = text->length >= length && memcmp(text->data, prefix, length) == 0;
    if (is_there) {
        *text = text_without_spaces(bytes_at(text->data + length, text->length - length));
    }
    return is_there;
}

static bool take_number(Bytes *text, int64_t *out) {
    size_t length = 0;
    for (*out = 0; length < LESSER(text->length, INDEX_DIGITS_MAX) && isdigit(text->data[length]);
         length++) {
        *out = (*out * 10) + (text->data[length] - '0');
    }
    *text = text_without_spaces(bytes_at(text->data + length, text->length - length));
    return length > 0;
}

static bool take_index(Bytes *text, Leg *leg) {
    if (take(text, "*")) {
        leg->kind = LEG_ANY_ELEMENT;
        return take(text, "]");
    }
    bool is_from_last = take(text, "last");
    bool is_negative = take(text, "-");
    int64_t number = 0;
    if ((is_negative || !is_from_last) && !take_number(text, &number)) {
        return false;
    }
    *leg = (Leg){.kind = LEG_INDEX, .index = (is_negative ? -number : number) - is_from_last};
    return take(text, "]");
}

static bool take_key(Bytes *text, Output *unescaped, Leg *leg) {
    if (take(text, "*")) {
        leg->kind = LEG_ANY_MEMBER;
        return true;
    }
    bool is_quoted = text->length > 0 && text->data[0] == '"';
    bool has_escape = false;
    size_t end = is_quoted;
    for (; end < text->length; end++) {
        uint8_t byte = text->data[end];
        if (is_quoted ? byte == '"' : byte == '.' || byte == '[' || byte == '*') {
            break;
        }
        has_escape |= is_quoted && byte == '\\';
        end += is_quoted && byte == '\\';
    }
    if (is_quoted ? end >= text->length : end == 0) {
        return false;
    }
    leg->key = bytes_at(text->data + is_quoted, end - is_quoted);
    *text = bytes_at(text->data + end + is_quoted, text->length - end - is_quoted);
    if (has_escape) {
        size_t start = unescaped->buffer.size;
        json_unescape(unescaped, leg->key);
        leg->key = bytes_at(unescaped->buffer.data + start, unescaped->buffer.size - start);
    }
    return true;
}

static bool take_legs(Bytes text, Output *unescaped, JsonPath *path) {
    bool descends = false;
    while (text.length > 0 && path->leg_count < COUNT_OF(path->legs)) {
        Leg *leg = &path->legs[path->leg_count++];
        *leg = (Leg){0};
        if (!descends && take(&text, "**")) {
            leg->kind = LEG_DESCENDANTS;
            descends = true;
        } else if (take(&text, "[") || take(&text, ".[")) {
            if (!take_index(&text, leg)) {
                return false;
            }
        } else if (!take(&text, ".") || !take_key(&text, unescaped, leg)) {
            return false;
        }
        path->has_wildcard |= leg->kind >= LEG_ANY_MEMBER;
    }
    return text.length == 0 &&
           (path->leg_count == 0 || path->legs[path->leg_count - 1].kind != LEG_DESCENDANTS);
}

Status json_path_parse(Workspace *workspace, Bytes text, JsonPath *out) {
    out->leg_count = 0;
    out->has_wildcard = false;
    /* With this much room, unescaping never moves the keys before it. */
    TRY(buffer_reserve(&workspace->scratch, GREATER(text.length, KEY_BYTES_LEAST)));
    Output unescaped = {.buffer = workspace->scratch};
    unescaped.buffer.size = 0;
    Bytes rest = text_without_spaces(text);
    bool is_valid =
        take(&rest, "$") &&
        take_legs(bytes_equal(rest, bytes_of(".")) ? (Bytes){0} : rest, &unescaped, out);
    workspace->scratch = unescaped.buffer;
    return is_valid ? unescaped.status
                    : fail(ER_WRONG_ARGUMENTS, "'%.*s' is not a JSON path", BYTES_FORMAT(text));
}

size_t json_leg_position(const Leg *leg, Bytes json, const Items *items) {
    if (json_kind(json) != (leg->kind == LEG_KEY ? JSON_KIND_OBJECT : JSON_KIND_ARRAY)) {
        return items->count;
    }
    if (leg->kind == LEG_KEY) {
        size_t position = json_find_member(items, leg->key);
        return position > 0 ? position : items->count;
    }
    size_t position = (size_t)leg->index + (leg->index < 0 ? items->count : 0);
    return LESSER(position, items->count);
}

MUST_CHECK static Status select_from(Workspace *workspace, const Leg *leg, const Leg *end,
                                     Bytes json) {
    if (leg == end) {
        return workspace_add_entry(workspace, (Value){.text = json}, 0);
    }
    Items items = json_items(json);
    JsonKind kind = json_kind(json);
    if (leg->kind == LEG_INDEX && kind != JSON_KIND_ARRAY) {
        /* Any other value stands for the array of just itself. */
        return leg->index == 0 || leg->index == -1 ? select_from(workspace, leg + 1, end, json)
                                                   : OK;
    }
    if (leg->kind <= LEG_INDEX) {
        size_t position = json_leg_position(leg, json, &items);
        return position < items.count
                   ? select_from(workspace, leg + 1, end, items_text(&items, position))
                   : OK;
    }
    bool descends = leg->kind == LEG_DESCENDANTS;
    if (!descends && kind != (leg->kind == LEG_ANY_MEMBER ? JSON_KIND_OBJECT : JSON_KIND_ARRAY)) {
        return OK;
    }
    if (descends && (leg[1].kind != LEG_INDEX || kind == JSON_KIND_ARRAY)) {
        TRY(select_from(workspace, leg + 1, end, json));
    }
    size_t step = kind == JSON_KIND_OBJECT ? 2 : 1;
    for (size_t index = step - 1; index < items.count; index += step) {
        TRY(select_from(workspace, leg + !descends, end, items_text(&items, index)));
    }
    return OK;
}

Status json_path_select(Workspace *workspace, const JsonPath *path, Bytes json) {
    return select_from(workspace, path->legs, path->legs + path->leg_count, json);
}
