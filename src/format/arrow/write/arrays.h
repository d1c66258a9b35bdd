/* The arrays of a record batch while they grow. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "io/output.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

/* As Arrow's Schema.fbs numbers its types. */
typedef enum ArrowTag {
    TAG_NULL = 1,
    TAG_INTEGER = 2,
    TAG_FLOAT = 3,
    TAG_TEXT = 5,
    TAG_BOOLEAN = 6,
    TAG_DECIMAL = 7,
    TAG_DATE = 8,
    TAG_LIST = 12,
    TAG_STRUCT = 13,
    TAG_MAP = 17,
} ArrowTag;

typedef struct GrowingArray {
    const char *name;
    Type type;
    ArrowTag tag;
    bool is_required; /* The entries of a map, and their keys. */
    struct GrowingArray *children;
    size_t child_count;

    size_t count;
    size_t null_count;
    Output validity; /* A byte for each value, as are the values of a BOOLEAN. */
    Output ends;     /* Arrow's offsets, without the first. */
    Output values;
} GrowingArray;

/* It borrows `field`, and is freed with `arena`, whose budget it is charged to. */
void growing_array_open(GrowingArray *array, TypeField field, Arena *arena);
MUST_CHECK Status growing_array_add(GrowingArray *array, const Vector *vector, size_t row_count);
/* Drops its values, but not those of its children. */
void growing_array_clear(GrowingArray *array);
