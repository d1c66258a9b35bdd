/* Arithmetic that is known not to overflow, for expressions whose bounds are known. */
#pragma once
#include "base/query.h"
#include "function/function.h"
#include "types/type.h"

#include <stdbool.h>

/* Whether this is an exact + - * % or DIV that drops no places, so that any layout that holds its
 * operands and its result serves to compute it. */
bool arithmetic_can_narrow(const BoundFunction *function);
/* The same operation in the layout of `result`, without checks. The operands of a product keep
 * their scales, and others take that of the result. */
const BoundFunction *arithmetic_narrowed(Query *query, const BoundFunction *function, Type result);
