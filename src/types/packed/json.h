/* The packed form of JSON, which is stored in files and never changes: a byte for the kind, and
 * then a string's bytes, a number's digits, or a run of items. An array's items are its elements,
 * and an object's are bare keys and values by turns, in the order they were written. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum JsonKind {
    JSON_KIND_NULL = 0,
    JSON_KIND_FALSE = 1,
    JSON_KIND_TRUE = 2,
    JSON_KIND_NUMBER = 3,
    JSON_KIND_STRING = 4,
    JSON_KIND_ARRAY = 5,
    JSON_KIND_OBJECT = 6,
} JsonKind;

enum {
    JSON_DEPTH_MAX = 100 /* Of any value, so that walking one needs no check of the stack. */
};

static inline JsonKind json_kind(Bytes json) {
    return json.length == 0 ? JSON_KIND_NULL : (JsonKind)json.data[0];
}

static inline Bytes json_payload(Bytes json) {
    return json.length == 0 ? json : bytes_at(json.data + 1, json.length - 1);
}

/* Empty for what is no array or object. */
Items json_items(Bytes json);
/* The position among an object's items of the first value with this key, or 0. */
size_t json_find_member(const Items *members, Bytes key);
/* Writes the kind of an array or an object, and begins its run. */
Run json_begin(Packer *packer, JsonKind kind);
/* Appends a value of any type. A date becomes a string, a MAP or a STRUCT an object. */
void json_write_value(Packer *packer, Type type, const Value *value);
/* For values that are built from others. */
MUST_CHECK Status json_check_depth(Bytes json);

/* Text: json_text.c. */

/* Appends the packed form of `text`. False, with nothing appended, if that is not JSON. */
bool json_parse(Packer *packer, Bytes text);
void json_format(Output *out, Bytes json);
/* In double quotes, with escapes. */
void json_format_string(Output *out, Bytes text);
/* Appends what lay between the quotes of a string. False if an escape is unknown; it is kept. */
bool json_unescape(Output *out, Bytes text);
