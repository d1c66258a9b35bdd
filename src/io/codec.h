/* General-purpose compression of blocks, and the checksum of everything that is stored. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CODEC_BLOCK_BYTES_MAX = 1 << 20
};

/* Working memory that is reused from block to block. All zeros is a ready one. */
typedef struct Compressor {
    struct ZSTD_CCtx_s *zstd;
} Compressor;

void compressor_free(Compressor *compressor);
/* Writes `raw` with whichever codec pays, or none. The block does not record its raw length. */
MUST_CHECK Status codec_write_block(Compressor *compressor, Bytes raw, Output *output);
/* False unless the next block expands to exactly `raw_bytes`. */
MUST_CHECK bool codec_read_block(Reader *reader, size_t raw_bytes, uint8_t *out);

/* XXH3, 64 bits. */
uint64_t checksum_bytes(Bytes bytes, uint64_t seed);
