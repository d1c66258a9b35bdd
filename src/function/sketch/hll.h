/* HyperLogLog sketches, with an error of about 0.8%. The stored form never changes: it is the empty
 * string, or a byte for the form and then
 *   1: up to 160 hashes in order, 8 bytes each, which count exactly, or
 *   2: 16,384 registers. A hash's low 14 bits pick one, which keeps the most trailing zeros of the
 *      other bits, plus one. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "function/aggregate/blob.h"
#include "io/output.h"
#include "vector/string_heap.h"

#include <stdint.h>

/* The hash of stored sketches, which is Doris's. */
uint64_t hll_hash_text(Bytes text);
void hll_write_single(uint64_t hash, Output *out);
/* These work on a blob that holds the stored form. */
MUST_CHECK Status hll_add(Blob *sketch, StringHeap *heap, uint64_t hash);
MUST_CHECK Status hll_merge(Blob *sketch, StringHeap *heap, Bytes stored);
uint64_t hll_estimate(Bytes stored);
