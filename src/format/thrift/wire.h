/* Thrift's binary protocol, unframed. A message becomes a tree of bounded size and depth. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WIRE_FIRST_BYTE = 0x80 /* Of every message. */
};

typedef enum WireType {
    WIRE_STOP = 0,
    WIRE_BOOLEAN = 2,
    WIRE_I8 = 3,
    WIRE_DOUBLE = 4,
    WIRE_I16 = 6,
    WIRE_I32 = 8,
    WIRE_I64 = 10,
    WIRE_TEXT = 11,
    WIRE_STRUCT = 12,
    WIRE_MAP = 13,
    WIRE_SET = 14,
    WIRE_LIST = 15,
} WireType;

typedef LIST(struct WireValue) WireValues;

typedef struct WireValue {
    WireType type;
    uint16_t id; /* If it is a field of a struct. */
    union {
        uint64_t bits;
        Bytes text;
        WireValues items; /* Fields, elements, or keys and values by turns. */
    };
} WireValue;

typedef struct WireSource {
    /* Gives at least one more byte. They last until the next call. */
    MUST_CHECK Status (*receive)(void *context, Bytes *out);
    void *context;
} WireSource;

typedef struct WireReply {
    bool is_exception; /* The call itself failed, and `body` is a TApplicationException. */
    WireValue body;
} WireReply;

typedef struct WireCall {
    Bytes method;
    uint64_t sequence_number;
    WireValue arguments;
} WireCall;

/* `*rest` is what the source gave beyond its end. */
MUST_CHECK Status wire_read_call(WireSource source, Arena *arena, WireCall *out, Bytes *rest);
/* Reads the reply to a call of `method`, after which the source must have nothing at hand. */
MUST_CHECK Status wire_read_reply(WireSource source, const char *method, Arena *arena,
                                  WireReply *out);
/* NULL if `value` is NULL, is no struct or lacks the field. */
const WireValue *wire_field(const WireValue *value, uint16_t id);

/* A call is this, its arguments as fields, and wire_end_struct(). */
void wire_begin_call(Output *out, const char *method);
/* A reply is this, its result as field 0 or the fields of an exception, and wire_end_struct(). */
void wire_begin_reply(Output *out, const WireCall *call, bool is_exception);
void wire_begin_field(Output *out, uint16_t id, WireType type);
void wire_end_struct(Output *out);
void wire_begin_list(Output *out, uint16_t id, WireType element, size_t count);
void wire_write_integer(Output *out, WireType type, int64_t value);
void wire_write_bytes(Output *out, Bytes bytes);
void wire_write_text(Output *out, const char *text);
void wire_write_integer_field(Output *out, uint16_t id, WireType type, int64_t value);
void wire_write_text_field(Output *out, uint16_t id, const char *text);
