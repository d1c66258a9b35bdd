/* A segment's metadata, and how it and the pages are framed. docs/storage-format.md has the bytes.
 */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SEGMENT_VERSION = 1,
    SEGMENT_MAGIC = 0x59524f44, /* "DORY" */
    TRAILER_BYTES = 12,         /* The footer's size, the version and the magic number. */
    GROUP_ROWS = 65536,         /* In every row group but the last. */
};

typedef struct StoredPage {
    uint64_t offset;
    uint64_t size_bytes; /* With its checksum. Zero if there is no such page. */
    size_t value_count;
} StoredPage;

typedef struct SegmentColumn {
    uint32_t id;
    Layout layout;
    uint64_t null_count;
    Bounds bounds;
    StoredPage dictionary; /* If there is one, the pages of the row groups hold codes. */
    StoredPage sketch;
    StoredPage sample;
    StoredPage *pages; /* One for each row group, as in `zones`. */
    Bounds *zones;
} SegmentColumn;

typedef struct Footer {
    uint64_t row_count;
    size_t sample_rows; /* Zero in a segment small enough to be sampled directly. */
    size_t column_count;
    SegmentColumn *columns;
} Footer;

static inline size_t group_count_of(uint64_t row_count) {
    return (row_count + GROUP_ROWS - 1) / GROUP_ROWS;
}

static inline size_t group_rows_of(uint64_t row_count, size_t group) {
    return LESSER(row_count - (group * GROUP_ROWS), GROUP_ROWS);
}

/* Ties a page to its place, so that one from another file or offset does not pass. */
uint64_t page_checksum(Bytes body, uint64_t segment_id, uint64_t offset);

void footer_write(Output *output, const Footer *footer);
/* `row_count` and `size_bytes` are what the catalog knows. Text is borrowed from the reader. */
MUST_CHECK Status footer_read(Reader *reader, Arena *arena, uint64_t row_count, uint64_t size_bytes,
                              Footer *out);
