/* The files of one relation, and the columns that their paths give. All of it lives in the query's
 * arena. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/file/root.h"
#include "format/columnar/input.h"
#include "io/file_system.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    FILE_COLUMNS_MAX = 16384
};

typedef LIST(ColumnDef) ColumnDefs;

/* A file is read only while it is held, so that thousands take few descriptors. */
typedef struct SetFile {
    RandomInput input;
    const char *path;            /* NULL if the input needs no holding. */
    const struct Object *object; /* Or NULL. */
    const Value *keys;           /* One for each partition key of the set. */
    Mutex lock; /* Guards changes to the next two. No other lock is taken under it. */
    File *file;
    size_t holder_count;
} SetFile;

typedef struct FileSet {
    const char *name;
    SetFile *files;
    size_t file_count;
    LIST(const char *) keys; /* Columns that come from directories named `key=value`. */
    bool is_load_body;
} FileSet;

/* `keys` is a list with commas, or NULL. */
MUST_CHECK Status file_set_open(Query *query, const char *name, FoundFiles found, const char *keys,
                                FileSet **out);
FileSet *file_set_of_input(Query *query, RandomInput input);
/* `out` may not be moved. */
void set_file_open(const FoundFile *found, SetFile *out);
/* Fetches the ends of the objects from `first` on, or of as many as go side by side. */
MUST_CHECK Status file_set_prefetch(const FileSet *set, size_t first);

/* Safe from any thread. */
MUST_CHECK Status set_file_hold(SetFile *file);
void set_file_release(SetFile *file);
/* Puts the name of the file before this thread's message, unless `status` is OK. */
MUST_CHECK Status set_file_blame(const SetFile *file, Status status);

/* Of the column with that name in any case, or the count. */
size_t column_defs_find(const ColumnDefs *columns, const char *name);
/* Adds a nullable column, whose number makes up for a name that is taken, empty or not UTF-8. */
void column_defs_add(ColumnDefs *columns, Arena *arena, const char *name, Type type);
/* A relation with these columns, and after them one for each key. */
MUST_CHECK Status file_set_relation(const FileSet *set, Query *query, ColumnDefs columns,
                                    Relation **out);
/* For a column that has one value throughout a file. `scratch` has its layout. */
Bounds constant_bounds(const Value *value);
MUST_CHECK Status constant_vector(const Value *value, Column *scratch, Vector *out);
