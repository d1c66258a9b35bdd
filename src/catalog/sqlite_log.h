/* SQLite takes the first bad frame of its log for the end of it. That is right after a power cut,
 * but after damage it would drop acknowledged commits without a word. This tells the two apart. */
#pragma once
#include "base/status.h"
#include "io/file_system.h"

/* For before SQLite opens the log, which need not exist. A flipped bit is put right if the checksum
 * shows which it is. Otherwise that, and any damage with whole commits after it, gives
 * ER_TABLE_CORRUPT. */
MUST_CHECK Status catalog_log_check(const FileSystem *files, const char *path);
