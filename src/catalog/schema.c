#include "catalog/schema.h"

#include <stddef.h>
#include <strings.h>

const ColumnDef *schema_find_column(const TableSchema *schema, const char *name) {
    for (size_t position = 0; position < schema->column_count; position++) {
        if (strcasecmp(schema->columns[position].name, name) == 0) {
            return &schema->columns[position];
        }
    }
    return NULL;
}
