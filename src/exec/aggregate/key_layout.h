/* The keys of a group as a few words. Integers are packed into as many bits as their bounds need,
 * with one more for NULL. If there are strings, their views come last and the first word is the
 * hash of the whole key, so that no string is hashed twice. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct BitField {
    size_t word;
    unsigned shift;
} BitField;

typedef struct KeyField {
    Layout layout;
    bool is_nullable;
    BitField place;
    BitField null_place;
    int64_t low; /* A packed integer lies between this and `span` above it. */
    uint64_t span;
} KeyField;

typedef struct KeyLayout {
    KeyField *fields;
    size_t field_count;
    size_t plain_words; /* Those before the strings. */
    size_t string_count;
    size_t word_count;
} KeyLayout;

/* Rows that begin with a key. */
typedef struct KeyRows {
    uint64_t *words;
    size_t stride;
    size_t count;
} KeyRows;

KeyLayout key_layout_create(Arena *arena, const Layout *layouts, const Bounds *bounds,
                            size_t field_count);
/* Gives word number `word`, a plain one, of the key of each row. */
MUST_CHECK Status keys_pack_word(const KeyLayout *layout, size_t word, const Vector *keys,
                                 size_t row_count, Column *scratch, uint64_t *out);
/* Writes a key and a hash for each of at most BATCH_ROWS rows. Strings are borrowed. */
MUST_CHECK Status keys_encode(const KeyLayout *layout, const Vector *keys, Column *scratch,
                              KeyRows out, uint64_t *hashes);
/* The hashes that keys_encode() gave. */
void keys_hash(const KeyLayout *layout, KeyRows rows, uint64_t *hashes);
/* `out` has the field's layout. Strings are borrowed. */
MUST_CHECK Status keys_decode(const KeyField *field, KeyRows rows, Column *out);
/* Moves the listed rows, which ascend, to the front, and drops the rest. */
void key_rows_keep(KeyRows *rows, const uint32_t *kept, size_t count);
