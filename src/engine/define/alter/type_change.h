/* Which types MODIFY COLUMN may give a column. */
#pragma once
#include "types/type.h"

#include <stdbool.h>

/* It may still fail on a value, as when text is to become a number. */
bool type_may_become(Type old, Type new);
