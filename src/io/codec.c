#include "io/codec.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <lz4.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

/* These numbers are stored in files and never change. */
typedef enum Codec {
    CODEC_NONE = 0,
    CODEC_LZ4 = 1,
    CODEC_ZSTD = 2,
} Codec;

enum {
    HEADER_BYTES = 5, /* The codec, and the stored length. */
    /* Below these, setting a codec up costs more than it saves. */
    LZ4_BYTES_MIN = 128,
    ZSTD_BYTES_MIN = 4096,
    ZSTD_LEVEL = 1,
    /* A table that fits the first cache is up to a quarter quicker, for a few percent of size. */
    ZSTD_HASH_LOG = 12,
};

void compressor_free(Compressor *compressor) {
    ZSTD_freeCCtx(compressor->zstd);
    compressor->zstd = NULL;
}

/* Returns zero if the result would not fit in `capacity`. */
static size_t compress(Compressor *compressor, Codec codec, Bytes raw, uint8_t *out,
                       size_t capacity) {
    if (raw.length < LZ4_BYTES_MIN) {
        return 0;
    }
    if (codec == CODEC_LZ4) {
        return (size_t)LZ4_compress_default((const char *)raw.data, (char *)out, (int)raw.length,
                                            (int)capacity);
    }
    size_t length = ZSTD_compress2(compressor->zstd, out, capacity, raw.data, raw.length);
    return ZSTD_isError(length) ? 0 : length;
}

Status codec_write_block(Compressor *compressor, Bytes raw, Output *output) {
    ASSERT(raw.length > 0 && raw.length <= CODEC_BLOCK_BYTES_MAX);
    Codec codec = raw.length < ZSTD_BYTES_MIN ? CODEC_LZ4 : CODEC_ZSTD;
    if (codec == CODEC_ZSTD && compressor->zstd == NULL) {
        compressor->zstd = ZSTD_createCCtx();
        if (compressor->zstd == NULL) {
            return fail(ER_OUT_OF_RESOURCES, "Out of memory for a compressor");
        }
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_hashLog, ZSTD_HASH_LOG);
    }
    uint8_t *header = output_extend(output, HEADER_BYTES + raw.length);
    TRY(output->status);
    uint8_t *body = header + HEADER_BYTES;
    uint32_t stored_bytes = compress(compressor, codec, raw, body, raw.length - (raw.length / 16));
    if (stored_bytes == 0) {
        codec = CODEC_NONE;
        stored_bytes = raw.length;
        memcpy(body, raw.data, raw.length);
    }
    header[0] = codec;
    memcpy(header + 1, &stored_bytes, sizeof stored_bytes);
    output->buffer.size -= raw.length - stored_bytes;
    return OK;
}

bool codec_read_block(Reader *reader, size_t raw_bytes, uint8_t *out) {
    Codec codec = reader_u8(reader);
    Bytes stored = reader_slice(reader, reader_u32le(reader));
    if (reader->overrun || stored.length > raw_bytes || raw_bytes > CODEC_BLOCK_BYTES_MAX) {
        return false;
    }
    switch (codec) {
    case CODEC_NONE:
        memcpy(out, stored.data, stored.length);
        return stored.length == raw_bytes;
    case CODEC_LZ4:
        return LZ4_decompress_safe((const char *)stored.data, (char *)out, (int)stored.length,
                                   (int)raw_bytes) == (int)raw_bytes;
    case CODEC_ZSTD:
        return ZSTD_decompress(out, raw_bytes, stored.data, stored.length) == raw_bytes;
    }
    return false;
}

uint64_t checksum_bytes(Bytes bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}
