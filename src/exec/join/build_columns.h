/* The form in which the build side's columns leave a join. */
#pragma once
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/join/join_table.h"
#include "vector/vector.h"

/* Gives a vector for each column of the table's rows. A lone row becomes constants. Strings that
 * will come out many times become a dictionary, so that the operators above can work on codes. */
MUST_CHECK Status build_columns_prepare(Operator *op, const JoinTable *table, const Vector **out);
