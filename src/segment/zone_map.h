/* Finding, joining and storing the bounds of a column's values. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "io/output.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>

/* The bounds of no values at all, from which zone_map_extend() starts. */
#define ZONE_MAP_EMPTY ((Bounds){.no_nulls = true, .only_nulls = true})

void zone_map_extend(Layout layout, Bounds *bounds, const Bounds *other);
/* `count` is above zero. Long strings are shortened, and the results are copied to `arena`. */
Bounds zone_map_of_strings(Arena *arena, const StringView *strings, size_t count);

void zone_map_write(Output *output, Layout layout, const Bounds *bounds);
/* Text is borrowed from the reader. */
Bounds zone_map_read(Reader *reader, Layout layout);
