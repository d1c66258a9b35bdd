/* A place for files that are written once, from start to end, and never changed: a directory, or a
 * prefix in a bucket. Errors name the file. Every call is safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"

#include <stddef.h>
#include <stdint.h>

struct Shelf;

typedef struct Shelf Shelf;

/* A file while it is written. The first field of each back end's own. */
typedef struct NewFile {
    const Shelf *shelf;
} NewFile;

typedef struct ShelvedFile {
    const Shelf *shelf;
    const char *name;
    uint64_t size_bytes;
} ShelvedFile;

/* The first field of each back end's own. */
struct Shelf {
    const char *place; /* A path or a URL, for messages. */

    MUST_CHECK Status (*create)(const Shelf *shelf, const char *name, NewFile **out);
    MUST_CHECK Status (*append)(NewFile *file, Bytes piece);
    /* From now on it can be read. It is durable after `sync`, and its name after `sync_names`. */
    MUST_CHECK Status (*finish)(NewFile *file);
    MUST_CHECK Status (*sync)(NewFile *file);
    /* Removes it unless it has been finished. */
    void (*close)(NewFile *file);
    MUST_CHECK Status (*sync_names)(const Shelf *shelf);

    /* Gives fewer than `length` bytes only at the end of the file. */
    MUST_CHECK Status (*read)(const ShelvedFile *file, uint64_t offset, size_t length, void *out,
                              size_t *read_bytes);
    MUST_CHECK Status (*measure)(const Shelf *shelf, const char *name, uint64_t *size_bytes);
    /* A file that is already gone is no error. */
    MUST_CHECK Status (*remove)(const Shelf *shelf, const char *name);
    MUST_CHECK Status (*list)(const Shelf *shelf, Arena *arena, FileNames *out);
};

typedef enum ShelfNaming {
    NAMED_AT_ONCE,    /* For files that count only once a catalog names them. */
    NAMED_WHEN_WHOLE, /* As in a bucket. A file takes the place of any that has its name. */
} ShelfNaming;

/* Its first file makes the directory, and until then it lists none. It lives in `arena`. */
const Shelf *shelf_in_directory(const FileSystem *files, const char *directory, ShelfNaming naming,
                                Arena *arena);

/* For `CLEANUP(new_file_close) NewFile *file`. Accepts a NULL file, and leaves one. */
void new_file_close(NewFile **file);
/* As discard_file(). */
void shelf_discard(const Shelf *shelf, const char *name);
