/* Turns up to a row group of one column's values into the stored form of a page. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "segment/encoding/integers.h"
#include "segment/sketch.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

/* These numbers are stored in files and never change. */
enum {
    PAGE_HAS_NULLS = 1,
    PAGE_IS_WIDE = 2, /* Some of its integers need more than 64 bits. */
};

typedef struct PageSource {
    Vector values;        /* Flat. */
    const uint32_t *rows; /* Those to take, or NULL for the first `row_count`. */
    size_t row_count;
    Sketch *sketch; /* Is shown the values, unless it is NULL. */
    Arena *arena;   /* For the text of bounds. */
} PageSource;

typedef struct PageSummary {
    Bounds bounds;
    size_t null_count;
} PageSummary;

MUST_CHECK Status page_encode(Encoder *encoder, const PageSource *source, PageSummary *out);
