/* Vectors and batches: borrowed views of columnar values. A vector is valid until its producer is
 * called again, so whoever keeps values copies them into a Column.
 *
 * Invariants: batches are dense, with no selection of their own; under a NULL lies an arbitrary
 * number, or an arbitrary valid string or code; values, codes and nulls are followed by
 * READ_PADDING readable bytes. */
#pragma once
#include "base/int128.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BATCH_ROWS = 2048, /* The most rows in a batch that flows between operators. */
};

/* Strings that vectors refer to by code. Entries need not be distinct, sorted or all in use. */
typedef struct Dictionary {
    uint64_t id; /* From dictionary_new_id(): the same id means the same entries, for caches. */
    uint32_t count;
    const StringView *entries;
    const uint64_t *hashes; /* string_hash() of each entry, or NULL. */
} Dictionary;

typedef enum VectorForm {
    VECTOR_FLAT,
    VECTOR_CONSTANT,   /* values[0] and nulls[0] stand for every row. */
    VECTOR_DICTIONARY, /* Strings only: `values` holds a uint32_t code for each row. */
} VectorForm;

typedef struct Vector {
    Layout layout;
    VectorForm form;
    const void *values;
    const uint8_t *nulls; /* One byte a row, 1 for NULL and otherwise 0; NULL if there are none. */
    const Dictionary *dictionary;
} Vector;

typedef struct Batch {
    const Vector *columns;
    size_t column_count;
    size_t row_count;
} Batch;

/* Never zero, and never the same twice. */
uint64_t dictionary_new_id(void);

/* The size of one element of `values`. */
static inline size_t vector_value_bytes(const Vector *vector) {
    return vector->form == VECTOR_DICTIONARY ? sizeof(uint32_t) : layout_bytes(vector->layout);
}

/* The accessors below take any form. They suit cold paths, and loops that do much for each row. */
static inline size_t vector_position(const Vector *vector, size_t row) {
    return vector->form == VECTOR_CONSTANT ? 0 : row;
}

static inline bool vector_is_null(const Vector *vector, size_t row) {
    return vector->nulls != NULL && vector->nulls[vector_position(vector, row)] != 0;
}

static inline const StringView *vector_string(const Vector *vector, size_t row) {
    if (vector->form == VECTOR_DICTIONARY) {
        return &vector->dictionary->entries[((const uint32_t *)vector->values)[row]];
    }
    return &((const StringView *)vector->values)[vector_position(vector, row)];
}

Int128 vector_integer(const Vector *vector, size_t row);
double vector_real(const Vector *vector, size_t row);
/* Its text, if any, is borrowed from the vector. */
Value vector_value(const Vector *vector, size_t row);
/* The same vector without its first `first_row` rows. */
Vector vector_from(const Vector *vector, size_t first_row);
/* A constant NULL. */
Vector vector_null(Layout layout);
