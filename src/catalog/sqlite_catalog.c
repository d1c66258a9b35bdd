/* The catalog in one SQLite database, with one connection and a write-ahead log. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/sqlite_log.h"
#include "catalog/sqlite_vfs.h"
#include "io/file_system.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CATALOG_VERSION = 1
};

/* One tree holds everything, so that a small commit changes one page of it. */
static const char CREATE_TABLES[] =
    "CREATE TABLE records (owner_id INTEGER, kind INTEGER, id INTEGER, version INTEGER, name TEXT,"
    "  expires_us INTEGER, body BLOB, PRIMARY KEY (owner_id, kind, id, version, name))"
    "  WITHOUT ROWID;"
    "CREATE INDEX records_by_expiry ON records (expires_us) WHERE expires_us > 0;";

/* A record's fields are the parameters ?1 to ?7 and the columns of a result, in this order. */
typedef enum Field {
    FIELD_OWNER_ID,
    FIELD_KIND,
    FIELD_ID,
    FIELD_VERSION,
    FIELD_NAME,
    FIELD_EXPIRES_US,
    FIELD_BODY,
} Field;

typedef enum Action {
    ACTION_PUT,
    ACTION_REMOVE,
    ACTION_READ,
    ACTION_MEASURE,
    ACTION_COUNT,
} Action;

static const char *const ACTIONS[ACTION_COUNT] = {
    [ACTION_PUT] = "INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    [ACTION_REMOVE] = "DELETE FROM records",
    [ACTION_READ] = "SELECT * FROM records",
    [ACTION_MEASURE] = "SELECT 0, 0, total(length(body)) FROM records",
};

static const char *const CONDITIONS[MATCH_COUNT] = {
    [MATCH_KEY] = "owner_id = ?1 AND kind = ?2 AND id = ?3 AND version = ?4 AND name = ?5",
    [MATCH_ID] = "owner_id = ?1 AND kind = ?2 AND id = ?3",
    [MATCH_KIND] = "owner_id = ?1 AND kind = ?2",
    [MATCH_OWNER] = "owner_id = ?1",
    [MATCH_EXPIRED] = "expires_us > 0 AND expires_us < ?6",
    [MATCH_NAME_PREFIX] = ("owner_id = ?1 AND kind = ?2 AND id = ?3 AND version = ?4 AND "
                           "name >= ?5 AND name < ?5 || char(128)"),
};

typedef struct SqliteCatalog {
    Catalog catalog;
    Arena *arena; /* Holds this. */
    const char *path;
    CatalogVfs vfs;
    sqlite3 *connection;
    /* Each is prepared on first use. */
    sqlite3_stmt *statements[ACTION_COUNT][MATCH_COUNT];
    sqlite3_stmt *begin;
    sqlite3_stmt *end;
} SqliteCatalog;

MUST_CHECK static Status check(SqliteCatalog *catalog, int result) {
    Status cause = catalog->vfs.failure.status;
    catalog->vfs.failure.status = OK;
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
        return OK;
    }
    if (cause != OK) {
        return fail(cause, "%s", catalog->vfs.failure.message);
    }
    const char *message = sqlite3_errmsg(catalog->connection);
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
        return fail(ER_TABLE_CORRUPT, "The catalog '%s' is damaged: %s", catalog->path, message);
    }
    return fail(result == SQLITE_NOMEM ? ER_OUT_OF_RESOURCES : ER_UNKNOWN,
                "The catalog '%s' failed: %s", catalog->path, message);
}

MUST_CHECK static Status execute(SqliteCatalog *catalog, const char *sql) {
    return check(catalog, sqlite3_exec(catalog->connection, sql, NULL, NULL, NULL));
}

/* Binding to a parameter that the statement lacks does nothing. */
static void bind_record(sqlite3_stmt *statement, const CatalogRecord *record) {
    const RecordKey *key = &record->key;
    const void *body = record->body.length > 0 ? record->body.data : NULL;
    sqlite3_bind_int64(statement, FIELD_OWNER_ID + 1, (int64_t)key->owner_id);
    sqlite3_bind_int64(statement, FIELD_KIND + 1, key->kind);
    sqlite3_bind_int64(statement, FIELD_ID + 1, (int64_t)key->id);
    sqlite3_bind_int64(statement, FIELD_VERSION + 1, (int64_t)key->version);
    sqlite3_bind_text(statement, FIELD_NAME + 1, key->name != NULL ? key->name : "", -1,
                      SQLITE_STATIC);
    sqlite3_bind_int64(statement, FIELD_EXPIRES_US + 1, record->expires_us);
    sqlite3_bind_blob64(statement, FIELD_BODY + 1, body, record->body.length, SQLITE_STATIC);
}

