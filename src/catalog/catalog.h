/* What a store holds, as an ordered set of records. It changes only by whole transactions, and one
 * that has been acknowledged is on disk. One thread uses a catalog at a time. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stdint.h>

struct Catalog;

typedef struct Catalog Catalog;

/* These numbers are stored. Each comment says what owns such a record, and which other parts of its
 * key it uses; docs/storage-format.md has the bodies. */
typedef enum RecordKind {
    RECORD_FREE_ID = 1,       /* Nothing. */
    RECORD_DATABASE = 2,      /* Nothing; id. */
    RECORD_TABLE = 3,         /* Its database; id. */
    RECORD_LABEL = 4,         /* Its database; name. */
    RECORD_ENTRY = 5,         /* Anything; its kind as id, and name. */
    RECORD_SCHEMA = 6,        /* Its table, as for all below. */
    RECORD_PARTITION = 7,     /* id */
    RECORD_FILE_SEGMENT = 8,  /* id */
    RECORD_IMAGE_SEGMENT = 9, /* id */
    RECORD_DELETIONS = 10,    /* The id of the segment, and version. */
    RECORD_AUTO_INCREMENT = 11,
    RECORD_UPKEEP = 12,        /* Says that the table needs periodic work, without loading it. */
    RECORD_PREPARED = 13,      /* Nothing; the id of the transaction. */
    RECORD_PREPARED_FILE = 14, /* Nothing; the id of a segment that a prepared load keeps. */
    RECORD_OUTCOME = 15,       /* Nothing; the id of a transaction that was once prepared. */
    RECORD_ROUTINE_LOAD = 16,  /* Nothing; id, and version. */
    RECORD_LOAN = 17,          /* Nothing; id. A snapshot that one node lends to the others. */
    RECORD_VIEW = 20,          /* Its table, which is a materialized view. */
} RecordKind;

/* Records are found in the order of these fields. */
typedef struct RecordKey {
    uint64_t owner_id;
    RecordKind kind;
    uint64_t id;
    uint64_t version;
    const char *name; /* NULL is the same as "". */
} RecordKey;

typedef struct CatalogRecord {
    RecordKey key;
    int64_t expires_us; /* Zero for never. */
    Bytes body;
} CatalogRecord;

/* Which records a pattern stands for: those whose keys agree with its own up to that part. These
 * numbers are stored. */
typedef enum RecordMatch {
    MATCH_KEY,
    MATCH_ID,
    MATCH_KIND,
    MATCH_OWNER,
    MATCH_EXPIRED,     /* Any that expire before it does. */
    MATCH_NAME_PREFIX, /* As MATCH_KEY, but any ASCII name that begins with its own. */
    MATCH_COUNT,
} RecordMatch;

/* Adds or replaces the record, or removes all that it matches. */
typedef struct CatalogChange {
    CatalogRecord record;
    bool removes;
    RecordMatch match;
    bool must_match; /* If nothing is removed, the whole commit fails with ER_WRITE_CONFLICT. */
} CatalogChange;
typedef LIST(CatalogChange) ChangeList;

typedef LIST(uint64_t) IdList;

typedef struct CatalogCommit {
    ChangeList changes;
    /* The rest is for a shared catalog: see shared.h. */
    uint64_t node_id;
    IdList dead_files; /* The segments that it retires. */
    uint64_t last_id;  /* The node has handed out none above this. */
    uint64_t position; /* In the log, once it has been written. */
} CatalogCommit;

/* `record` lasts for the call. */
typedef Status (*CatalogVisitor)(void *context, const CatalogRecord *record);

typedef struct CatalogBackEnd {
    /* A failure to write leaves the outcome unknown until the next commit succeeds, which undoes
     * it, or the catalog is opened or joined again. */
    MUST_CHECK Status (*commit)(Catalog *catalog, CatalogCommit *batch);
    MUST_CHECK Status (*look_up)(Catalog *catalog, RecordMatch match, const CatalogRecord *pattern,
                                 CatalogVisitor visit, void *context);
    /* A shared catalog lacks these two. */
    MUST_CHECK Status (*measure)(Catalog *catalog, RecordMatch match, const CatalogRecord *pattern,
                                 uint64_t *body_bytes);
    /* Reads all of it. */
    MUST_CHECK Status (*verify)(Catalog *catalog);
    void (*close)(Catalog *catalog);
} CatalogBackEnd;

/* The first field of each back end's own catalog. */
struct Catalog {
    const CatalogBackEnd *back_end;
};

/* The catalog in `directory`, which the caller has locked. Unless `may_create`, it must exist. */
MUST_CHECK Status catalog_open_sqlite(const FileSystem *files, const char *directory,
                                      bool may_create, Catalog **out);
