/* The counter of a table's AUTO_INCREMENT column. */
#pragma once
#include "base/status.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stddef.h>
#include <stdint.h>

/* Takes `count` numbers in a row, of which none is below `least`. */
MUST_CHECK Status table_take_numbers(Store *store, Table *table, int64_t least, size_t count,
                                     int64_t *first);
/* No number below `least` is to come. */
MUST_CHECK Status table_skip_numbers(Store *store, Table *table, int64_t least);