/* A column that the result lacks reads as NULL. */
static CatalogRecord current_record(sqlite3_stmt *statement) {
    CatalogRecord record = {
        .key = {.owner_id = (uint64_t)sqlite3_column_int64(statement, FIELD_OWNER_ID),
                .kind = (RecordKind)sqlite3_column_int(statement, FIELD_KIND),
                .id = (uint64_t)sqlite3_column_int64(statement, FIELD_ID),
                .version = (uint64_t)sqlite3_column_int64(statement, FIELD_VERSION),
                .name = (const char *)sqlite3_column_text(statement, FIELD_NAME)},
        .expires_us = sqlite3_column_int64(statement, FIELD_EXPIRES_US),
        .body.data = sqlite3_column_blob(statement, FIELD_BODY),
    };
    record.body.length = (size_t)sqlite3_column_bytes(statement, FIELD_BODY);
    return record;
}

MUST_CHECK static Status run(SqliteCatalog *catalog, const char *sql, sqlite3_stmt **statement,
                             const CatalogRecord *parameters, CatalogVisitor visit, void *context) {
    if (*statement == NULL) {
        TRY(check(catalog, sqlite3_prepare_v2(catalog->connection, sql, -1, statement, NULL)));
    }
    bind_record(*statement, parameters);
    Status status = OK;
    for (int result = SQLITE_ROW; result == SQLITE_ROW && status == OK;) {
        result = sqlite3_step(*statement);
        status = check(catalog, result);
        if (result == SQLITE_ROW && visit != NULL) {
            CatalogRecord record = current_record(*statement);
            status = visit(context, &record);
        }
    }
    sqlite3_reset(*statement);
    return status;
}

MUST_CHECK static Status act(SqliteCatalog *catalog, Action action, RecordMatch match,
                             const CatalogRecord *record, CatalogVisitor visit, void *context) {
    sqlite3_stmt **statement = &catalog->statements[action][match];
    const char *sql = ACTIONS[action];
    if (*statement == NULL && action != ACTION_PUT) {
        sql = arena_printf(catalog->arena, "%s WHERE %s", sql, CONDITIONS[match]);
    }
    return run(catalog, sql, statement, record, visit, context);
}

