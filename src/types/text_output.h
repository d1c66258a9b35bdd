/* Values as text, as Doris prints them. */
#pragma once
#include "base/bytes.h"
#include "types/type.h"
#include "types/value.h"

enum {
    VALUE_TEXT_BYTES = 64
};

/* `value` is not NULL. The result lies in `scratch`, unless the value is text already. */
Bytes format_value(Type type, const Value *value, char scratch[VALUE_TEXT_BYTES]);
