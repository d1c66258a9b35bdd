/* The order of values of any comparable type. Nested values go item by item, a NULL item before
 * any other and a shorter value before a longer one that it begins. */
#pragma once
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>

/* NULL comes first. */
int value_order(Type type, const Value *left, const Value *right);
/* Appends bytes that compare as the values do. No key begins another, so keys may be joined. */
void write_order_key(Output *out, Type type, const Value *value, bool is_descending,
                     bool nulls_first);
