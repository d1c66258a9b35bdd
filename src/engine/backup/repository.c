#include "engine/backup/repository.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "connector/file/root.h"
#include "connector/s3/location.h"
#include "engine/define/names.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "io/file_system.h"
#include "io/output.h"
#include "io/s3/shelf.h"
#include "io/shelf.h"
#include "sql/ast.h"
#include "sql/ast_backup.h"
#include "sql/ast_statement.h"
#include "table/archive/archive.h"
#include "table/entries.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#define FILE_SCHEME "file://"
#define MANIFEST_SUFFIX ".manifest"

static Entry entry_of(const char *name) {
    return (Entry){.kind = ENTRY_REPOSITORY, .name = name};
}

MUST_CHECK static Status save(const StoreLock *lock, const RepositoryDef *definition) {
    CLEANUP(output_free) Output body = {0};
    output_varint(&body, definition->id);
    output_signed(&body, definition->created_us);
    output_u8(&body, definition->is_read_only);
    output_u8(&body, definition->is_local);
    output_counted(&body, bytes_of(definition->location));
    LIST_EACH (property, &definition->properties) {
        output_counted(&body, bytes_of(property->name));
        output_counted(&body, bytes_of(property->value));
    }
    TRY(body.status);
    Entry entry = entry_of(definition->name);
    entry.body = buffer_bytes(&body.buffer);
    return entries_put_locked(lock, &entry, 1);
}

MUST_CHECK static Status decode(const Entry *entry, Arena *arena, RepositoryDef *out) {
    Reader body = reader_over(entry->body.data, entry->body.length);
    *out = (RepositoryDef){.name = entry->name, .id = reader_varint(&body)};
    out->created_us = reader_signed(&body);
    out->is_read_only = reader_u8(&body) != 0;
    out->is_local = reader_u8(&body) != 0;
    out->location = arena_text(arena, reader_counted(&body));
    while (!body.overrun && reader_remaining(&body) > 0) {
        const char *name = arena_text(arena, reader_counted(&body));
        LIST_PUSH(arena, &out->properties, {name, arena_text(arena, reader_counted(&body))});
    }
    return body.overrun
               ? fail(ER_TABLE_CORRUPT, "The record of repository '%s' is damaged", entry->name)
               : OK;
}

Status repositories_list(const Statement *statement, RepositoryList *out) {
    Arena *arena = statement->query->arena;
    EntryList entries = {0};
    TRY(store_list_entries(statement->store, ENTRY_REPOSITORY, 0, arena, &entries));
    LIST_EACH (entry, &entries) {
        RepositoryDef definition;
        TRY(decode(entry, arena, &definition));
        LIST_PUSH(arena, out, definition);
    }
    return OK;
}

Status repository_find(const Statement *statement, const char *name, RepositoryDef *out) {
    RepositoryList all = {0};
    TRY(repositories_list(statement, &all));
    LIST_EACH (definition, &all) {
        if (strcmp(definition->name, name) == 0) {
            *out = *definition;
            return OK;
        }
    }
    return fail(ER_KEY_NOT_FOUND, "Repository '%s' does not exist", name);
}

MUST_CHECK static Status open_folder(const Statement *statement, const char *location,
                                     const char *part, const Shelf **out) {
    Arena *arena = statement->query->arena;
    bool has_scheme = strncasecmp(location, FILE_SCHEME, strlen(FILE_SCHEME)) == 0;
    location += has_scheme ? strlen(FILE_SCHEME) : 0;
    if (strstr(location, "://") != NULL) {
        return fail(ER_WRONG_ARGUMENTS, "A repository WITH LOCAL is a folder, and not a URL");
    }
    /* A name within the part, so that the part is checked too if it is a link. */
    const char *path = NULL;
    TRY(file_root_place(&statement->session->engine->file_root,
                        arena_printf(arena, "%s/%s/_", location, part), arena, &path));
    const char *directory = arena_text(arena, bytes_at(path, strlen(path) - strlen("/_")));
    *out = shelf_in_directory(&local_file_system, directory, NAMED_WHEN_WHOLE, arena);
    return OK;
}

MUST_CHECK static Status open_bucket(const Statement *statement, const char *uri,
                                     AstPropertyList *properties, Repository *out) {
    Arena *arena = statement->query->arena;
    StoreAccess access = {.client = statement->session->engine->http_client,
                          .may_use_environment = true};
    const Location *location = NULL;
    TRY(location_read(statement->query, access, uri, properties, &location));
    out->manifests = shelf_in_bucket(&location->bucket, location->key, "snapshots", arena);
    out->segments = shelf_in_bucket(&location->bucket, location->key, "segments", arena);
    return OK;
}

