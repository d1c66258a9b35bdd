/* Sets of 64-bit unsigned integers. The stored form never changes: it is the empty string, or a
 * byte for the form and then
 *   1: up to 32 members in order, 8 bytes each, or
 *   2: for each high half in order, its 4 bytes, a 4-byte size, and the low halves as a Roaring
 *      bitmap in the portable format. */
#pragma once
#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum BitmapOperation {
    BITMAP_OR,
    BITMAP_AND,
    BITMAP_XOR,
    BITMAP_AND_NOT,
} BitmapOperation;

/* One that is being worked on. Members are gathered unsorted until they are needed. */
typedef struct Bitmap {
    Buffer loose;
    Buffer parts;
    size_t charged_bytes; /* For CRoaring, which allocates by itself. */
} Bitmap;

Bitmap bitmap_create(Budget *budget);
void bitmap_free(Bitmap *bitmap);
MUST_CHECK Status bitmap_add(Bitmap *bitmap, uint64_t member);
/* Makes `bitmap` the result of the operation on it and a stored one. */
MUST_CHECK Status bitmap_apply(Bitmap *bitmap, BitmapOperation operation, Bytes stored);
MUST_CHECK Status bitmap_count(Bitmap *bitmap, uint64_t *out);
MUST_CHECK Status bitmap_contains(Bitmap *bitmap, uint64_t member, bool *out);
/* Fills `out` with the members in order, 8 bytes each. */
MUST_CHECK Status bitmap_list(Bitmap *bitmap, Buffer *out);
/* Append the stored form. */
MUST_CHECK Status bitmap_write(Bitmap *bitmap, Output *out);
void bitmap_write_single(uint64_t member, Output *out);
