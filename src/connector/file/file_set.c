#include "connector/file/file_set.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "base/text.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "connector/connector.h"
#include "connector/file/root.h"
#include "format/columnar/input.h"
#include "io/file_system.h"
#include "io/s3/object.h"
#include "kernel/delimit.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

enum {
    /* A set of no more files holds them all, so that one that is replaced still reads as it was. */
    HELD_FILES_MAX = 16,
};

static Status read_held(const void *source, uint64_t offset, size_t length, void *out) {
    File *file = ((const SetFile *)source)->file;
    size_t read_length = 0;
    TRY(file->system->read(file, offset, length, out, &read_length));
    return read_length == length ? OK : fail(ER_ERROR_ON_READ, "it shrank while it was read");
}

static Status read_object(const void *object, uint64_t offset, size_t length, void *out) {
    return object_read(object, offset, length, out);
}

void set_file_open(const FoundFile *found, SetFile *out) {
    *out = (SetFile){.input = {found->name, found->size_bytes, read_held, out},
                     .path = found->path,
                     .object = found->object};
    if (found->object != NULL) {
        out->input.read = read_object;
        out->input.source = found->object;
    }
}

Status file_set_prefetch(const FileSet *set, size_t first) {
    const Object *objects[PREFETCHED_OBJECTS_MAX];
    size_t count = 0;
    for (size_t index = first; index < LESSER(first + PREFETCHED_OBJECTS_MAX, set->file_count);
         index++) {
        objects[count] = set->files[index].object;
        count += objects[count] != NULL;
    }
    return objects_prefetch(objects, count);
}

Status set_file_hold(SetFile *file) {
    LOCK_GUARD(&file->lock);
    if (file->path != NULL && file->file == NULL) {
        TRY(local_file_system.open(&local_file_system, file->path, FILE_READ, &file->file));
    }
    file->holder_count++;
    return OK;
}

void set_file_release(SetFile *file) {
    LOCK_GUARD(&file->lock);
    if (--file->holder_count == 0) {
        file_close(&file->file);
    }
}

static void release_file(void *file) {
    set_file_release(file);
}

Status set_file_blame(const SetFile *file, Status status) {
    return status == OK ? OK
                        : fail(status, "Cannot read '%s': %s", file->input.name, status_message());
}

/* The deepest such directory counts. */
MUST_CHECK static Status find_key(const char *name, const char *key, Arena *arena, Value *out) {
    Bytes found = {0};
    size_t key_length = strlen(key);
    for (const char *end, *next = name; (end = strchr(next, '/')) != NULL; next = end + 1) {
        if (next + key_length < end && strncasecmp(next, key, key_length) == 0 &&
            next[key_length] == '=') {
            found = bytes_at(next + key_length + 1, (size_t)(end - next) - key_length - 1);
        }
    }
    if (found.data == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "The path '%s' has no directory '%s=...'", name, key);
    }
    *out = (Value){.is_null = bytes_equal(found, bytes_of(HIVE_NULL)),
                   .text = percent_decode(found, arena)};
    return OK;
}

Status file_set_open(Query *query, const char *name, FoundFiles found, const char *keys,
                     FileSet **out) {
    Arena *arena = query->arena;
    FileSet *set = ARENA_NEW(arena, FileSet);
    *set = (FileSet){.name = name, .files = ARENA_ARRAY(arena, SetFile, found.count)};
    for (const char *next = keys; next != NULL && *(next += strspn(next, ", ")) != '\0';) {
        size_t length = strcspn(next, ", ");
        LIST_PUSH(arena, &set->keys, arena_text(arena, bytes_at(next, length)));
        next += length;
    }
    LIST_EACH (match, &found) {
        /* Such as the markers that jobs leave beside their output. */
        if (match->size_bytes == 0 &&
            (set->file_count > 0 || match + 1 < found.items + found.count)) {
            continue;
        }
        SetFile *file = &set->files[set->file_count++];
        Value *values = ARENA_ARRAY(arena, Value, set->keys.count);
        set_file_open(match, file);
        file->keys = values;
        for (size_t key = 0; key < set->keys.count; key++) {
            TRY(find_key(match->name, set->keys.items[key], arena, &values[key]));
        }
        if (found.count <= HELD_FILES_MAX) {
            TRY(set_file_hold(file));
            arena_defer(arena, release_file, file);
        }
    }
    *out = set;
    return OK;
}

FileSet *file_set_of_input(Query *query, RandomInput input) {
    FileSet *set = ARENA_NEW(query->arena, FileSet);
    *set =
        (FileSet){.name = input.name, .files = ARENA_NEW(query->arena, SetFile), .file_count = 1};
    set->files->input = input;
    set->is_load_body = true;
    return set;
}

size_t column_defs_find(const ColumnDefs *columns, const char *name) {
    size_t position = 0;
    while (position < columns->count && strcasecmp(columns->items[position].name, name) != 0) {
        position++;
    }
    return position;
}

void column_defs_add(ColumnDefs *columns, Arena *arena, const char *name, Type type) {
    const char *stem = arena_text(arena, bytes_of(name));
    if (stem[0] == '\0' || !delimit_kernels()->is_utf8((const uint8_t *)stem, strlen(stem))) {
        stem = arena_printf(arena, "c%zu", columns->count + 1);
    }
    name = stem;
    for (size_t number = columns->count + 1; column_defs_find(columns, name) < columns->count;
         number++) {
        name = arena_printf(arena, "%s_%zu", stem, number);
    }
    LIST_PUSH(arena, columns, (ColumnDef){.name = name, .type = type, .is_nullable = true});
}

Status file_set_relation(const FileSet *set, Query *query, ColumnDefs columns, Relation **out) {
    LIST_EACH (key, &set->keys) {
        if (column_defs_find(&columns, *key) < columns.count) {
            return fail(ER_DUP_FIELDNAME, "The partition key '%s' is a column of '%s' already",
                        *key, set->name);
        }
        column_defs_add(&columns, query->arena, *key, type_of(TYPE_STRING));
    }
    if (columns.count == 0) {
        return fail(ER_WRONG_VALUE, "Cannot read '%s': it has no columns", set->name);
    }
    *out = ARENA_NEW(query->arena, Relation);
    **out = (Relation){.name = set->name,
                       .columns = columns.items,
                       .column_count = columns.count,
                       .remark = arena_printf(query->arena, "files=%zu", set->file_count)};
    return OK;
}

Bounds constant_bounds(const Value *value) {
    return value->is_null
               ? (Bounds){.only_nulls = true}
               : (Bounds){.has_range = true, .no_nulls = true, .low = *value, .high = *value};
}

Status constant_vector(const Value *value, Column *scratch, Vector *out) {
    column_clear(scratch);
    TRY(column_append_value(scratch, value));
    *out = column_vector(scratch);
    out->form = VECTOR_CONSTANT;
    return OK;
}
