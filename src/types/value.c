#include "types/value.h"

#include "base/bytes.h"
#include "types/type.h"

#include <math.h>

int value_compare(Layout layout, const Value *left, const Value *right) {
    if (layout_is_integer(layout)) {
        return (left->integer > right->integer) - (left->integer < right->integer);
    }
    if (!layout_is_float(layout)) {
        return bytes_compare(left->text, right->text);
    }
    if (isnan(left->real) || isnan(right->real)) {
        return (isnan(left->real) != 0) - (isnan(right->real) != 0);
    }
    return (left->real > right->real) - (left->real < right->real);
}
