#include "engine/monitor/log_file.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct LogFile {
    Arena *arena; /* It lies there. */
    const char *directory;
    const char *path;
    Mutex lock;     /* Guards the rest. Takes no other lock. */
    int descriptor; /* Negative while it is closed. */
    bool is_failing;
};

LogFile *log_file_create(const char *directory, const char *name) {
    Arena *arena = arena_create(NULL);
    LogFile *file = ARENA_NEW(arena, LogFile);
    *file = (LogFile){.arena = arena,
                      .directory = arena_text(arena, bytes_of(directory)),
                      .path = arena_printf(arena, "%s/%s", directory, name),
                      .descriptor = -1};
    return file;
}

static void close_file(LogFile *file) {
    if (file->descriptor >= 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
}

void log_file_destroy(LogFile *file) {
    if (file != NULL) {
        close_file(file);
        arena_destroy(file->arena);
    }
}

/* Opens it anew if someone has removed it, as they may to make room on a full disk. */
static bool open_file(LogFile *file, struct stat *facts) {
    if (file->descriptor >= 0 && fstat(file->descriptor, facts) == 0 && facts->st_nlink > 0) {
        return true;
    }
    close_file(file);
    mkdir(file->directory, S_IRWXU | S_IRGRP | S_IXGRP);
    file->descriptor =
        open(file->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP);
    return file->descriptor >= 0 && fstat(file->descriptor, facts) == 0;
}

static const char *numbered_path(const LogFile *file, int64_t number, Arena *arena) {
    return number == 0 ? file->path : arena_printf(arena, "%s.%" PRId64, file->path, number);
}

static bool rotate(LogFile *file, int64_t kept_count) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    close_file(file);
    /* There are more than one to remove if the count has been lowered. */
    int64_t oldest = kept_count;
    while (unlink(numbered_path(file, oldest, arena)) == 0) {
        oldest++;
    }
    for (int64_t number = kept_count; number > 0; number--) {
        const char *newer = numbered_path(file, number - 1, arena);
        if (rename(newer, numbered_path(file, number, arena)) != 0 && errno != ENOENT) {
            return false;
        }
    }
    return true;
}

static bool append(LogFile *file, Bytes line, Rotation rotation) {
    struct stat facts;
    if (!open_file(file, &facts)) {
        return false;
    }
    bool is_full = facts.st_size > 0 && facts.st_size + (int64_t)line.length > rotation.file_bytes;
    if (is_full && !(rotate(file, rotation.kept_count) && open_file(file, &facts))) {
        return false;
    }
    ssize_t written = write(file->descriptor, line.data, line.length);
    if (written >= 0 && (size_t)written < line.length &&
        ftruncate(file->descriptor, facts.st_size) == 0) {
        errno = ENOSPC;
    }
    return written == (ssize_t)line.length;
}

bool log_file_append(LogFile *file, Bytes line, Rotation rotation) {
    LOCK_GUARD(&file->lock);
    bool is_written = append(file, line, rotation);
    if (!is_written && !file->is_failing) {
        LOG_WARNING(LOG_ENGINE, "Lines of '%s' are being lost: %s", file->path, strerror(errno));
    }
    file->is_failing = !is_written;
    return is_written;
}
