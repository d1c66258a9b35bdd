/* A backup of a database: its tables as of one moment. It is kept as a manifest, which has their
 * records, and as segment files that all backups in a repository share. docs/storage-format.md has
 * the bytes. Snapshots here are pinned until the query ends. */
#pragma once
#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "segment/stored.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ArchivedTable {
    const char *name;
    Snapshot *snapshot;
    int64_t next_number; /* For AUTO_INCREMENT. */
} ArchivedTable;
typedef LIST(ArchivedTable) ArchivedTableList;

typedef struct Archive {
    const char *database;
    bool lacks_rows;          /* It was asked to keep only definitions. */
    ArchivedTableList tables; /* In the order in which they were made. */
} Archive;

typedef struct Repository {
    const Shelf *manifests;
    const Shelf *segments;
} Repository;

/* In bytes of segment files. Any thread may look. */
typedef struct CopyProgress {
    atomic_uint_fast64_t total_bytes;
    atomic_uint_fast64_t copied_bytes;
    atomic_uint_fast64_t skipped_bytes; /* The repository had those already. */
} CopyProgress;

/* All of its tables and views, synchronous ones too, with no commit between any two. */
MUST_CHECK Status archive_of_database(Store *store, Query *query, const char *database,
                                      Archive *out);
/* Leaves the table only the live partitions that are named, or all of them if none is. */
MUST_CHECK Status archived_table_narrow(ArchivedTable *table, Query *query, NameList partitions,
                                        bool keeps_rows);
uint64_t snapshot_file_bytes(const Snapshot *snapshot);
/* Where a repository has it. */
StoredSegment repository_segment(const Repository *repository, const SegmentFacts *facts);

/* Copies the files that the repository lacks, or all of them if `copies_all`. */
MUST_CHECK Status archive_write_segments(const Archive *archive, const Query *query,
                                         const Repository *repository, bool copies_all,
                                         CopyProgress *progress);
/* With this the backup exists, and is durable. */
MUST_CHECK Status archive_write_manifest(const Archive *archive, const Query *query,
                                         const Shelf *shelf, const char *name);
/* The segments of `*out` only describe those in the repository, and cannot be scanned. */
MUST_CHECK Status archive_read_manifest(Store *store, Query *query, const Shelf *shelf,
                                        const char *name, Archive *out);
