/* A segment's metadata in a form that is read where it lies: a header, a record for each column in
 * order of id, a record for each row group of each column, and the bytes of string bounds. It is
 * derived from the footer, so its form may change between builds. */
#pragma once
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "segment/footer.h"
#include "types/type.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

/* Tells a segment from any other. */
typedef struct SidecarSource {
    uint64_t segment_id;
    uint64_t size_bytes;
    uint64_t row_count;
    uint64_t fingerprint;
} SidecarSource;

typedef struct Sidecar Sidecar;
typedef struct ColumnRecord ColumnRecord;

typedef enum ColumnPart {
    PART_DICTIONARY,
    PART_SKETCH,
    PART_SAMPLE,
    PART_COUNT,
} ColumnPart;

/* Fills `out`, which is empty. */
MUST_CHECK Status sidecar_build(const SidecarSource *source, const Footer *footer, Buffer *out);
/* ER_TABLE_CORRUPT unless `bytes` are a whole sidecar of that source, and so a Sidecar. */
MUST_CHECK Status sidecar_verify(const SidecarSource *source, Bytes bytes);

size_t sidecar_sample_rows(const Sidecar *sidecar);
size_t sidecar_column_count(const Sidecar *sidecar);
const ColumnRecord *sidecar_column_at(const Sidecar *sidecar, size_t index);
/* NULL if the segment lacks it. */
const ColumnRecord *sidecar_find_column(const Sidecar *sidecar, uint32_t id);

uint32_t column_record_id(const ColumnRecord *column);
Layout column_record_layout(const ColumnRecord *column);
uint64_t column_record_null_count(const ColumnRecord *column);
StoredPage column_record_part(const ColumnRecord *column, ColumnPart part);
StoredPage sidecar_page(const Sidecar *sidecar, const ColumnRecord *column, size_t group);
/* The text of these two is borrowed from the sidecar. */
Bounds sidecar_bounds(const Sidecar *sidecar, const ColumnRecord *column);
Bounds sidecar_zone(const Sidecar *sidecar, const ColumnRecord *column, size_t group);
