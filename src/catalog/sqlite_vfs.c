#include "catalog/sqlite_vfs.h"

#include "base/bytes.h"
#include "base/status.h"
#include "io/codec.h"
#include "io/file_system.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    BODY_BYTES = CATALOG_PAGE_BYTES - CATALOG_CHECKSUM_BYTES
};

typedef struct CatalogFile {
    sqlite3_file base;
    CatalogVfs *vfs;
    File *file;
    bool is_database;     /* The log and the journal have checksums of their own. */
    bool name_is_durable; /* The directory has been synced since the file was opened. */
} CatalogFile;

static int outcome(CatalogVfs *vfs, Status status, int error) {
    failure_keep(&vfs->failure, status);
    return status == OK ? SQLITE_OK : error;
}

static int close_file(sqlite3_file *base) {
    file_close(&((CatalogFile *)base)->file);
    return SQLITE_OK;
}

static int read_file(sqlite3_file *base, void *out, int length, sqlite3_int64 offset) {
    CatalogFile *file = (CatalogFile *)base;
    uint8_t *bytes = out;
    size_t read_bytes = 0;
    Status status =
        file->vfs->files->read(file->file, (uint64_t)offset, (size_t)length, out, &read_bytes);
    if (status != OK) {
        return outcome(file->vfs, status, SQLITE_IOERR_READ);
    }
    memset(bytes + read_bytes, 0, (size_t)length - read_bytes);
    if (file->is_database && length == CATALOG_PAGE_BYTES && (read_bytes > 0 || offset > 0) &&
        checksum_bytes(bytes_at(bytes, BODY_BYTES), (uint64_t)offset) !=
            load_u64(bytes + BODY_BYTES)) {
        status = fail(ER_TABLE_CORRUPT, "The catalog '%s' is damaged: bad checksum at byte %lld",
                      file->file->path, offset);
        return outcome(file->vfs, status, SQLITE_IOERR_DATA);
    }
    return read_bytes < (size_t)length ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file(sqlite3_file *base, const void *data, int length, sqlite3_int64 offset) {
    CatalogFile *file = (CatalogFile *)base;
    uint8_t page[CATALOG_PAGE_BYTES];
    if (file->is_database) {
        ASSERT(length == CATALOG_PAGE_BYTES);
        uint64_t checksum = checksum_bytes(bytes_at(data, BODY_BYTES), (uint64_t)offset);
        memcpy(page + BODY_BYTES, &checksum, sizeof checksum);
        data = memcpy(page, data, BODY_BYTES);
    }
    Status status =
        file->vfs->files->write(file->file, (uint64_t)offset, bytes_at(data, (size_t)length));
    return outcome(file->vfs, status, SQLITE_IOERR_WRITE);
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size_bytes) {
    CatalogFile *file = (CatalogFile *)base;
    Status status = file->vfs->files->truncate(file->file, (uint64_t)size_bytes);
    return outcome(file->vfs, status, SQLITE_IOERR_TRUNCATE);
}

/* The directory is synced here rather than on opening, so that only reading waits for no disk. */
static int sync_file(sqlite3_file *base, int flags) {
    (void)flags;
    CatalogFile *file = (CatalogFile *)base;
    Status status = file->vfs->files->sync(file->file);
    if (status == OK && !file->name_is_durable) {
        status = file->vfs->files->sync_directory(file->vfs->directory);
        file->name_is_durable = status == OK;
    }
    return outcome(file->vfs, status, SQLITE_IOERR_FSYNC);
}

static int measure_file(sqlite3_file *base, sqlite3_int64 *out) {
    CatalogFile *file = (CatalogFile *)base;
    uint64_t size_bytes = 0;
    Status status = file->vfs->files->size(file->file, &size_bytes);
    *out = (sqlite3_int64)size_bytes;
    return outcome(file->vfs, status, SQLITE_IOERR_FSTAT);
}

static int change_lock(sqlite3_file *base, int level) {
    (void)base;
    (void)level;
    return SQLITE_OK;
}

static int check_reserved_lock(sqlite3_file *base, int *is_held) {
    (void)base;
    *is_held = 0;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *base, int operation, void *argument) {
    (void)base;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *base) {
    (void)base;
    return CATALOG_PAGE_BYTES;
}

static int device_characteristics(sqlite3_file *base) {
    (void)base;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static const sqlite3_io_methods FILE_METHODS = {
    .iVersion = 1,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = sync_file,
    .xFileSize = measure_file,
    .xLock = change_lock,
    .xUnlock = change_lock,
    .xCheckReservedLock = check_reserved_lock,
    .xFileControl = control_file,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = device_characteristics,
};

static int open_file(sqlite3_vfs *base, const char *path, sqlite3_file *out, int flags,
                     int *out_flags) {
    CatalogVfs *vfs = (CatalogVfs *)base;
    CatalogFile *file = (CatalogFile *)out;
    *file = (CatalogFile){.vfs = vfs, .is_database = (flags & SQLITE_OPEN_MAIN_DB) != 0};
    if (path == NULL) {
        return SQLITE_CANTOPEN;
    }
    Status status = vfs->files->open(vfs->files, path, FILE_UPDATE, &file->file);
    if (status == OK) {
        file->base.pMethods = &FILE_METHODS;
    }
    if (out_flags != NULL) {
        *out_flags = flags;
    }
    return outcome(vfs, status, SQLITE_CANTOPEN);
}

static int delete_file(sqlite3_vfs *base, const char *path, int sync_directory) {
    CatalogVfs *vfs = (CatalogVfs *)base;
    Status status = vfs->files->remove(path);
    if (status == OK && sync_directory) {
        status = vfs->files->sync_directory(vfs->directory);
    }
    return outcome(vfs, status, SQLITE_IOERR_DELETE);
}

static int check_access(sqlite3_vfs *base, const char *path, int flags, int *out) {
    (void)flags;
    *out = ((CatalogVfs *)base)->files->exists(path);
    return SQLITE_OK;
}

static int full_path(sqlite3_vfs *base, const char *path, int size_bytes, char *out) {
    (void)base;
    return snprintf(out, (size_t)size_bytes, "%s", path) < size_bytes ? SQLITE_OK : SQLITE_CANTOPEN;
}

Status catalog_vfs_register(CatalogVfs *vfs, const FileSystem *files, const char *directory) {
    const sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    if (system == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "Cannot initialize SQLite");
    }
    *vfs = (CatalogVfs){.files = files, .directory = directory};
    snprintf(vfs->name, sizeof vfs->name, "dory-%p", (void *)vfs);
    vfs->base = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(CatalogFile),
        .mxPathname = 4096,
        .zName = vfs->name,
        .xOpen = open_file,
        .xDelete = delete_file,
        .xAccess = check_access,
        .xFullPathname = full_path,
        .xRandomness = system->xRandomness,
        .xSleep = system->xSleep,
        .xCurrentTime = system->xCurrentTime,
    };
    sqlite3_vfs_register(&vfs->base, 0);
    return OK;
}

void catalog_vfs_unregister(CatalogVfs *vfs) {
    sqlite3_vfs_unregister(&vfs->base);
}
