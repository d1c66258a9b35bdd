/* The packed form of nested values, which is stored in files and never changes.
 *
 * A run of items is a varint of (count * 2 + has_nulls), a byte for each item if it has NULLs, and
 * then either fixed-width values, or a 32-bit end offset for each item and their bytes. An ARRAY is
 * one run, a MAP a run of keys and a run of values, and a STRUCT a run of one item for each field.
 *
 * Invariant: equal values have equal bytes. So zeros lie under a NULL, and -0 and NaN have one
 * spelling. Bytes that are no run, such as the empty string, read as an empty one. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A run, read in place. Nothing in it is aligned. */
typedef struct Items {
    Layout layout;
    size_t count;
    const uint8_t *nulls; /* NULL if there are none. */
    const uint8_t *values;
    Bytes strings;
} Items;

/* Takes a run off the front of `*bytes`. */
Items items_take(Bytes *bytes, Layout layout);
/* The elements of an ARRAY, the keys (0) or values (1) of a MAP, or one field of a STRUCT. */
Items nested_items(Type type, Bytes value, size_t field);
/* NULL past the end. Text is borrowed. */
Value items_value(const Items *items, size_t index);

/* The first index from `first` on whose item is `value`, which may be NULL, or else the count. */
size_t items_find(const Items *items, size_t first, Value value);

static inline bool items_is_null(const Items *items, size_t index) {
    return items->nulls != NULL && items->nulls[index] != 0;
}

static inline Bytes items_text(const Items *items, size_t index) {
    size_t end = load_u32(items->values + (index * sizeof(uint32_t)));
    size_t start = index == 0 ? 0 : load_u32(items->values + ((index - 1) * sizeof(uint32_t)));
    end = LESSER(end, items->strings.length);
    start = LESSER(start, end);
    return bytes_at(items->strings.data + start, end - start);
}

/* One value of a fixed-width layout, at any address. */
Value value_load(Layout layout, const uint8_t *address);
void value_store(Layout layout, const Value *value, uint8_t *address);

/* Builds packed values in `bytes`. Like an Output, it keeps its first error. */
typedef struct Packer {
    Output bytes;
    Output marks; /* For each item of the open runs: where it ends, and whether it is NULL. */
} Packer;

/* A run that is being written. An item may be a packed value, whose runs open and end within it. */
typedef struct Run {
    Packer *packer;
    Layout layout;
    size_t start;
    size_t first_mark;
} Run;

Packer packer_create(Budget *budget);
void packer_free(Packer *packer);
/* Drops what it holds, and its error. */
void packer_clear(Packer *packer);
MUST_CHECK Status packer_status(const Packer *packer);

Run run_begin(Packer *packer, Layout layout);
void run_add(const Run *run, Value value);
void run_add_items(const Run *run, const Items *items, size_t first, size_t count);
/* Adds, as one item, what has been written to the packer since the last. */
void run_add_written(const Run *run);
/* Drops what has been written since the last item, and adds a NULL. */
void run_add_null(const Run *run);
void run_end(const Run *run);
/* Takes back the whole run. */
void run_abandon(const Run *run);
/* Writes a run of one item, as for the field of a STRUCT. */
void packer_add_field(Packer *packer, Layout layout, Value value);
