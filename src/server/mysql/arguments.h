/* The values that a client binds to the parameters of a statement. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/prepared.h"

#include <stdint.h>

/* `code` is a WireType, with flags in its upper byte. A value gets the type that it would have as a
 * literal, and borrows from `reader` or `arena`. The caller checks for an overrun. */
MUST_CHECK Status read_argument(Reader *reader, uint16_t code, Arena *arena, Argument *out);
Argument text_argument(Bytes text);
