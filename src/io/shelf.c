#include "io/shelf.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/status.h"
#include "io/file_system.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNFINISHED_SUFFIX_BYTES = 32
};

typedef struct Directory {
    Shelf shelf;
    const FileSystem *files;
    ShelfNaming naming;
} Directory;

typedef struct LocalFile {
    NewFile base;
    File *file;
    char *path; /* The one that it has once it is finished. */
    uint64_t size_bytes;
    bool is_finished;
} LocalFile;

void new_file_close(NewFile **file) {
    if (*file != NULL) {
        (*file)->shelf->close(*file);
        *file = NULL;
    }
}

void shelf_discard(const Shelf *shelf, const char *name) {
    Failure earlier = {0};
    failure_keep(&earlier, ER_UNKNOWN);
    if (shelf->remove(shelf, name) != OK) {
        LOG_WARNING(LOG_IO, "%s", status_message());
        status_set_message("%s", earlier.message);
    }
}

static const FileSystem *files_of(const Shelf *shelf) {
    return ((const Directory *)shelf)->files;
}

static bool hides_unfinished(const Shelf *shelf) {
    return ((const Directory *)shelf)->naming == NAMED_WHEN_WHOLE;
}

static char *path_of(const Shelf *shelf, const char *name, const char *suffix) {
    size_t size_bytes = strlen(shelf->place) + strlen(name) + strlen(suffix) + sizeof "/";
    char *path = heap_allocate(size_bytes);
    snprintf(path, size_bytes, "%s/%s%s", shelf->place, name, suffix);
    return path;
}

MUST_CHECK static Status open_file(const Shelf *shelf, const char *name, const char *suffix,
                                   FileMode mode, File **out) {
    char *path = path_of(shelf, name, suffix);
    Status status = files_of(shelf)->open(files_of(shelf), path, mode, out);
    free(path);
    return status;
}

static Status create(const Shelf *shelf, const char *name, NewFile **out) {
    char suffix[UNFINISHED_SUFFIX_BYTES] = "";
    if (hides_unfinished(shelf)) {
        TRY(files_of(shelf)->make_directory(shelf->place));
        snprintf(suffix, sizeof suffix, ".%" PRIx64 ".unfinished", (uint64_t)clock_now_ns());
    }
    File *file = NULL;
    TRY(open_file(shelf, name, suffix, FILE_CREATE, &file));
    LocalFile *local = HEAP_NEW(LocalFile);
    *local = (LocalFile){.base.shelf = shelf, .file = file, .path = path_of(shelf, name, "")};
    *out = &local->base;
    return OK;
}

static Status append(NewFile *base, Bytes piece) {
    LocalFile *local = (LocalFile *)base;
    TRY(files_of(base->shelf)->write(local->file, local->size_bytes, piece));
    local->size_bytes += piece.length;
    return OK;
}

static Status sync_file(NewFile *base) {
    return files_of(base->shelf)->sync(((LocalFile *)base)->file);
}

static Status finish(NewFile *base) {
    LocalFile *local = (LocalFile *)base;
    const FileSystem *files = files_of(base->shelf);
    files->start_write_back(local->file, 0, local->size_bytes);
    if (hides_unfinished(base->shelf)) {
        TRY(sync_file(base));
        TRY(files->rename(local->file->path, local->path));
    }
    local->is_finished = true;
    return OK;
}

static void close_file(NewFile *base) {
    LocalFile *local = (LocalFile *)base;
    if (!local->is_finished) {
        discard_file(files_of(base->shelf), local->file->path);
    }
    file_close(&local->file);
    free(local->path);
    free(local);
}

static Status sync_names(const Shelf *shelf) {
    return files_of(shelf)->sync_directory(shelf->place);
}

/* A file is open only during a read, so shelved files use up no descriptors. */
static Status read_file(const ShelvedFile *shelved, uint64_t offset, size_t length, void *out,
                        size_t *read_bytes) {
    CLEANUP(file_close) File *file = NULL;
    TRY(open_file(shelved->shelf, shelved->name, "", FILE_READ, &file));
    return files_of(shelved->shelf)->read(file, offset, length, out, read_bytes);
}

static Status measure(const Shelf *shelf, const char *name, uint64_t *size_bytes) {
    CLEANUP(file_close) File *file = NULL;
    TRY(open_file(shelf, name, "", FILE_READ, &file));
    return files_of(shelf)->size(file, size_bytes);
}

static Status remove_file(const Shelf *shelf, const char *name) {
    char *path = path_of(shelf, name, "");
    Status status = files_of(shelf)->remove(path);
    free(path);
    return status;
}

static Status list(const Shelf *shelf, Arena *arena, FileNames *out) {
    Status status = files_of(shelf)->list(shelf->place, arena, out);
    return status == ER_FILE_NOT_FOUND ? OK : status;
}

const Shelf *shelf_in_directory(const FileSystem *files, const char *directory, ShelfNaming naming,
                                Arena *arena) {
    Directory *shelf = ARENA_NEW(arena, Directory);
    *shelf = (Directory){.shelf = {.place = arena_text(arena, bytes_of(directory)),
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
                         .files = files,
                         .naming = naming};
    return &shelf->shelf;
}
