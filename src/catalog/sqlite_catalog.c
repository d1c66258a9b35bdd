/* The catalog in one SQLite database, with one connection and a write-ahead log. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/sqlite_vfs.h"
#include "io/file_system.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CATALOG_VERSION = 1
};

static const char CREATE_TABLES[] =
    "CREATE TABLE databases (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"
    "CREATE TABLE tables (id INTEGER PRIMARY KEY,"
    "  database_id INTEGER NOT NULL REFERENCES databases ON DELETE CASCADE,"
    "  name TEXT NOT NULL, definition BLOB NOT NULL, UNIQUE (database_id, name));"
    "CREATE TABLE segments (id INTEGER PRIMARY KEY,"
    "  table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,"
    "  row_count INTEGER NOT NULL, size_bytes INTEGER NOT NULL, image_bytes INTEGER NOT NULL,"
    "  image BLOB);"
    "CREATE INDEX segments_by_table ON segments (table_id, id, image_bytes);"
    "CREATE TABLE labels (database_id INTEGER NOT NULL REFERENCES databases ON DELETE CASCADE,"
    "  name TEXT NOT NULL, transaction_id INTEGER NOT NULL, time_us INTEGER NOT NULL,"
    "  PRIMARY KEY (database_id, name)) WITHOUT ROWID;"
    "CREATE TABLE counters (free_id INTEGER NOT NULL);"
    "INSERT INTO counters VALUES (1);";

/* A record's fields are the parameters ?1 to ?7 and the columns of a result, in this order. */
typedef enum Field {
    FIELD_ID,
    FIELD_NAME,
    FIELD_BODY,
    FIELD_SIZE_BYTES,
    FIELD_ROW_COUNT,
    FIELD_OWNER_ID,
    FIELD_TIME_US,
} Field;

static const char *const CHANGES[CHANGE_KIND_COUNT] = {
    [CHANGE_ADD_DATABASE] = "INSERT INTO databases VALUES (?1, ?2)",
    [CHANGE_DROP_DATABASE] = "DELETE FROM databases WHERE id = ?1",
    [CHANGE_ADD_TABLE] = "INSERT INTO tables VALUES (?1, ?6, ?2, ?3)",
    [CHANGE_DROP_TABLE] = "DELETE FROM tables WHERE id = ?1",
    [CHANGE_EMPTY_TABLE] = "DELETE FROM segments WHERE table_id = ?1",
    [CHANGE_ADD_SEGMENT] =
        "INSERT INTO segments VALUES (?1, ?6, ?5, ?4, ifnull(length(?3), 0), ?3)",
    [CHANGE_DROP_SEGMENT] = "DELETE FROM segments WHERE id = ?1",
    [CHANGE_ADD_LABEL] = "INSERT INTO labels VALUES (?6, ?2, ?1, ?7)",
    [CHANGE_EXPIRE_LABELS] = "DELETE FROM labels WHERE time_us < ?7",
    [CHANGE_RESERVE_IDS] = "UPDATE counters SET free_id = max(free_id, ?1)",
};

static const char *const LOOKUPS[LOOKUP_KIND_COUNT] = {
    [LOOKUP_DATABASES] = "SELECT id, name FROM databases",
    [LOOKUP_TABLES] = "SELECT id, name FROM tables WHERE database_id = ?6",
    [LOOKUP_SCHEMA] = "SELECT id, name, definition FROM tables WHERE id = ?1",
    [LOOKUP_SEGMENTS] =
        "SELECT id, NULL, image, size_bytes, row_count FROM segments WHERE table_id=?6 ORDER BY id",
    [LOOKUP_ALL_SEGMENTS] =
        "SELECT id, NULL, NULL, image_bytes FROM segments INDEXED BY segments_by_table",
    [LOOKUP_LABEL] = "SELECT transaction_id FROM labels WHERE database_id = ?6 AND name = ?2",
    [LOOKUP_OLD_LABEL] = "SELECT transaction_id FROM labels WHERE time_us < ?7 LIMIT 1",
    [LOOKUP_FREE_ID] = "SELECT free_id FROM counters",
};

