#include "base/status.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "types/type.h"

#include <inttypes.h>
#include <stddef.h>

enum {
    VARCHAR_BYTES_DEFAULT = 65533,
    DECIMAL_SCALE_DEFAULT = 9,
};

static const struct {
    const char *phrase;
    TypeId id;
} type_names[] = {
    {"BOOLEAN", TYPE_BOOLEAN},
    {"BOOL", TYPE_BOOLEAN},
    {"TINYINT", TYPE_TINYINT},
    {"SMALLINT", TYPE_SMALLINT},
    {"INT", TYPE_INT},
    {"INTEGER", TYPE_INT},
    {"BIGINT", TYPE_BIGINT},
    {"LARGEINT", TYPE_LARGEINT},
    {"FLOAT", TYPE_FLOAT},
    {"DOUBLE PRECISION", TYPE_DOUBLE},
    {"DOUBLE", TYPE_DOUBLE},
    {"REAL", TYPE_DOUBLE},
    {"DECIMAL", TYPE_DECIMAL},
    {"DECIMALV3", TYPE_DECIMAL},
    {"NUMERIC", TYPE_DECIMAL},
    {"DATE", TYPE_DATE},
    {"DATEV2", TYPE_DATE},
    {"DATETIME", TYPE_DATETIME},
    {"DATETIMEV2", TYPE_DATETIME},
    {"TIMESTAMP", TYPE_DATETIME},
    {"CHAR", TYPE_CHAR},
    {"CHARACTER", TYPE_CHAR},
    {"VARCHAR", TYPE_VARCHAR},
    {"STRING", TYPE_STRING},
    {"TEXT", TYPE_STRING},
};

static const MissingFeature missing_types[] = {
    {"ARRAY", "nested types"},
    {"MAP", "nested types"},
    {"STRUCT", "nested types"},
    {"JSON", "the type JSON"},
    {"JSONB", "the type JSON"},
    {"VARIANT", "the type VARIANT"},
    {"BITMAP", "the type BITMAP"},
    {"HLL", "the type HLL"},
    {"QUANTILE_STATE", "the type QUANTILE_STATE"},
    {"AGG_STATE", "the type AGG_STATE"},
    {"IPV4", "the type IPV4"},
    {"IPV6", "the type IPV6"},
    {"TIME", "the type TIME"},
    {"TIMESTAMPTZ", "the type TIMESTAMPTZ"},
};

/* `what` is the message's subject. */
MUST_CHECK static Status parse_size(Parser *parser, const char *what, uint64_t lowest,
                                    uint64_t highest, Status status, uint64_t *out) {
    SourcePosition position = parser->token.position;
    TRY(parse_unsigned(parser, out));
    if (*out < lowest || *out > highest) {
        return fail(status,
                    "%s must be between %" PRIu64 " and %" PRIu64 ", not %" PRIu64
                    " (line %u, column %u)",
                    what, lowest, highest, *out, position.line, position.column);
    }
    return OK;
}

MUST_CHECK static Status parse_decimal_sizes(Parser *parser, Type *type) {
    uint64_t precision;
    uint64_t scale = 0;
    TRY(parse_size(parser, "The precision of a DECIMAL", 1, DECIMAL_DIGITS_MAX,
                   ER_TOO_BIG_PRECISION, &precision));
    if (parser_accept(parser, ",")) {
        TRY(parse_size(parser, "The scale of this DECIMAL", 0, precision, ER_TOO_BIG_PRECISION,
                       &scale));
    }
    *type = type_decimal((int)precision, (int)scale);
    return OK;
}

MUST_CHECK static Status parse_sizes(Parser *parser, Type *type) {
    uint64_t size;
    switch (type->id) {
    case TYPE_DECIMAL:
        return parse_decimal_sizes(parser, type);
    case TYPE_DATETIME:
        TRY(parse_size(parser, "The precision of a DATETIME", 0, DATETIME_SCALE_MAX,
                       ER_TOO_BIG_PRECISION, &size));
        type->scale = (uint8_t)size;
        return OK;
    case TYPE_CHAR:
    case TYPE_VARCHAR:
        if (parser_accept(parser, "*")) {
            return OK;
        }
        TRY(parse_size(parser, "The length of this type", 1,
                       type->id == TYPE_CHAR ? CHAR_BYTES_MAX : VARCHAR_BYTES_MAX,
                       ER_TOO_BIG_FIELDLENGTH, &size));
        type->length = (uint32_t)size;
        return OK;
    default:
        /* A display width, which means nothing. */
        return parse_unsigned(parser, &size);
    }
}

static Type bare_type(TypeId id) {
    if (id == TYPE_DECIMAL) {
        return type_decimal(DECIMAL_DIGITS_MAX, DECIMAL_SCALE_DEFAULT);
    }
    if (id == TYPE_CHAR || id == TYPE_VARCHAR) {
        return (Type){.id = id, .length = id == TYPE_CHAR ? 1 : VARCHAR_BYTES_DEFAULT};
    }
    return type_of(id);
}

Status parse_column_type(Parser *parser, Type *out) {
    static const MissingFeature missing[] = {{"UNSIGNED", "unsigned integers"}};
    TRY(parser_refuse(parser, missing_types, COUNT_OF(missing_types)));
    for (size_t index = 0; index < COUNT_OF(type_names); index++) {
        if (!parser_accept(parser, type_names[index].phrase)) {
            continue;
        }
        *out = bare_type(type_names[index].id);
        if (parser_accept(parser, "(")) {
            TRY(parse_sizes(parser, out));
            TRY(parser_expect(parser, ")"));
        }
        return parser_refuse(parser, missing, COUNT_OF(missing));
    }
    return parser_expected(parser, "a type");
}

Status parse_cast_type(Parser *parser, Type *out) {
    if (parser_sees(parser, "SIGNED") || parser_sees(parser, "UNSIGNED")) {
        *out = type_of(parser_sees(parser, "SIGNED") ? TYPE_BIGINT : TYPE_LARGEINT);
        parser_advance(parser);
        if (!parser_accept(parser, "INTEGER")) {
            parser_accept(parser, "INT");
        }
        return OK;
    }
    if (parser_sees(parser, "CHAR )") || parser_sees(parser, "VARCHAR )")) {
        parser_advance(parser);
        *out = type_of(TYPE_STRING);
        return OK;
    }
    return parse_column_type(parser, out);
}
