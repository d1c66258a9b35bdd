/* Builds bytes for a Reader to take apart. Once its buffer cannot grow an Output drops everything
 * and keeps the error in `status`, so write a group of fields and check once. */
#pragma once
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Output {
    Buffer buffer;
    Status status;
} Output;

void output_free(Output *output);
/* Adds `length` bytes for the caller to fill. NULL after a failure. */
uint8_t *output_extend(Output *output, size_t length);
void output_bytes(Output *output, Bytes bytes);
void output_u8(Output *output, uint8_t value);
void output_u32le(Output *output, uint32_t value);
void output_u64le(Output *output, uint64_t value);
void output_varint(Output *output, uint64_t value);
/* A varint in which small negative numbers are short as well. */
void output_signed(Output *output, int64_t value);
/* A varint length, and then the bytes. */
void output_counted(Output *output, Bytes bytes);

int64_t reader_signed(Reader *reader);
Bytes reader_counted(Reader *reader);
