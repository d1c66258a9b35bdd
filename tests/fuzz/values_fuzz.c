/* The small parsers: compressed blocks and streams, deletion vectors, time zones, and values from
 * text. A value must read back from the text that it is printed as. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "format/columnar/row_mask.h"
#include "format/puffin/deletion_vector.h"
#include "io/block_codec.h"
#include "io/decompress.h"
#include "io/output.h"
#include "io/snappy.h"
#include "support/fuzz.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/packed_text.h"
#include "types/text_input.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"
#include "types/zone_rules.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXPANDED_BYTES_MAX = 1 << 20,
    PIECE_BYTES = 37,
    MASK_ROWS = 70001,
};

static const char ZONE[] = "America/New_York";

/* The room is as large as the block says, and no larger, so that a sanitizer sees its end. */
static Status expand_snappy(Query *query, Bytes input) {
    uint64_t claimed = reader_varint(&(Reader){.bytes = input});
    size_t capacity = LESSER(claimed, EXPANDED_BYTES_MAX);
    uint8_t *room = malloc(GREATER(capacity, 1));
    arena_defer(query->arena, free, room);
    size_t length = 0;
    if (!snappy_expand(input, room, capacity, &length)) {
        return OK;
    }
    ASSERT(length == claimed);
    CLEANUP(block_coder_free) BlockCoder coder = {0};
    CLEANUP(buffer_free) Buffer again = {0};
    TRY(block_compress(&coder, BLOCK_SNAPPY, bytes_at(room, length), &again));
    uint8_t *copy = arena_allocate(query->arena, length);
    ASSERT(snappy_expand(buffer_bytes(&again), copy, length, &length));
    ASSERT(memcmp(copy, room, length) == 0);
    return OK;
}

static Status count_piece(void *context, Bytes piece) {
    size_t *total = context;
    *total += piece.length;
    return *total <= EXPANDED_BYTES_MAX ? OK : fail(ER_OUT_OF_RESOURCES, "Enough");
}

static Status expand_stream(Query *query, Bytes input) {
    static const char *const names[] = {"gzip", "bzip2", "lz4", "zstd", "lz4_block", "snappy"};
    Reader reader = {.bytes = input};
    const Compression *compression = compression_named(names[reader_u8(&reader) % COUNT_OF(names)]);
    Decompressor *decompressor = NULL;
    size_t total = 0;
    Status status = decompressor_open(compression, query->budget, &decompressor);
    while (status == OK && reader_remaining(&reader) > 0) {
        Bytes piece = reader_slice(&reader, LESSER(reader_remaining(&reader), PIECE_BYTES));
        status = decompressor_write(decompressor, piece, count_piece, &total);
    }
    status = status == OK ? decompressor_finish(decompressor) : status;
    decompressor_close(decompressor);
    return status;
}

/* The input lacks the length before it and the checksum after it. */
static Status read_deletion_vector(Query *query, Bytes input) {
    uint32_t checksum = 0;
    TRY(block_crc32(input, &checksum));
    CLEANUP(output_free) Output blob = {0};
    output_u32le(&blob, __builtin_bswap32((uint32_t)input.length));
    output_bytes(&blob, input);
    output_u32le(&blob, __builtin_bswap32(checksum));
    RowMask mask = {ARENA_ARRAY(query->arena, uint64_t, (MASK_ROWS / 64) + 1), MASK_ROWS};
    Status status = deletion_vector_read(buffer_bytes(&blob.buffer), mask);
    return status == OK ? OK : deletion_vector32_read(buffer_bytes(&blob.buffer), mask);
}

static Status read_zone(Query *query, Bytes input) {
    ZoneRules *rules = zone_rules_parse(input);
    arena_defer(query->arena, free, rules);
    for (int64_t year = 0; rules != NULL && year <= 10000; year += 125) {
        int64_t seconds = (year - 1970) * 31556952;
        ZoneSpan span = zone_rules_span(rules, seconds);
        ASSERT(span.start <= seconds && seconds < span.end);
        ASSERT(span.offset == zone_rules_offset(rules, seconds));
    }
    return OK;
}

static Status read_scalars(Query *query, Bytes input) {
    (void)query;
    const Type types[] = {
        type_of(TYPE_BOOLEAN), type_of(TYPE_TINYINT), type_of(TYPE_LARGEINT), type_of(TYPE_FLOAT),
        type_of(TYPE_DOUBLE),  type_decimal(9, 2),    type_decimal(38, 38),   type_decimal(38, 0),
        type_of(TYPE_DATE),    type_datetime(0),      type_datetime(6),
    };
    for (const Type *type = types; type < types + COUNT_OF(types); type++) {
        Value value;
        if (parse_value(input, *type, false, ZONE, &value)) {
            char room[VALUE_TEXT_BYTES];
            Value again;
            ASSERT(parse_value(format_value(*type, &value, room), *type, true, ZONE, &again));
            ASSERT(value_compare(type_layout(*type), &value, &again) == 0);
        }
    }
    parse_number_literal(input, &(Type){0}, &(Value){0});
    parse_temporal_literal(input, ZONE, &(Type){0}, &(Value){0});
    return OK;
}

static Status read_json(Query *query, Bytes input) {
    CLEANUP(packer_free) Packer packed = packer_create(query->budget);
    CLEANUP(packer_free) Packer again = packer_create(query->budget);
    CLEANUP(output_free) Output text = {0};
    if (json_parse(&packed, input)) {
        json_format(&text, buffer_bytes(&packed.bytes.buffer));
        ASSERT(json_parse(&again, buffer_bytes(&text.buffer)));
        ASSERT(bytes_equal(buffer_bytes(&packed.bytes.buffer), buffer_bytes(&again.bytes.buffer)));
    }
    return OK;
}

static Status read_nested(Query *query, Bytes input) {
    Arena *arena = query->arena;
    TypeField fields[] = {{"a", type_array(arena, type_decimal(9, 2))}, {"b", type_datetime(3)}};
    Type row = type_struct(fields, COUNT_OF(fields));
    const Type types[] = {row, type_array(arena, type_array(arena, type_of(TYPE_STRING))),
                          type_map(arena, type_of(TYPE_STRING), row)};
    for (const Type *type = types; type < types + COUNT_OF(types); type++) {
        CLEANUP(packer_free) Packer packed = packer_create(query->budget);
        CLEANUP(buffer_free) Buffer text = {.budget = query->budget};
        if (parse_packed(&packed, input, *type, input.length % 2 == 0, ZONE)) {
            TRY(format_packed(*type, buffer_bytes(&packed.bytes.buffer), &text));
        }
    }
    return OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const FuzzPart parts[] = {expand_snappy, expand_stream, read_deletion_vector, read_zone,
                                     read_scalars,  read_json,     read_nested};
    fuzz_parts(parts, COUNT_OF(parts), bytes_at(data, size));
    return 0;
}
