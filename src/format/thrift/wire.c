#include "format/thrift/wire.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VERSION_MARK UINT32_C(0x80010000)

enum {
    MESSAGE_CALL = 1,
    MESSAGE_REPLY = 2,
    MESSAGE_EXCEPTION = 3,
    SASL_BAD = 3,
    SASL_ERROR = 4,
    /* A connection has one call at a time, and is closed after any fault. */
    SEQUENCE_NUMBER = 1,
    DEPTH_MAX = 32,
};

typedef struct Limits {
    const char *subject; /* For messages. */
    size_t text_bytes;
    size_t total_bytes;
    size_t value_count;
} Limits;

static const Limits REPLY_LIMITS = {"its reply", 16 << 20, 256 << 20, 8 << 20};
/* Anyone may send a call, and on many connections at once. */
static const Limits CALL_LIMITS = {"The call", 16 << 10, 64 << 10, 2048};

typedef struct Decoder {
    const Limits *limits;
    WireSource source;
    Arena *arena;
    Reader reader; /* Of the bytes at hand. */
    size_t taken_bytes;
    size_t value_count;
} Decoder;

/* Zero for a type whose values differ in size. */
static size_t fixed_bytes(WireType type) {
    static const uint8_t sizes[] = {[WIRE_BOOLEAN] = 1, [WIRE_I8] = 1,  [WIRE_DOUBLE] = 8,
                                    [WIRE_I16] = 2,     [WIRE_I32] = 4, [WIRE_I64] = 8};
    return (size_t)type < COUNT_OF(sizes) ? sizes[type] : 0;
}

MUST_CHECK static Status refuse(const Decoder *decoder, const char *fault) {
    return fail(ER_FOREIGN_SOURCE, "%s %s", decoder->limits->subject, fault);
}

MUST_CHECK static Status check_size(const Decoder *decoder, bool is_within_limit) {
    return is_within_limit ? OK : refuse(decoder, "is too large");
}

MUST_CHECK static Status take(Decoder *decoder, uint8_t *out, size_t length) {
    decoder->taken_bytes += length;
    TRY(check_size(decoder, decoder->taken_bytes <= decoder->limits->total_bytes));
    while (length > 0) {
        if (reader_remaining(&decoder->reader) == 0) {
            decoder->reader = (Reader){0};
            TRY(decoder->source.receive(decoder->source.context, &decoder->reader.bytes));
        }
        Bytes piece =
            reader_slice(&decoder->reader, LESSER(length, reader_remaining(&decoder->reader)));
        memcpy(out, piece.data, piece.length);
        out += piece.length;
        length -= piece.length;
    }
    return OK;
}

MUST_CHECK static Status take_number(Decoder *decoder, size_t length, uint64_t *out) {
    uint8_t bytes[sizeof *out] = {0};
    TRY(take(decoder, bytes + sizeof bytes - length, length));
    *out = __builtin_bswap64(load_u64(bytes));
    return OK;
}

MUST_CHECK static Status take_text(Decoder *decoder, Bytes *out) {
    uint64_t length = 0;
    TRY(take_number(decoder, sizeof(uint32_t), &length));
    TRY(check_size(decoder, length <= decoder->limits->text_bytes));
    uint8_t *text = arena_allocate(decoder->arena, length + 1);
    *out = bytes_at(text, length);
    return take(decoder, text, length);
}

MUST_CHECK static Status take_value(Decoder *decoder, int depth, WireValue *value);

MUST_CHECK static Status take_item(Decoder *decoder, int depth, WireValue item, WireValues *out) {
    TRY(check_size(decoder, ++decoder->value_count <= decoder->limits->value_count));
    TRY(take_value(decoder, depth + 1, &item));
    LIST_PUSH(decoder->arena, out, item);
    return arena_check(decoder->arena);
}

MUST_CHECK static Status take_fields(Decoder *decoder, int depth, WireValues *out) {
    for (;;) {
        uint8_t type = 0;
        TRY(take(decoder, &type, 1));
        if (type == WIRE_STOP) {
            return OK;
        }
        uint64_t id = 0;
        TRY(take_number(decoder, sizeof(uint16_t), &id));
        TRY(take_item(decoder, depth, (WireValue){.type = type, .id = (uint16_t)id}, out));
    }
}

/* An entry has one value, or two in a map. Room is taken only for those that arrive. */
MUST_CHECK static Status take_entries(Decoder *decoder, int depth, size_t width, WireValues *out) {
    uint8_t types[2] = {0};
    uint64_t count = 0;
    TRY(take(decoder, types, width));
    TRY(take_number(decoder, sizeof(uint32_t), &count));
    TRY(check_size(decoder, count <= decoder->limits->value_count));
    for (size_t index = 0; index < count * width; index++) {
        TRY(take_item(decoder, depth, (WireValue){.type = types[index % width]}, out));
    }
    return OK;
}

