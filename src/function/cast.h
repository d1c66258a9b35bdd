/* Casts, and the rules that say which type two others meet in. */
#pragma once
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/function.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>

enum {
    DECIMAL_PLACES_KEPT = 6 /* When a DECIMAL type would pass 38 digits. */
};

/* What becomes of a value that does not fit. It is the `option` of a bound cast. */
typedef enum CastMode {
    CAST_LENIENT, /* NULL. */
    CAST_STRICT,  /* An error. */
    /* For the sides of a comparison: it becomes a number just beyond every DECIMAL. */
    CAST_SATURATING,
    /* Every value is kept exactly, as the types show or the caller promises. */
    CAST_LOSSLESS,
} CastMode;

/* The mode that the session asks for. */
CastMode cast_default_mode(const Query *query);
MUST_CHECK Status cast_bind(Query *query, Type from, Type to, CastMode mode,
                            const BoundFunction **out);
/* The part of cast_bind() for when either type is packed. */
MUST_CHECK Status cast_bind_packed(Query *query, Type from, Type to, CastMode mode,
                                   const BoundFunction **out);
/* From JSON to a type of fixed width. False if it has no counterpart, as JSON's null has not. */
bool cast_json_value(const Query *query, Bytes json, Type to, Value *out);
/* The error of a strict cast. */
MUST_CHECK Status cast_refusal(Bytes text, Type to);
/* For types that are not packed. Returns false if `value`, which is not NULL, has no counterpart.
 * Text lies in `scratch` or is borrowed from `value`. */
bool cast_value(const Query *query, Type from, Type to, const Value *value,
                char scratch[VALUE_TEXT_BYTES], Value *out);

/* The DECIMAL with the digits of an exact type. That of a LARGEINT is one digit short. */
Type type_as_decimal(Type type);
/* The type for a column or a CASE that has values of both. */
MUST_CHECK Status type_common(Query *query, Type left, Type right, Type *out);
