/* Bytes as text and back. Both functions return the end of what they wrote. */
#pragma once
#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>

uint8_t *encode_hex(Bytes bytes, bool is_upper, uint8_t *out);
/* Writes less than `text.length` bytes. NULL if `text` is not padded Base64. */
uint8_t *decode_base64(Bytes text, uint8_t *out);
