#include "engine/describe/recycle_bin.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "engine/describe/system_table.h"
#include "engine/describe/walk.h"
#include "engine/statement/statement.h"
#include "sql/ast_definition.h"
#include "sql/ast_show.h"
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Gathering {
    Statement *statement;
    BinItemList *items;
} Gathering;

MUST_CHECK static Status gather_partitions(void *context, const Subject *subject) {
    const Gathering *gathering = context;
    size_t count = subject->snapshot != NULL ? snapshot_partition_count(subject->snapshot) : 0;
    for (size_t index = 0; index < count; index++) {
        const PartitionDef *partition = snapshot_partition(subject->snapshot, index).definition;
        uint64_t database_id = 0;
        if (partition->state == PARTITION_DROPPED &&
            store_find_database(gathering->statement->store, subject->database, &database_id) ==
                OK) {
            LIST_PUSH(gathering->statement->query->arena, gathering->items,
                      {.kind = AST_OBJECT_PARTITION,
                       .name = partition->name,
                       .ids = {database_id, snapshot_table_id(subject->snapshot), partition->id},
                       .dropped_us = partition->dropped_us});
        }
    }
    return OK;
}

Status recycle_bin_list(Statement *statement, BinItemList *out) {
    Arena *arena = statement->query->arena;
    DroppedObjectList objects = store_list_dropped(statement->store, arena);
    LIST_EACH (object, &objects) {
        LIST_PUSH(arena, out,
                  {.kind = object->table_id != 0 ? AST_OBJECT_TABLE : AST_OBJECT_DATABASE,
                   .name = object->name,
                   .ids = {object->database_id, object->table_id},
                   .dropped_us = object->dropped_us});
    }
    Gathering gathering = {.statement = statement, .items = out};
    return walk_catalog(&(Walk){.statement = statement,
                                .show = &(AstShow){0},
                                .level = FOR_EACH_TABLE,
                                .visit = gather_partitions,
                                .context = &gathering});
}