typedef struct SqliteCatalog {
    Catalog catalog;
    Arena *arena; /* Holds this. */
    const char *path;
    CatalogVfs vfs;
    sqlite3 *connection;
    /* Each is prepared on first use. */
    sqlite3_stmt *changes[CHANGE_KIND_COUNT];
    sqlite3_stmt *lookups[LOOKUP_KIND_COUNT];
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
    const void *body = record->body.length > 0 ? record->body.data : NULL;
    sqlite3_bind_int64(statement, FIELD_ID + 1, (int64_t)record->id);
    sqlite3_bind_text(statement, FIELD_NAME + 1, record->name, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(statement, FIELD_BODY + 1, body, record->body.length, SQLITE_STATIC);
    sqlite3_bind_int64(statement, FIELD_SIZE_BYTES + 1, (int64_t)record->size_bytes);
    sqlite3_bind_int64(statement, FIELD_ROW_COUNT + 1, (int64_t)record->row_count);
    sqlite3_bind_int64(statement, FIELD_OWNER_ID + 1, (int64_t)record->owner_id);
    sqlite3_bind_int64(statement, FIELD_TIME_US + 1, record->time_us);
}

/* A column that the result lacks reads as NULL. */
static CatalogRecord current_record(sqlite3_stmt *statement) {
    CatalogRecord record = {
        .id = (uint64_t)sqlite3_column_int64(statement, FIELD_ID),
        .name = (const char *)sqlite3_column_text(statement, FIELD_NAME),
        .body.data = sqlite3_column_blob(statement, FIELD_BODY),
        .size_bytes = (uint64_t)sqlite3_column_int64(statement, FIELD_SIZE_BYTES),
        .row_count = (uint64_t)sqlite3_column_int64(statement, FIELD_ROW_COUNT),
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

MUST_CHECK static Status sqlite_commit(Catalog *base, const CatalogChange *changes, size_t count) {
    SqliteCatalog *catalog = (SqliteCatalog *)base;
    Status status = execute(catalog, "BEGIN");
    for (size_t i = 0; i < count && status == OK; i++) {
        ChangeKind kind = changes[i].kind;
        status =
            run(catalog, CHANGES[kind], &catalog->changes[kind], &changes[i].record, NULL, NULL);
    }
    if (status == OK) {
        status = execute(catalog, "COMMIT");
    }
    if (!sqlite3_get_autocommit(catalog->connection)) {
        sqlite3_exec(catalog->connection, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

MUST_CHECK static Status sqlite_look_up(Catalog *base, LookupKind kind, CatalogRecord key,
                                        CatalogVisitor visit, void *context) {
    SqliteCatalog *catalog = (SqliteCatalog *)base;
    return run(catalog, LOOKUPS[kind], &catalog->lookups[kind], &key, visit, context);
}

static void sqlite_close(Catalog *base) {
    SqliteCatalog *catalog = (SqliteCatalog *)base;
    for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
        sqlite3_finalize(catalog->changes[kind]);
    }
    for (size_t kind = 0; kind < LOOKUP_KIND_COUNT; kind++) {
        sqlite3_finalize(catalog->lookups[kind]);
    }
    sqlite3_close(catalog->connection);
    catalog_vfs_unregister(&catalog->vfs);
    arena_destroy(catalog->arena);
}

static const CatalogBackEnd SQLITE_BACK_END = {
    .commit = sqlite_commit,
    .look_up = sqlite_look_up,
    .close = sqlite_close,
};

MUST_CHECK static Status read_version(SqliteCatalog *catalog, uint64_t *out) {
    sqlite3_stmt *statement = NULL;
    Status status =
        run(catalog, "PRAGMA user_version", &statement, &(CatalogRecord){0}, catalog_keep_id, out);
    sqlite3_finalize(statement);
    return status;
}

MUST_CHECK static Status connect(SqliteCatalog *catalog, bool may_create) {
    Arena *arena = catalog->arena;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    TRY(check(catalog,
              sqlite3_open_v2(catalog->path, &catalog->connection, flags, catalog->vfs.name)));
    TRY(execute(catalog,
                arena_printf(arena, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = %d",
                             CATALOG_PAGE_BYTES)));
    int reserved_bytes = CATALOG_CHECKSUM_BYTES;
    sqlite3_file_control(catalog->connection, NULL, SQLITE_FCNTL_RESERVE_BYTES, &reserved_bytes);
    uint64_t version = 0;
    TRY(read_version(catalog, &version));
    if (version == 0 && !may_create) {
        return fail(ER_TABLE_CORRUPT,
                    "The catalog '%s' is missing or empty, yet there are segments", catalog->path);
    }
    if (version != 0 && version != CATALOG_VERSION) {
        return fail(ER_NOT_SUPPORTED,
                    "The catalog '%s' has format version %d, and this build reads only %d",
                    catalog->path, (int)version, CATALOG_VERSION);
    }
    TRY(execute(catalog, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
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
