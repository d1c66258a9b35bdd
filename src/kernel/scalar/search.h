/* Searching in strings. These read up to READ_PADDING bytes past the end of what they search. */
#pragma once
#include "base/bytes.h"
#include "kernel/isa.h"
#include "types/string_view.h"

#include <stddef.h>
#include <stdint.h>

/* Text that starts with `prefix`, holds each of `pieces` in turn, and ends with `suffix`, none of
 * them overlapping. All are padded as the text is, and no piece is empty. */
typedef struct PiecePattern {
    Bytes prefix;
    Bytes suffix;
    const Bytes *pieces;
    size_t piece_count;
} PiecePattern;

typedef struct SearchKernels {
    /* Where `needle` first starts, or NULL. */
    const uint8_t *(*find)(Bytes text, Bytes needle);
    void (*match)(const StringView *strings, size_t row_count, const PiecePattern *pattern,
                  uint8_t *out);
    /* The bytes that do not continue a UTF-8 sequence. */
    size_t (*count_characters)(Bytes text);
} SearchKernels;

DECLARE_KERNELS(SearchKernels, search_kernels)