Status repository_open(const Statement *statement, const RepositoryDef *definition,
                       Repository *out) {
    AstPropertyList unused = definition->properties;
    if (definition->is_local) {
        TRY(open_folder(statement, definition->location, "snapshots", &out->manifests));
        TRY(open_folder(statement, definition->location, "segments", &out->segments));
    } else {
        TRY(open_bucket(statement, definition->location, &unused, out));
    }
    return unused.count == 0 ? OK
                             : fail(ER_WRONG_ARGUMENTS, "A repository has no property '%s'",
                                    unused.items[0].name);
}

const char *manifest_name(BackupName name, Arena *arena) {
    return arena_printf(arena, "%s.%s" MANIFEST_SUFFIX, name.label, name.timestamp);
}

static bool is_wanted(const char *wanted, const char *found) {
    return wanted == NULL || strcmp(wanted, found) == 0;
}

Status repository_list_backups(const Repository *repository, BackupName wanted, Arena *arena,
                               BackupNameList *out) {
    FileNames files = {0};
    TRY(repository->manifests->list(repository->manifests, arena, &files));
    files.count = files.count > 0 ? sort_distinct_texts(files.items, files.count) : 0;
    LIST_EACH (file, &files) {
        const char *first_dot = strchr(*file, '.');
        const char *second_dot = first_dot != NULL ? strchr(first_dot + 1, '.') : NULL;
        if (second_dot == NULL || strcmp(second_dot, MANIFEST_SUFFIX) != 0) {
            continue;
        }
        BackupName name = {
            arena_text(arena, bytes_at(*file, (size_t)(first_dot - *file))),
            arena_text(arena, bytes_at(first_dot + 1, (size_t)(second_dot - first_dot - 1)))};
        if (is_wanted(wanted.label, name.label) && is_wanted(wanted.timestamp, name.timestamp)) {
            LIST_PUSH(arena, out, name);
        }
    }
    return OK;
}

/* So that wrong keys show now, and not at the first backup. */
MUST_CHECK static Status probe(const Statement *statement, const RepositoryDef *definition) {
    Repository repository;
    BackupNameList names = {0};
    TRY(repository_open(statement, definition, &repository));
    return repository_list_backups(&repository, (BackupName){0}, statement->query->arena, &names);
}

Status repository_create(Statement *statement) {
    const AstBackup *ast = &statement->ast->backup;
    RepositoryDef definition = {.name = ast->repository,
                                .id = store_new_stamp(statement->store),
                                .created_us = statement->query->started_wall_us,
                                .is_read_only = ast->is_read_only,
                                .is_local = ast->is_local,
                                .location = ast->location,
                                .properties = ast->properties};
    TRY(name_check(NAME_OF_REPOSITORY, definition.name));
    TRY(probe(statement, &definition));
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(entries_lock(statement->store, ENTRY_REPOSITORY, statement->query, &lock));
    RepositoryDef rival;
    Status status = repository_find(statement, definition.name, &rival);
    TRY(status == OK ? fail(ER_DUP_ENTRY, "Repository '%s' already exists", definition.name) : OK);
    return status == ER_KEY_NOT_FOUND ? save(&lock, &definition) : status;
}

Status repository_alter(Statement *statement) {
    const AstBackup *ast = &statement->ast->backup;
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(entries_lock(statement->store, ENTRY_REPOSITORY, statement->query, &lock));
    RepositoryDef definition;
    TRY(repository_find(statement, ast->repository, &definition));
    LIST_EACH (changed, &ast->properties) {
        size_t kept_count = 0;
        LIST_EACH (property, &definition.properties) {
            definition.properties.items[kept_count] = *property;
            kept_count += strcasecmp(property->name, changed->name) != 0;
        }
        definition.properties.count = kept_count;
        LIST_PUSH(statement->query->arena, &definition.properties, *changed);
    }
    TRY(probe(statement, &definition));
    return save(&lock, &definition);
}

/* Its files stay where they are. */
Status repository_drop(Statement *statement) {
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(entries_lock(statement->store, ENTRY_REPOSITORY, statement->query, &lock));
    RepositoryDef definition;
    TRY(repository_find(statement, statement->ast->backup.repository, &definition));
    Entry entry = entry_of(definition.name);
    entry.is_removed = true;
    return entries_put_locked(&lock, &entry, 1);
}
