#include "io/s3/shelf.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/remote/disk_cache.h"
#include "io/remote/http.h"
#include "io/s3/bucket.h"
#include "io/s3/object.h"
#include "io/s3/upload.h"
#include "io/shelf.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Prefix {
    Shelf shelf;
    const Bucket *bucket;
    const char *prefix; /* With its slash. */
} Prefix;

typedef struct NewObject {
    NewFile base;
    Upload upload; /* Its arena holds this. */
    BlockKey next_block;
    Buffer block; /* What there is of that so far. */
    bool is_finished;
} NewObject;

typedef struct NameSearch {
    size_t prefix_bytes;
    Arena *arena;
    FileNames *names;
} NameSearch;

/* Its identity leaves out the size, which is not known while it is written. */
static Object *object_named(const Shelf *shelf, const char *name, Arena *arena) {
    const Prefix *prefix = (const Prefix *)shelf;
    Object object = {prefix->bucket, .key = arena_printf(arena, "%s%s", prefix->prefix, name)};
    return (Object *)object_keep(&object, arena);
}

static Status create(const Shelf *shelf, const char *name, NewFile **out) {
    Arena *arena = arena_create(NULL);
    const Object *object = object_named(shelf, name, arena);
    NewObject *file = ARENA_NEW(arena, NewObject);
    *file = (NewObject){.base.shelf = shelf,
                        .upload = {.bucket = object->bucket, .key = object->key, .arena = arena},
                        .next_block.file = object->identity,
                        .block.budget = object->bucket->caller.query->budget};
    *out = &file->base;
    return OK;
}

static void cache_block(NewObject *file) {
    if (file->block.size > 0) {
        disk_cache_write(file->upload.bucket->cache, file->next_block, buffer_bytes(&file->block));
        file->next_block.number++;
        file->block.size = 0;
    }
}

static Status append(NewFile *base, Bytes piece) {
    NewObject *file = (NewObject *)base;
    size_t cached_bytes = file->upload.bucket->cache != NULL ? piece.length : 0;
    for (size_t offset = 0, step = 0; offset < cached_bytes; offset += step) {
        step = LESSER(piece.length - offset, CACHE_BLOCK_BYTES - file->block.size);
        TRY(buffer_append(&file->block, piece.data + offset, step));
        if (file->block.size == CACHE_BLOCK_BYTES) {
            cache_block(file);
        }
    }
    return upload_write(&file->upload, piece);
}

static Status finish(NewFile *base) {
    NewObject *file = (NewObject *)base;
    cache_block(file);
    buffer_free(&file->block);
    TRY(upload_finish(&file->upload));
    file->is_finished = true;
    return OK;
}

/* A store acknowledges an object only once it is durable. */
static Status sync_file(NewFile *base) {
    (void)base;
    return OK;
}

static Status sync_names(const Shelf *shelf) {
    (void)shelf;
    return OK;
}

static void close_file(NewFile *base) {
    NewObject *file = (NewObject *)base;
    Failure earlier = {0};
    failure_keep(&earlier, ER_UNKNOWN);
    /* If it did come about it is whole, and may have replaced one that is needed. */
    file->upload.may_be_complete = false;
    if (!file->is_finished && upload_undo(&file->upload) != OK) {
        LOG_WARNING(LOG_IO, "The parts of '%s' remain: %s", file->upload.key, status_message());
        status_set_message("%s", earlier.message);
    }
    buffer_free(&file->block);
    upload_close(&file->upload);
    arena_destroy(file->upload.arena);
}

static Status read_file(const ShelvedFile *file, uint64_t offset, size_t length, void *out,
                        size_t *read_bytes) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Object *object = object_named(file->shelf, file->name, arena);
    object->size_bytes = file->size_bytes;
    *read_bytes = offset < file->size_bytes ? LESSER(length, file->size_bytes - offset) : 0;
    return object_read(object, offset, *read_bytes, out);
}

MUST_CHECK static Status note_size(void *size_bytes, const Object *object) {
    *(uint64_t *)size_bytes = object->size_bytes;
    return OK;
}

static Status measure(const Shelf *shelf, const char *name, uint64_t *size_bytes) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const Object *object = object_named(shelf, name, arena);
    return object_find(object->bucket, object->key, note_size, size_bytes);
}

static Status remove_file(const Shelf *shelf, const char *name) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const Object *object = object_named(shelf, name, arena);
    return object_remove(object->bucket, object->key);
}

MUST_CHECK static Status note_name(void *context, const Object *object) {
    const NameSearch *search = context;
    if (strlen(object->key) > search->prefix_bytes) {
        LIST_PUSH(search->arena, search->names,
                  arena_text(search->arena, bytes_of(object->key + search->prefix_bytes)));
    }
    return arena_check(search->arena);
}

static Status list(const Shelf *shelf, Arena *arena, FileNames *out) {
    const Prefix *prefix = (const Prefix *)shelf;
    NameSearch search = {strlen(prefix->prefix), arena, out};
    return object_list(prefix->bucket, prefix->prefix, note_name, &search);
}

const Shelf *shelf_in_bucket(const Bucket *bucket, const char *parent, const char *folder,
                             Arena *arena) {
    bool needs_slash = parent[0] != '\0' && parent[strlen(parent) - 1] != '/';
    const char *prefix = arena_printf(arena, "%s%s%s", parent, needs_slash ? "/" : "", folder);
    Prefix *shelf = ARENA_NEW(arena, Prefix);
    *shelf = (Prefix){.shelf = {.place = arena_printf(arena, "s3://%s/%s", bucket->name, prefix),
                                .create = create,
                                .append = append,
                                .finish = finish,
                                .sync = sync_file,
                                .close = close_file,
                                .sync_names = sync_names,
                                .read = read_file,
                                .measure = measure,
                                .remove = remove_file,
                                .list = list},
                      .bucket = bucket,
                      .prefix = arena_printf(arena, "%s/", prefix)};
    return &shelf->shelf;
}
