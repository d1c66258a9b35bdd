/* Puts SQLite's files behind a FileSystem, and gives each page of the database a checksum, which
 * SQLite lacks. It takes no locks and shares no memory, so it serves one connection in exclusive
 * locking mode, with pages of CATALOG_PAGE_BYTES that reserve CATALOG_CHECKSUM_BYTES each. */
#pragma once
#include "base/status.h"
#include "io/file_system.h"

#include <sqlite3.h>

enum {
    CATALOG_PAGE_BYTES = 4096,
    CATALOG_CHECKSUM_BYTES = 8,
};

typedef struct CatalogVfs {
    sqlite3_vfs base;
    char name[32];
    const FileSystem *files;
    const char *directory;
    Failure failure; /* What lay behind SQLite's last I/O error. Its user clears it. */
} CatalogVfs;

/* `vfs` may not move, and `directory` must last, until it is unregistered. */
MUST_CHECK Status catalog_vfs_register(CatalogVfs *vfs, const FileSystem *files,
                                       const char *directory);
void catalog_vfs_unregister(CatalogVfs *vfs);
