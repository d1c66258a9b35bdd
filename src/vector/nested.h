/* Between the items of nested values and columns. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "types/packed/items.h" /* IWYU pragma: export */
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stddef.h>

/* Appends `count` items from `first` on to a column of their layout. Strings are copied. */
MUST_CHECK Status items_append_to(Items items, size_t first, size_t count, Column *out);
/* Replaces a vector of a packed type by the text that a client is shown, which lasts as long as
 * `arena`. Leaves any other as it is. */
MUST_CHECK Status vector_show(Arena *arena, Budget *budget, Type type, size_t row_count,
                              Vector *vector);
