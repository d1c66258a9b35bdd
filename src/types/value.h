/* One value outside a vector: a literal, a default, a bound. Its type travels beside it. */
#pragma once
#include "base/bytes.h"
#include "base/int128.h"
#include "types/type.h"

#include <stdbool.h>

typedef struct Value {
    bool is_null;
    union {
        Int128 integer; /* Every integer layout, so also decimals, dates and booleans. */
        double real;    /* FLOAT and DOUBLE. */
        Bytes text;     /* Borrowed. */
    };
} Value;

/* Orders two values that are not NULL. As everywhere in Dory, NaN equals itself and is above every
 * number, and -0 equals 0. */
int value_compare(Layout layout, const Value *left, const Value *right);

/* What is certain about a set of values. All zeros says nothing. */
typedef struct Bounds {
    bool has_range; /* Every value that is not NULL lies in [low, high]; these need not occur. */
    bool no_nulls;
    bool only_nulls;
    Value low;
    Value high;
} Bounds;