static Status take_value(Decoder *decoder, int depth, WireValue *value) {
    if (depth > DEPTH_MAX) {
        return refuse(decoder, "is nested too deeply");
    }
    value->items = (WireValues){0};
    switch (value->type) {
    case WIRE_TEXT:
        return take_text(decoder, &value->text);
    case WIRE_STRUCT:
        return take_fields(decoder, depth, &value->items);
    case WIRE_MAP:
        return take_entries(decoder, depth, 2, &value->items);
    case WIRE_SET:
    case WIRE_LIST:
        return take_entries(decoder, depth, 1, &value->items);
    default:
        return fixed_bytes(value->type) > 0
                   ? take_number(decoder, fixed_bytes(value->type), &value->bits)
                   : refuse(decoder, "has a value of no known type");
    }
}

Status wire_read_reply(WireSource source, const char *method, Arena *arena, WireReply *out) {
    Decoder decoder = {.limits = &REPLY_LIMITS, .source = source, .arena = arena};
    uint64_t mark = 0;
    TRY(take_number(&decoder, sizeof(uint32_t), &mark));
    /* A server that expects a SASL handshake sends its verdict, and the length of a short text. */
    if (mark >> 8 == SASL_BAD << 16 || mark >> 8 == SASL_ERROR << 16) {
        return fail(ER_NOT_SUPPORTED, "it asks for Kerberos or SASL, which Dory does not support");
    }
    if (mark != (VERSION_MARK | MESSAGE_REPLY) && mark != (VERSION_MARK | MESSAGE_EXCEPTION)) {
        return refuse(&decoder, "is not in Thrift's binary protocol");
    }
    Bytes name;
    uint64_t sequence_number = 0;
    TRY(take_text(&decoder, &name));
    TRY(take_number(&decoder, sizeof(uint32_t), &sequence_number));
    if (!bytes_equal(name, bytes_of(method)) || sequence_number != SEQUENCE_NUMBER) {
        return fail(ER_FOREIGN_SOURCE, "it replied to another call");
    }
    *out = (WireReply){mark == (VERSION_MARK | MESSAGE_EXCEPTION), {.type = WIRE_STRUCT}};
    TRY(take_value(&decoder, 0, &out->body));
    return reader_remaining(&decoder.reader) == 0
               ? OK
               : fail(ER_FOREIGN_SOURCE, "its reply goes on after its end");
}

Status wire_read_call(WireSource source, Arena *arena, WireCall *out, Bytes *rest) {
    Decoder decoder = {.limits = &CALL_LIMITS, .source = source, .arena = arena};
    *out = (WireCall){.arguments.type = WIRE_STRUCT};
    uint64_t mark = 0;
    TRY(take_number(&decoder, sizeof(uint32_t), &mark));
    if (mark != (VERSION_MARK | MESSAGE_CALL)) {
        return refuse(&decoder, "is not in Thrift's binary protocol");
    }
    TRY(take_text(&decoder, &out->method));
    TRY(take_number(&decoder, sizeof(uint32_t), &out->sequence_number));
    TRY(take_value(&decoder, 0, &out->arguments));
    *rest = reader_slice(&decoder.reader, reader_remaining(&decoder.reader));
    return OK;
}

const WireValue *wire_field(const WireValue *value, uint16_t id) {
    if (value == NULL || value->type != WIRE_STRUCT) {
        return NULL;
    }
    LIST_EACH (field, &value->items) {
        if (field->id == id) {
            return field;
        }
    }
    return NULL;
}

void wire_write_integer(Output *out, WireType type, int64_t value) {
    for (size_t rest = fixed_bytes(type); rest > 0; rest--) {
        output_u8(out, (uint8_t)((uint64_t)value >> (8 * (rest - 1))));
    }
}

void wire_write_bytes(Output *out, Bytes bytes) {
    wire_write_integer(out, WIRE_I32, (int64_t)bytes.length);
    output_bytes(out, bytes);
}

void wire_write_text(Output *out, const char *text) {
    wire_write_bytes(out, bytes_of(text));
}

void wire_begin_reply(Output *out, const WireCall *call, bool is_exception) {
    wire_write_integer(out, WIRE_I32,
                       VERSION_MARK | (is_exception ? MESSAGE_EXCEPTION : MESSAGE_REPLY));
    wire_write_bytes(out, call->method);
    wire_write_integer(out, WIRE_I32, (int64_t)call->sequence_number);
}

void wire_begin_call(Output *out, const char *method) {
    wire_write_integer(out, WIRE_I32, VERSION_MARK | MESSAGE_CALL);
    wire_write_text(out, method);
    wire_write_integer(out, WIRE_I32, SEQUENCE_NUMBER);
}

void wire_begin_field(Output *out, uint16_t id, WireType type) {
    output_u8(out, type);
    wire_write_integer(out, WIRE_I16, id);
}

void wire_end_struct(Output *out) {
    output_u8(out, WIRE_STOP);
}

void wire_begin_list(Output *out, uint16_t id, WireType element, size_t count) {
    wire_begin_field(out, id, WIRE_LIST);
    output_u8(out, element);
    wire_write_integer(out, WIRE_I32, (int64_t)count);
}

void wire_write_integer_field(Output *out, uint16_t id, WireType type, int64_t value) {
    wire_begin_field(out, id, type);
    wire_write_integer(out, type, value);
}

void wire_write_text_field(Output *out, uint16_t id, const char *text) {
    wire_begin_field(out, id, WIRE_TEXT);
    wire_write_text(out, text);
}
