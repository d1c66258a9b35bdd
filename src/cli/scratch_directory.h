/* A data directory that nothing outlives, so its files need never be synced. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "io/file_system.h"

/* The directory is removed along with `arena`. */
MUST_CHECK Status scratch_directory_create(Arena *arena, const char **path,
                                           const FileSystem **files);
