#include "engine/catalogs/statements.h"

#include "base/arena.h"
#include "base/database_name.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/external/call.h"
#include "connector/external/interface.h"
#include "connector/external/registry/definition.h"
#include "connector/external/registry/reach.h"
#include "connector/external/registry/registry.h"
#include "engine/access/access.h"
#include "engine/define/names.h"
#include "engine/describe/walk.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_show.h"
#include "sql/ast_statement.h"
#include "sql/privilege.h"
#include "table/cluster/cluster.h"
#include "table/entries.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

static ExternalRegistry *registry_of(const Statement *statement) {
    return statement->session->engine->catalogs;
}

Status catalog_check_writable(const Statement *statement, const char *database) {
    Arena *arena = statement->query->arena;
    const char *name = database_catalog(arena, database);
    const ExternalCatalog *catalog = NULL;
    if (name == NULL) {
        return OK;
    }
    TRY(external_registry_find(registry_of(statement), name, arena, &catalog));
    return fail(ER_NOT_SUPPORTED, "The external catalog '%s' can only be queried", name);
}

MUST_CHECK static Status check_new_name(const char *name) {
    if (strcasecmp(name, INTERNAL_CATALOG) == 0) {
        return fail(ER_CATALOG_EXISTS, "Catalog '" INTERNAL_CATALOG "' already exists");
    }
    return name_check(NAME_OF_CATALOG, name);
}

MUST_CHECK static Status find_changeable(const Statement *statement, const ExternalCatalog **out) {
    const char *name = statement->ast->catalog.name;
    if (strcmp(name, INTERNAL_CATALOG) == 0) {
        return fail(ER_NOT_SUPPORTED, "The catalog '%s' cannot be altered or dropped", name);
    }
    return external_registry_find(registry_of(statement), name, statement->query->arena, out);
}

static void set_properties(const Statement *statement, CatalogDefinition *definition) {
    AstPropertyList merged = {0};
    const AstPropertyList *lists[] = {&definition->properties, &statement->ast->catalog.properties};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        LIST_EACH (property, lists[list]) {
            size_t index = 0;
            while (index < merged.count &&
                   strcasecmp(merged.items[index].name, property->name) != 0) {
                index++;
            }
            if (index == merged.count) {
                LIST_PUSH(statement->query->arena, &merged, *property);
            }
            merged.items[index] = *property;
        }
    }
    definition->properties = merged;
    definition->is_trusted = access_has(statement->session, PRIVILEGE_ADMIN, NULL, NULL);
}

MUST_CHECK static Status put(const Statement *statement, const ExternalCatalog *former,
                             const CatalogDefinition *definition) {
    const ExternalCatalog *made = NULL;
    bool is_tested = false;
    TRY(external_registry_make(registry_of(statement), definition, statement->query->arena, &made));
    TRY(external_property_truth(statement->ast->catalog.properties, "test_connection", &is_tested));
    TRY(is_tested ? external_try(statement->query, made) : OK);
    return external_registry_put(registry_of(statement), former, made);
}

MUST_CHECK static Status create(const Statement *statement) {
    const AstCatalog *ast = &statement->ast->catalog;
    CatalogDefinition definition = {.id = store_new_stamp(statement->store),
                                    .name = ast->name,
                                    .comment = ast->comment != NULL ? ast->comment : "",
                                    .created_us = statement->query->started_wall_us};
    set_properties(statement, &definition);
    Status status = check_new_name(ast->name);
    status = status == OK ? put(statement, NULL, &definition) : status;
    return status == ER_CATALOG_EXISTS && ast->is_conditional ? OK : status;
}

MUST_CHECK static Status alter(const Statement *statement) {
    const AstCatalog *ast = &statement->ast->catalog;
    const ExternalCatalog *former = NULL;
    TRY(find_changeable(statement, &former));
    CatalogDefinition definition = former->definition;
    definition.updated_us = statement->query->started_wall_us;
    if (ast->new_name != NULL) {
        TRY(check_new_name(ast->new_name));
        definition.name = ast->new_name;
    } else if (ast->comment != NULL) {
        definition.comment = ast->comment;
    } else {
        set_properties(statement, &definition);
    }
    const char *type = external_property(ast->properties, "type");
    if (type != NULL && former->connector != NULL &&
        strcasecmp(type, former->connector->type) != 0) {
        return fail(ER_WRONG_ARGUMENTS, "The type of a catalog cannot be changed");
    }
    TRY(put(statement, former, &definition));
    const char *current = statement->query->catalog;
    return ast->new_name != NULL && current != NULL && strcmp(current, ast->name) == 0
               ? session_switch(statement->session, ast->new_name)
               : OK;
}

MUST_CHECK static Status drop(const Statement *statement) {
    const AstCatalog *ast = &statement->ast->catalog;
    const ExternalCatalog *former = NULL;
    Status status = find_changeable(statement, &former);
    if (status != OK) {
        return status == ER_UNKNOWN_CATALOG && ast->is_conditional ? OK : status;
    }
    TRY(external_registry_put(registry_of(statement), former, NULL));
    const char *current = statement->query->catalog;
    return current != NULL && strcmp(current, ast->name) == 0
               ? session_switch(statement->session, INTERNAL_CATALOG)
               : OK;
}

/* The server's own tables have no cache, so there is only the subject to check. */
MUST_CHECK static Status refresh(Statement *statement) {
    const AstCatalog *ast = &statement->ast->catalog;
    TableName name = {ast->refreshed.database, ast->refreshed.name};
    if (ast->name != NULL) {
        name.database = database_for_whole_catalog(statement->query->arena, ast->name);
    }
    TRY(statement_database(statement, name.database, &name.database));
    if (database_is_external(name.database)) {
        TRY(external_refresh(statement->query, name));
        Entry notice = {.kind = ENTRY_REFRESH, .name = ""};
        return store_put_entries(statement->store, &notice, store_is_shared(statement->store));
    }
    AstShow subject = {.database = name.database, .table = name.name};
    return ast->name != NULL ? OK : walk_check_named(statement, &subject);
}

Status run_catalog(Statement *statement) {
    switch (statement->ast->catalog.action) {
    case CATALOG_CREATE:
        return create(statement);
    case CATALOG_ALTER:
        return alter(statement);
    case CATALOG_DROP:
        return drop(statement);
    case CATALOG_REFRESH:
        return refresh(statement);
    case CATALOG_SWITCH:
        return session_switch(statement->session, statement->ast->catalog.name);
    }
    UNREACHABLE();
}
