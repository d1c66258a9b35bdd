/* The file system of this machine. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"
#include "io/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct LocalFile {
    File file;
    int descriptor;
    char path[];
} LocalFile;

static int descriptor_of(const File *file) {
    return ((const LocalFile *)file)->descriptor;
}

MUST_CHECK static Status fail_with_errno(Status status, const char *action, const char *path) {
    if (errno == ENOSPC || errno == EDQUOT) {
        status = ER_DISK_FULL;
    } else if (errno == ENOENT) {
        status = ER_FILE_NOT_FOUND;
    }
    return fail(status, "Cannot %s '%s': %m", action, path);
}

static Status local_open(const FileSystem *system, const char *path, FileMode mode, File **out) {
    static const int flags[] = {
        [FILE_READ] = O_RDONLY,
        [FILE_CREATE] = O_WRONLY | O_CREAT | O_EXCL,
        [FILE_UPDATE] = O_RDWR | O_CREAT,
    };
    int descriptor = open(path, flags[mode] | O_CLOEXEC, 0640);
    if (descriptor < 0) {
        Status status = mode == FILE_READ ? ER_ERROR_ON_READ : ER_ERROR_ON_WRITE;
        return fail_with_errno(status, "open", path);
    }
    size_t path_bytes = strlen(path) + 1;
    LocalFile *local = heap_allocate(sizeof *local + path_bytes);
    local->file = (File){.system = system, .path = memcpy(local->path, path, path_bytes)};
    local->descriptor = descriptor;
    *out = &local->file;
    return OK;
}

static void local_close(File *file) {
    close(descriptor_of(file));
    free(file);
}

static Status local_read(File *file, uint64_t offset, size_t length, void *out,
                         size_t *read_bytes) {
    size_t done = 0;
    while (done < length) {
        ssize_t count =
            pread(descriptor_of(file), (char *)out + done, length - done, offset + done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            break;
        } else if (errno != EINTR) {
            return fail_with_errno(ER_ERROR_ON_READ, "read", file->path);
        }
    }
    *read_bytes = done;
    return OK;
}

static Status local_write(File *file, uint64_t offset, Bytes data) {
    size_t done = 0;
    while (done < data.length) {
        ssize_t count =
            pwrite(descriptor_of(file), data.data + done, data.length - done, offset + done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return fail_with_errno(ER_ERROR_ON_WRITE, "write", file->path);
        }
    }
    return OK;
}

static void local_start_write_back(File *file, uint64_t offset, size_t length) {
    /* Without a flag to wait, this consumes no error that the sync must report. */
    sync_file_range(descriptor_of(file), offset, length, SYNC_FILE_RANGE_WRITE);
}

static Status local_sync(File *file) {
    if (fdatasync(descriptor_of(file)) != 0) {
        return fail_with_errno(ER_ERROR_ON_WRITE, "sync", file->path);
    }
    return OK;
}

static Status local_size(File *file, uint64_t *out) {
    struct stat facts;
    if (fstat(descriptor_of(file), &facts) != 0) {
        return fail_with_errno(ER_ERROR_ON_READ, "measure", file->path);
    }
    *out = (uint64_t)facts.st_size;
    return OK;
}

static Status local_truncate(File *file, uint64_t size_bytes) {
    if (ftruncate(descriptor_of(file), size_bytes) != 0) {
        return fail_with_errno(ER_ERROR_ON_WRITE, "truncate", file->path);
    }
    return OK;
}

static Status local_lock(File *file) {
    if (flock(descriptor_of(file), LOCK_EX | LOCK_NB) != 0) {
        return fail_with_errno(errno == EWOULDBLOCK ? ER_CANT_LOCK : ER_ERROR_ON_WRITE, "lock",
                               file->path);
    }
    return OK;
}

static Status local_map(File *file, Bytes *out) {
    uint64_t size_bytes = 0;
    TRY(local_size(file, &size_bytes));
    void *data = mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, descriptor_of(file), 0);
    if (data == MAP_FAILED) {
        return fail_with_errno(ER_ERROR_ON_READ, "map", file->path);
    }
    *out = bytes_at(data, size_bytes);
    return OK;
}

static void local_unmap(Bytes mapping) {
    munmap((void *)mapping.data, mapping.length);
}

static bool local_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static Status local_remove(const char *path) {
    if (unlink(path) != 0 && errno != ENOENT) {
        return fail_with_errno(ER_ERROR_ON_WRITE, "remove", path);
    }
    return OK;
}

static Status local_rename(const char *path, const char *new_path) {
    return rename(path, new_path) == 0 ? OK : fail_with_errno(ER_ERROR_ON_WRITE, "rename", path);
}

static Status local_sync_directory(const char *path) {
    CLEANUP(file_close) File *directory = NULL;
    TRY(local_open(&local_file_system, path, FILE_READ, &directory));
    if (fsync(descriptor_of(directory)) != 0) {
        return fail_with_errno(ER_ERROR_ON_WRITE, "sync", path);
    }
    return OK;
}

static Status local_make_directory(const char *path) {
    if (local_exists(path)) {
        return OK;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *parent = dirname(arena_text(arena, bytes_of(path)));
    if (strcmp(parent, path) != 0) {
        TRY(local_make_directory(parent));
    }
    if (mkdir(path, 0750) != 0 && errno != EEXIST) {
        return fail_with_errno(ER_ERROR_ON_WRITE, "create the directory", path);
    }
    return local_sync_directory(parent);
}

static Status local_list(const char *path, Arena *arena, FileNames *out) {
    DIR *directory = opendir(path);
    if (directory == NULL) {
        return fail_with_errno(ER_ERROR_ON_READ, "list", path);
    }
    for (struct dirent *entry = readdir(directory); entry != NULL; entry = readdir(directory)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            LIST_PUSH(arena, out, arena_text(arena, bytes_of(entry->d_name)));
        }
    }
    closedir(directory);
    return OK;
}

const FileSystem local_file_system = {
    .open = local_open,
    .close = local_close,
    .read = local_read,
    .write = local_write,
    .start_write_back = local_start_write_back,
    .sync = local_sync,
    .size = local_size,
    .truncate = local_truncate,
    .lock = local_lock,
    .map = local_map,
    .unmap = local_unmap,
    .exists = local_exists,
    .remove = local_remove,
    .rename = local_rename,
    .make_directory = local_make_directory,
    .sync_directory = local_sync_directory,
    .list = local_list,
};
