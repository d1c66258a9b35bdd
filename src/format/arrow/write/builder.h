/* Writes FlatBuffers from front to back: a table comes first, and what it points at is linked to it
 * later. The Output must begin where the FlatBuffer does, with flat_begin(). */
#pragma once
#include "io/output.h"

#include <stddef.h>
#include <stdint.h>

#define FLAT_ABSENT INT64_MIN

enum {
    FLAT_LINK = 0,        /* The value of a field that will point at something. */
    FLAT_FIELD_BYTES = 8, /* Every field takes as much, whatever its type. */
    FLAT_LINK_BYTES = 4,
};

/* A `link` is the position of a field or an item, which is made to point at what is written. */

/* Gives the link for the root. */
size_t flat_begin(Output *out);
/* Gives the position of the first field. */
size_t flat_write_table(Output *out, size_t link, const int64_t *fields, size_t field_count);
void flat_write_text(Output *out, size_t link, const char *text);
/* Its items are to follow at once, and are aligned to 8 bytes. */
void flat_begin_vector(Output *out, size_t link, size_t count);
/* A vector of links. Gives the position of the first. */
size_t flat_write_links(Output *out, size_t link, size_t count);
/* Adds zeros until the size is a multiple of 8. */
void flat_pad(Output *out);

static inline size_t flat_field_at(size_t first_field, size_t slot) {
    return first_field + (slot * FLAT_FIELD_BYTES);
}
