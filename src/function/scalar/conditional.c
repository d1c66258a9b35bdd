/* The functions that are shorthand for CASE and its kin. Expressions build them from those nodes,
 * so these rows only describe them. */
#include "function/function.h"

#include <stdbool.h>

const FunctionDef conditional_functions[] = {
    {.name = "if",
     .help = "The second if the first is true, and otherwise the third.",
     .takes = {TAKES_BOOLEAN, TAKES_VALUE, TAKES_VALUE}},
    {.name = "ifnull",
     .aliases = {"nvl"},
     .help = "The first, or the second if that is NULL.",
     .takes = {TAKES_VALUE, TAKES_VALUE}},
    {.name = "coalesce",
     .help = "The first that is not NULL.",
     .takes = {TAKES_VALUE},
     .is_variadic = true},
    {.name = "nullif",
     .help = "The first, or NULL if it equals the second.",
     .takes = {TAKES_VALUE, TAKES_VALUE}},
    {.name = "isnull", .help = "Whether it is NULL.", .takes = {TAKES_VALUE}},
    {0},
};
