#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "types/type.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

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
    {"ARRAY", TYPE_ARRAY},
    {"MAP", TYPE_MAP},
    {"STRUCT", TYPE_STRUCT},
    {"JSON", TYPE_JSON},
    {"JSONB", TYPE_JSON},
    {"BITMAP", TYPE_BITMAP},
    {"HLL", TYPE_HLL},
    {"QUANTILE_STATE", TYPE_QUANTILE_STATE},
};

static const MissingFeature missing_types[] = {
    {"VARIANT", "the type VARIANT"},
    {"AGG_STATE", "the type AGG_STATE"},
    {"DECIMAL256", "the type DECIMAL256"},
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

MUST_CHECK static Status parse_type(Parser *parser, int nesting, Type *out);

/* Two brackets that close together reach us as a shift operator, of which this takes half. */
MUST_CHECK static Status parse_closing_bracket(Parser *parser) {
    if (!parser_sees(parser, ">>")) {
        return parser_expect(parser, ">");
    }
    parser->token.spelling[1] = '\0';
    parser->token.text = bytes_at(parser->token.text.data + 1, 1);
    parser->token.position.column++;
    return OK;
}

MUST_CHECK static Status parse_field(Parser *parser, int nesting, TypeField *field) {
    const char *text;
    TRY(parse_any_name(parser, &text));
    char *name = arena_text(parser->arena, bytes_of(text));
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    field->name = name;
    parser_accept(parser, ":");
    TRY(parse_type(parser, nesting, &field->type));
    return parser_accept(parser, "COMMENT") ? parse_string(parser, &text) : OK;
}

MUST_CHECK static Status parse_struct_fields(Parser *parser, int nesting, Type *type) {
    LIST(TypeField) fields = {0};
    do {
        TypeField field;
        TRY(parse_field(parser, nesting, &field));
        LIST_EACH (earlier, &fields) {
            if (strcmp(earlier->name, field.name) == 0) {
                return fail(ER_DUP_FIELDNAME, "A STRUCT has two fields named '%s'", field.name);
            }
        }
        LIST_PUSH(parser->arena, &fields, field);
    } while (parser_accept(parser, ","));
    type->fields = fields.items;
    type->length = (uint32_t)fields.count;
    return OK;
}

MUST_CHECK static Status parse_nested(Parser *parser, int nesting, Type *type) {
    if (nesting > TYPE_NESTING_MAX) {
        return fail(ER_NOT_SUPPORTED, "A type may be nested at most %d levels deep",
                    TYPE_NESTING_MAX);
    }
    TRY(parser_expect(parser, "<"));
    if (type->id == TYPE_STRUCT) {
        TRY(parse_struct_fields(parser, nesting, type));
        return parse_closing_bracket(parser);
    }
    Type first;
    TRY(parse_type(parser, nesting, &first));
    if (type->id == TYPE_ARRAY) {
        *type = type_array(parser->arena, first);
        return parse_closing_bracket(parser);
    }
    if (type_is_packed(first)) {
        return fail(ER_NOT_SUPPORTED, "The keys of a MAP cannot be of type %s",
                    type_name(first, parser->arena));
    }
    Type second;
    TRY(parser_expect(parser, ","));
    TRY(parse_type(parser, nesting, &second));
    *type = type_map(parser->arena, first, second);
    return parse_closing_bracket(parser);
}

static Status parse_type(Parser *parser, int nesting, Type *out) {
    static const MissingFeature missing[] = {{"UNSIGNED", "unsigned integers"}};
    TRY(parser_refuse(parser, missing_types, COUNT_OF(missing_types)));
    for (size_t index = 0; index < COUNT_OF(type_names); index++) {
        if (!parser_accept(parser, type_names[index].phrase)) {
            continue;
        }
        *out = bare_type(type_names[index].id);
        if (type_is_nested(*out)) {
            return parse_nested(parser, nesting + 1, out);
        }
        if (!type_is_packed(*out) && parser_accept(parser, "(")) {
            TRY(parse_sizes(parser, out));
            TRY(parser_expect(parser, ")"));
        }
        return parser_refuse(parser, missing, COUNT_OF(missing));
    }
    return parser_expected(parser, "a type");
}

Status parse_column_type(Parser *parser, Type *out) {
    return parse_type(parser, 0, out);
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
