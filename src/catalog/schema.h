/* What a table is made of. A schema never changes once the catalog has it. */
#pragma once
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum DefaultKind {
    DEFAULT_NONE,
    DEFAULT_NULL,
    DEFAULT_TEXT, /* `default_text`, cast to the column's type. */
    DEFAULT_CURRENT_TIMESTAMP,
    DEFAULT_CURRENT_DATE,
} DefaultKind;

typedef struct ColumnDef {
    uint32_t id; /* Names it in segments. Given by the catalog, and never reused in a table. */
    const char *name;
    Type type;
    bool is_nullable;
    DefaultKind default_kind;
    const char *default_text;
    const char *comment; /* Or NULL. */
} ColumnDef;

typedef enum TableModel {
    MODEL_DUPLICATE,
    MODEL_UNIQUE,
    MODEL_AGGREGATE,
} TableModel;

typedef struct Property {
    const char *name;
    const char *value;
} Property;

typedef struct TableSchema {
    TableModel model;
    const ColumnDef *columns;
    size_t column_count;
    size_t key_count;    /* The leading columns by which segments are sorted. May be zero. */
    const char *comment; /* Or NULL. */
    /* Kept and shown, but they split no files. */
    const char *const *bucket_columns; /* None for DISTRIBUTED BY RANDOM. */
    size_t bucket_column_count;
    uint32_t bucket_count; /* Zero for AUTO. */
    const Property *properties;
    size_t property_count;
} TableSchema;

/* Names ignore case. NULL if there is none. */
const ColumnDef *schema_find_column(const TableSchema *schema, const char *name);
