#include "engine/define/upkeep.h"

#include "base/arena.h"
#include "base/log.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/define/partition/dynamic.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "table/store.h"
#include "types/calendar.h"

#include <stdint.h>

static Query *begin_round(Engine *engine, int64_t now_us) {
    LOCK_GUARD(&engine->lock);
    Query *query = query_create(&engine->work, &engine->defaults);
    query->started_wall_us = now_us;
    return query;
}

MUST_CHECK static Status update(void *context, Query *query, TableDraft *draft) {
    (void)context;
    return dynamic_partitions_update(query, draft);
}

/* Each table has a query of its own, so that memory does not add up. */
static void update_table(Engine *engine, TableName name, int64_t now_us) {
    Query *query = begin_round(engine, now_us);
    Status status = store_alter_table(engine->store, query, name, (TableEdit){.edit = update});
    if (status != OK && status != ER_NO_SUCH_TABLE && status != ER_BAD_DB) {
        LOG_WARNING(LOG_ENGINE, "The dynamic partitions of %s.%s are out of date: %s",
                    name.database, name.name, status_message());
    }
    query_destroy(query);
}

void definitions_upkeep(Engine *engine, int64_t now_us) {
    Query *query = begin_round(engine, now_us);
    int64_t expired_us = now_us - (query->settings->catalog_trash_expire_second * US_PER_SECOND);
    if (store_purge_dropped(engine->store, query, expired_us, 0) != OK) {
        LOG_WARNING(LOG_ENGINE, "The recycle bin keeps what has expired: %s", status_message());
    }
    TableNameList names = {0};
    if (store_list_upkept(engine->store, query->arena, &names) != OK) {
        LOG_WARNING(LOG_ENGINE, "Dynamic partitions are out of date: %s", status_message());
    }
    LIST_EACH (name, &names) {
        update_table(engine, *name, now_us);
    }
    query_destroy(query);
}
