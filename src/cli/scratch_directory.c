#include "cli/scratch_directory.h"

#include "base/arena.h"
#include "base/status.h"
#include "io/file_system.h"

#include <errno.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void skip_write_back(File *file, uint64_t offset, size_t length) {
    (void)file;
    (void)offset;
    (void)length;
}

static Status skip_sync(File *file) {
    (void)file;
    return OK;
}

static Status skip_directory_sync(const char *path) {
    (void)path;
    return OK;
}

static Status make_unsynced_directory(const char *path) {
    if (mkdir(path, 0700) != 0 && errno != EEXIST) {
        return fail(ER_ERROR_ON_WRITE, "Cannot create the directory '%s': %m", path);
    }
    return OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_tree(void *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

Status scratch_directory_create(Arena *arena, const char **path, const FileSystem **files) {
    const char *parent = getenv("TMPDIR");
    parent = parent != NULL && parent[0] != '\0' ? parent : "/tmp";
    char *directory = arena_printf(arena, "%s/dory-XXXXXX", parent);
    if (mkdtemp(directory) == NULL) {
        return fail(ER_ERROR_ON_WRITE, "Cannot create a directory in %s: %m", parent);
    }
    arena_defer(arena, remove_tree, directory);
    FileSystem *unsynced = arena_copy(arena, &local_file_system, sizeof local_file_system);
    unsynced->start_write_back = skip_write_back;
    unsynced->sync = skip_sync;
    unsynced->sync_directory = skip_directory_sync;
    unsynced->make_directory = make_unsynced_directory;
    *path = directory;
    *files = unsynced;
    return OK;
}
