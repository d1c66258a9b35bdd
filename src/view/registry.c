#include "view/registry.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "plan/plan.h"
#include "table/snapshot/changes.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "view/baselines.h"
#include "view/bind.h"
#include "view/options.h"
#include "view/record.h"
#include "view/rewrite/pattern.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

const char *view_short_name(const char *table_name) {
    const char *slash = strchr(table_name, '/');
    return slash != NULL ? slash + 1 : table_name;
}

const char *view_table_name(Arena *arena, uint64_t owner_id, const char *short_name) {
    return arena_printf(arena, "%" PRIu64 "/%s", owner_id, short_name);
}

static void release_views(void *object) {
    KnownViews *views = object;
    if (views == NULL || --views->reference_count > 0) {
        return;
    }
    for (size_t index = 0; index < views->count; index++) {
        if (--views->items[index]->reference_count == 0) {
            query_destroy(views->items[index]->query);
        }
    }
    free(views);
}

void known_views_cleanup(KnownViews **views) {
    release_views(*views);
}

void registry_free(ViewRegistry *registry) {
    release_views(registry->views);
    baselines_free(&registry->baselines);
}

static int order_by_id(const void *id, const void *item) {
    return order_by_leading_number(id, *(KnownView *const *)item);
}

const KnownView *known_views_find(const KnownViews *views, uint64_t id) {
    KnownView *const *found =
        views != NULL ? bsearch(&id, views->items, views->count, sizeof(KnownView *), order_by_id)
                      : NULL;
    return found != NULL ? *found : NULL;
}

const ViewInput *known_view_input(const KnownView *view, uint64_t table_id) {
    LIST_EACH (input, &view->bound.inputs) {
        if (input->table.definition->id == table_id) {
            return input;
        }
    }
    return NULL;
}

bool known_views_loop(const KnownViews *views, uint64_t id, Arena *arena) {
    IdList reached = {0};
    LIST_PUSH(arena, &reached, id);
    for (size_t index = 0; index < reached.count; index++) {
        const KnownView *view = known_views_find(views, reached.items[index]);
        for (size_t input = 0; view != NULL && input < view->bound.inputs.count; input++) {
            uint64_t read_id = view->bound.inputs.items[input].table.definition->id;
            if (read_id == id) {
                return true;
            }
            bool is_reached = false;
            LIST_EACH (other, &reached) {
                is_reached |= *other == read_id;
            }
            if (!is_reached) {
                LIST_PUSH(arena, &reached, read_id);
            }
        }
    }
    return false;
}

static void release_definition(void *definition) {
    definition_release(definition);
}

/* Takes hold of the baseline at once, before a compaction can put it out of reach. */
MUST_CHECK static Status bind_known(ViewRegistry *registry, const Snapshot *stored,
                                    KnownView *known) {
    CLEANUP(arena_cleanup) Arena *pins = arena_create(NULL);
    ViewRecord record;
    TRY(view_record_of(stored, pins, &record));
    known->rule = record.rule;
    known->rule.time_zone = arena_text(known->query->arena, bytes_of(record.rule.time_zone));
    TRY(view_options_read(snapshot_schema(stored), &known->options));
    ViewBinding binding = {registry->baselines.store, snapshot_schema(stored), &known->rule,
                           .pins = pins};
    /* A fault is kept until a definition changes, so none may come from reading a segment. */
    Plan *plan = plan_create(known->query);
    plan->is_never_run = true;
    TRY(view_bind(plan, &binding, &known->bound));
    if (record.cursors != NULL && record.signature == known->bound.signature) {
        baselines_offer(&registry->baselines, known->id, &record, view_snapshots(&known->bound));
    } else if (record.cursors != NULL) {
        baselines_forget(&registry->baselines, known->id, record.stamp + 1);
    }
    return pattern_of_view(&known->bound, &known->pattern);
}

static KnownView *compile(ViewRegistry *registry, const Snapshot *stored, TableName name) {
    Query *query = query_create(registry->budget, NULL);
    KnownView *known = ARENA_NEW(query->arena, KnownView);
    known->id = snapshot_table_id(stored);
    known->query = query;
    known->name = (TableName){arena_text(query->arena, bytes_of(name.database)),
                              arena_text(query->arena, bytes_of(name.name))};
    known->definition = stored->table;
    arena_defer(query->arena, release_definition, definition_retain(stored->table));
    if (bind_known(registry, stored, known) != OK) {
        known->fault = arena_text(query->arena, bytes_of(status_message()));
        known->bound = (BoundView){.reads_outside = known->bound.reads_outside};
        known->pattern = NULL;
        baselines_forget(&registry->baselines, known->id, UINT64_MAX);
    }
    return known;
}

