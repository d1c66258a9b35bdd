/* The durable record of what a store holds. It changes only by whole transactions, and one that
 * has been acknowledged is on disk. One thread uses a catalog at a time. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct Catalog;

typedef struct Catalog Catalog;

/* Anything that the catalog holds. Each kind uses the fields that its change names below. */
typedef struct CatalogRecord {
    uint64_t id;
    uint64_t owner_id; /* The database of a table or a label; the table of a segment. */
    const char *name;
    Bytes body;
    uint64_t row_count;
    uint64_t size_bytes;
    int64_t time_us;
} CatalogRecord;

/* Dropping something drops all that it owns. */
typedef enum ChangeKind {
    CHANGE_ADD_DATABASE,  /* id, name */
    CHANGE_DROP_DATABASE, /* id */
    CHANGE_ADD_TABLE,     /* id, owner_id, name, body: its schema */
    CHANGE_DROP_TABLE,    /* id */
    CHANGE_EMPTY_TABLE,   /* id */
    CHANGE_ADD_SEGMENT,   /* id, owner_id, row_count, size_bytes, body: its image, if it has one */
    CHANGE_DROP_SEGMENT,  /* id */
    CHANGE_ADD_LABEL,     /* id: its transaction, owner_id, name, time_us */
    CHANGE_EXPIRE_LABELS, /* time_us: those from before it */
    CHANGE_RESERVE_IDS,   /* id: the lowest that has not been handed out */
    CHANGE_KIND_COUNT,
} ChangeKind;

typedef struct CatalogChange {
    ChangeKind kind;
    CatalogRecord record;
} CatalogChange;

/* What the key must hold, and after the arrow what each record found does. */
typedef enum LookupKind {
    LOOKUP_DATABASES,    /* -> id, name */
    LOOKUP_TABLES,       /* owner_id -> id, name */
    LOOKUP_SCHEMA,       /* id -> body */
    LOOKUP_SEGMENTS,     /* owner_id -> all of each, in order of id */
    LOOKUP_ALL_SEGMENTS, /* -> id, size_bytes: of its image, so zero for one in a file */
    LOOKUP_LABEL,        /* owner_id, name -> id */
    LOOKUP_OLD_LABEL,    /* time_us -> id of some label from before it */
    LOOKUP_FREE_ID,      /* -> id */
    LOOKUP_KIND_COUNT,
} LookupKind;

/* `record` lasts for the call. */
typedef Status (*CatalogVisitor)(void *context, const CatalogRecord *record);

/* The visitor whose context is a uint64_t. */
MUST_CHECK static inline Status catalog_keep_id(void *id, const CatalogRecord *record) {
    *(uint64_t *)id = record->id;
    return OK;
}

typedef struct CatalogBackEnd {
    /* A failure to write leaves the outcome unknown until the catalog is opened again. */
    MUST_CHECK Status (*commit)(Catalog *catalog, const CatalogChange *changes, size_t count);
    MUST_CHECK Status (*look_up)(Catalog *catalog, LookupKind kind, CatalogRecord key,
                                 CatalogVisitor visit, void *context);
    void (*close)(Catalog *catalog);
} CatalogBackEnd;

/* The first field of each back end's own catalog. */
struct Catalog {
    const CatalogBackEnd *back_end;
};

/* The catalog in `directory`, which the caller has locked. Unless `may_create`, it must exist. */
MUST_CHECK Status catalog_open_sqlite(const FileSystem *files, const char *directory,
                                      bool may_create, Catalog **out);
