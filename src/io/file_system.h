/* Every file of a data directory is reached through this table, so it is the one seam where tests
 * inject faults. Errors name the file. Every call is safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct FileSystem;

typedef struct FileSystem FileSystem;
typedef LIST(const char *) FileNames;

/* The first field of each back end's own file. */
typedef struct File {
    const FileSystem *system;
    const char *path;
} File;

typedef enum FileMode {
    FILE_READ,
    FILE_CREATE, /* For writing; it must not exist. */
    FILE_UPDATE, /* For reading and writing; created if need be. */
} FileMode;

struct FileSystem {
    MUST_CHECK Status (*open)(const FileSystem *system, const char *path, FileMode mode,
                              File **out);
    void (*close)(File *file);
    /* Gives fewer than `length` bytes only at the end of the file. */
    MUST_CHECK Status (*read)(File *file, uint64_t offset, size_t length, void *out,
                              size_t *read_bytes);
    MUST_CHECK Status (*write)(File *file, uint64_t offset, Bytes data);
    /* A hint that a range is final, so that a later sync has less to wait for. */
    void (*start_write_back)(File *file, uint64_t offset, size_t length);
    MUST_CHECK Status (*sync)(File *file);
    MUST_CHECK Status (*size)(File *file, uint64_t *out);
    MUST_CHECK Status (*truncate)(File *file, uint64_t size_bytes);
    /* Excludes other processes until the file is closed. ER_CANT_LOCK if one came first. */
    MUST_CHECK Status (*lock)(File *file);
    /* All of a file that is not empty, read-only. The mapping outlives the file and its name. */
    MUST_CHECK Status (*map)(File *file, Bytes *out);
    void (*unmap)(Bytes mapping);

    bool (*exists)(const char *path);
    /* A file that is already gone is no error. */
    MUST_CHECK Status (*remove)(const char *path);
    /* Replaces any file at `new_path` in one step. */
    MUST_CHECK Status (*rename)(const char *path, const char *new_path);
    /* Durably creates the directory and its missing parents. */
    MUST_CHECK Status (*make_directory)(const char *path);
    MUST_CHECK Status (*sync_directory)(const char *path);
    MUST_CHECK Status (*list)(const char *path, Arena *arena, FileNames *out);
};

extern const FileSystem local_file_system;

/* For `CLEANUP(file_close) File *file`. Accepts a NULL file, and leaves one. */
static inline void file_close(File **file) {
    if (*file != NULL) {
        (*file)->system->close(*file);
        *file = NULL;
    }
}

/* Removes a file that nothing needs. A failure is only logged, and leaves this thread's last
 * message alone. */
void discard_file(const FileSystem *system, const char *path);
