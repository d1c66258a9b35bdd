#include "vector/vector.h"

#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

uint64_t dictionary_new_id(void) {
    static _Atomic uint64_t last_id;
    return atomic_fetch_add(&last_id, 1) + 1;
}

Int128 vector_integer(const Vector *vector, size_t row) {
    size_t position = vector_position(vector, row);
    switch (vector->layout) {
    case LAYOUT_I8:
        return ((const int8_t *)vector->values)[position];
    case LAYOUT_I16:
        return ((const int16_t *)vector->values)[position];
    case LAYOUT_I32:
        return ((const int32_t *)vector->values)[position];
    case LAYOUT_I64:
        return ((const int64_t *)vector->values)[position];
    case LAYOUT_I128:
        return ((const Int128 *)vector->values)[position];
    default:
        UNREACHABLE();
    }
}

double vector_real(const Vector *vector, size_t row) {
    size_t position = vector_position(vector, row);
    return vector->layout == LAYOUT_F32 ? ((const float *)vector->values)[position]
                                        : ((const double *)vector->values)[position];
}

Value vector_value(const Vector *vector, size_t row) {
    if (vector_is_null(vector, row)) {
        return (Value){.is_null = true};
    }
    if (vector->layout == LAYOUT_STRING) {
        return (Value){.text = string_bytes(vector_string(vector, row))};
    }
    if (layout_is_float(vector->layout)) {
        return (Value){.real = vector_real(vector, row)};
    }
    return (Value){.integer = vector_integer(vector, row)};
}

Vector vector_from(const Vector *vector, size_t first_row) {
    Vector rest = *vector;
    if (vector->form != VECTOR_CONSTANT && first_row > 0) {
        rest.values = (const uint8_t *)vector->values + (first_row * vector_value_bytes(vector));
        rest.nulls = vector->nulls != NULL ? vector->nulls + first_row : NULL;
    }
    return rest;
}

Vector vector_null(Layout layout) {
    static const _Alignas(16) uint8_t zero[sizeof(StringView) + READ_PADDING] = {0};
    static const uint8_t null[1 + READ_PADDING] = {1};
    return (Vector){.layout = layout, .form = VECTOR_CONSTANT, .values = zero, .nulls = null};
}