MUST_CHECK static Status sqlite_commit(Catalog *base, CatalogCommit *batch) {
    static const CatalogRecord none;
    SqliteCatalog *catalog = (SqliteCatalog *)base;
    Status status = run(catalog, "BEGIN", &catalog->begin, &none, NULL, NULL);
    for (size_t index = 0; index < batch->changes.count && status == OK; index++) {
        const CatalogChange *change = &batch->changes.items[index];
        status = act(catalog, change->removes ? ACTION_REMOVE : ACTION_PUT, change->match,
                     &change->record, NULL, NULL);
        if (status == OK && change->must_match && sqlite3_changes(catalog->connection) == 0) {
            status = fail(ER_WRITE_CONFLICT, "Another commit has changed the same record");
        }
    }
    if (status == OK) {
        status = run(catalog, "COMMIT", &catalog->end, &none, NULL, NULL);
    }
    if (!sqlite3_get_autocommit(catalog->connection)) {
        sqlite3_exec(catalog->connection, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

MUST_CHECK static Status sqlite_look_up(Catalog *base, RecordMatch match,
                                        const CatalogRecord *pattern, CatalogVisitor visit,
                                        void *context) {
    return act((SqliteCatalog *)base, ACTION_READ, match, pattern, visit, context);
}

MUST_CHECK static Status keep_id(void *id, const CatalogRecord *record) {
    *(uint64_t *)id = record->key.id;
    return OK;
}

MUST_CHECK static Status sqlite_measure(Catalog *base, RecordMatch match,
                                        const CatalogRecord *pattern, uint64_t *body_bytes) {
    return act((SqliteCatalog *)base, ACTION_MEASURE, match, pattern, keep_id, body_bytes);
}

MUST_CHECK static Status run_once(SqliteCatalog *catalog, const char *sql, CatalogVisitor visit,
                                  void *context) {
    sqlite3_stmt *statement = NULL;
    Status status = run(catalog, sql, &statement, &(CatalogRecord){0}, visit, context);
    sqlite3_finalize(statement);
    return status;
}

MUST_CHECK static Status report_fault(void *context, const CatalogRecord *record) {
    const SqliteCatalog *catalog = context;
    return fail(ER_TABLE_CORRUPT, "The catalog '%s' is damaged: %s", catalog->path,
                record->key.name);
}

MUST_CHECK static Status sqlite_verify(Catalog *base) {
    return run_once((SqliteCatalog *)base,
                    "SELECT 0, 0, 0, 0, integrity_check FROM pragma_integrity_check"
                    "  WHERE integrity_check <> 'ok'",
                    report_fault, base);
}

static void sqlite_close(Catalog *base) {
    SqliteCatalog *catalog = (SqliteCatalog *)base;
    for (size_t action = 0; action < ACTION_COUNT; action++) {
        for (size_t match = 0; match < MATCH_COUNT; match++) {
            sqlite3_finalize(catalog->statements[action][match]);
        }
    }
    sqlite3_finalize(catalog->begin);
    sqlite3_finalize(catalog->end);
    sqlite3_close(catalog->connection);
    catalog_vfs_unregister(&catalog->vfs);
    arena_destroy(catalog->arena);
}

static const CatalogBackEnd SQLITE_BACK_END = {
    .commit = sqlite_commit,
    .look_up = sqlite_look_up,
    .measure = sqlite_measure,
    .verify = sqlite_verify,
    .close = sqlite_close,
};

MUST_CHECK static Status connect(SqliteCatalog *catalog, bool may_create) {
    Arena *arena = catalog->arena;
    TRY(catalog_log_check(catalog->vfs.files, arena_printf(arena, "%s-wal", catalog->path)));
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    TRY(check(catalog,
              sqlite3_open_v2(catalog->path, &catalog->connection, flags, catalog->vfs.name)));
    TRY(execute(catalog,
                arena_printf(arena, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = %d",
                             CATALOG_PAGE_BYTES)));
    int reserved_bytes = CATALOG_CHECKSUM_BYTES;
    sqlite3_file_control(catalog->connection, NULL, SQLITE_FCNTL_RESERVE_BYTES, &reserved_bytes);
    uint64_t version = 0;
    TRY(run_once(catalog, "SELECT 0, 0, user_version FROM pragma_user_version", keep_id, &version));
    if (version == 0 && !may_create) {
        return fail(ER_TABLE_CORRUPT,
                    "The catalog '%s' is missing or empty, yet there are segments", catalog->path);
    }
    if (version != 0 && version != CATALOG_VERSION) {
        return fail(ER_NOT_SUPPORTED,
                    "The catalog '%s' has format version %d, and this build reads only %d",
                    catalog->path, (int)version, CATALOG_VERSION);
    }
    TRY(execute(catalog, "PRAGMA synchronous = FULL;"
                         "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF;"
                         "PRAGMA journal_size_limit = 4194304"));
    if (version != 0) {
        return OK;
    }
    /* Nothing is at stake yet, so the change to a log needs no journal of its own. */
    return execute(catalog, arena_printf(arena,
                                         "PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL;"
                                         "BEGIN; %s PRAGMA user_version = %d; COMMIT",
                                         CREATE_TABLES, CATALOG_VERSION));
}

Status catalog_open_sqlite(const FileSystem *files, const char *directory, bool may_create,
                           Catalog **out) {
    Arena *arena = arena_create(NULL);
    SqliteCatalog *catalog = ARENA_NEW(arena, SqliteCatalog);
    catalog->catalog.back_end = &SQLITE_BACK_END;
    catalog->arena = arena;
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    catalog->path =
        arena_printf(arena, "%s%s/catalog.db", directory[0] == '/' ? "" : "./", directory);
    Status status =
        catalog_vfs_register(&catalog->vfs, files, arena_text(arena, bytes_of(directory)));
    if (status == OK) {
        status = connect(catalog, may_create);
    }
    if (status != OK) {
        sqlite_close(&catalog->catalog);
        return status;
    }
    *out = &catalog->catalog;
    return OK;
}