static bool is_same_schema(const TableDefinition *left, const TableDefinition *right) {
    return left->id == right->id && bytes_equal(left->stored_schema, right->stored_schema);
}

static bool has_same_rule(const TableDefinition *left, const TableDefinition *right) {
    return bytes_equal(view_record_rule(left->view_record), view_record_rule(right->view_record));
}

static bool is_current(Store *store, const KnownView *known, const Snapshot *stored,
                       TableName name) {
    if (known->fault != NULL || !is_same_schema(known->definition, stored->table) ||
        !has_same_rule(known->definition, stored->table) ||
        strcmp(known->name.name, name.name) != 0 ||
        strcmp(known->name.database, name.database) != 0) {
        return false;
    }
    LIST_EACH (table, &known->bound.dependencies) {
        CLEANUP(snapshot_cleanup) Snapshot *found = NULL;
        Status status = known->rule.owner_id != 0
                            ? store_retain_by_id(store, known->rule.owner_id, &found)
                            : store_retain(store, table->name, &found);
        if (status != OK || !is_same_schema(table->definition, found->table)) {
            return false;
        }
    }
    return true;
}

/* A view that cannot be read is left out. */
static void add_view(ViewRegistry *registry, uint64_t id, Arena *arena, KnownViews *views) {
    Store *store = registry->baselines.store;
    CLEANUP(snapshot_cleanup) Snapshot *stored = NULL;
    TableName name;
    if (store_table_name(store, id, arena, &name) != OK ||
        store_retain_by_id(store, id, &stored) != OK) {
        return;
    }
    KnownView *known = (KnownView *)known_views_find(registry->views, id);
    if (known == NULL || !is_current(store, known, stored, name)) {
        known = compile(registry, stored, name);
    }
    known->reference_count++;
    views->items[views->count++] = known;
}

static void update(ViewRegistry *registry) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    IdList ids = store_list_materialized(registry->baselines.store, arena);
    KnownViews *views = heap_allocate(sizeof *views + (ids.count * sizeof(KnownView *)));
    views->reference_count = 1;
    if (ids.count > 1) {
        qsort(ids.items, ids.count, sizeof *ids.items, order_by_leading_number);
    }
    LIST_EACH (id, &ids) {
        add_view(registry, *id, arena, views);
    }
    for (size_t index = 0; registry->views != NULL && index < registry->views->count; index++) {
        uint64_t id = registry->views->items[index]->id;
        if (known_views_find(views, id) == NULL) {
            baselines_forget(&registry->baselines, id, UINT64_MAX);
        }
    }
    release_views(registry->views);
    registry->views = views;
}

KnownViews *registry_retain(ViewRegistry *registry) {
    uint64_t epoch = store_definition_epoch(registry->baselines.store) + registry->rule_epoch;
    if (registry->empty_epoch == epoch + 1) {
        return NULL;
    }
    LOCK_GUARD(&registry->lock);
    if (registry->views == NULL || registry->epoch < epoch) {
        update(registry);
        registry->epoch = epoch;
    }
    if (registry->views->count == 0) {
        registry->empty_epoch = registry->epoch + 1;
        return NULL;
    }
    registry->views->reference_count++;
    return registry->views;
}

const KnownViews *registry_pin(ViewRegistry *registry, Arena *arena) {
    KnownViews *views = registry_retain(registry);
    if (views != NULL) {
        arena_defer(arena, release_views, views);
    }
    return views;
}

void registry_hear(ViewRegistry *registry, const Snapshot *base, const Snapshot *next) {
    if (base == NULL) {
        return;
    }
    if (base->table != next->table && schema_is_materialized(snapshot_schema(next))) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        ViewRecord record;
        if (view_record_of(next, arena, &record) == OK) {
            baselines_forget(&registry->baselines, snapshot_table_id(next), record.stamp);
        }
        registry->rule_epoch += !has_same_rule(base->table, next->table);
    }
    if (base->table != next->table || snapshot_has_same_rows(base, next)) {
        baselines_follow(&registry->baselines, next);
    }
}
