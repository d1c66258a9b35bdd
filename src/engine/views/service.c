#include "engine/views/service.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/schema.h"
#include "connector/external/registry/reach.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/node.h"
#include "engine/state.h"
#include "engine/views/queue.h"
#include "engine/views/tasks.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "sql/ast_materialized.h"
#include "table/snapshot/changes.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"
#include "view/baselines.h"
#include "view/bind.h"
#include "view/mapping.h"
#include "view/options.h"
#include "view/record.h"
#include "view/refresh/refresh.h"
#include "view/registry.h"
#include "view/survey.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

Query *views_create_query(Engine *engine, const ViewRule *rule) {
    LOCK_GUARD(&engine->lock);
    Settings settings = engine->defaults;
    view_rule_apply(rule, &settings);
    Query *query = query_create(&engine->work, &settings);
    external_attach(query, engine->catalogs);
    query->pool = engine->pool;
    query->spill_directory = store_spill_directory(engine->store);
    return query;
}

static void query_cleanup(Query **query) {
    query_destroy(*query);
}

/* Within a commit it cannot wait for memory, as those who hold that may be waiting for the table.
 */
Status views_write(Engine *engine, const Refresh *refresh) {
    Plan *plan = refresh->plan;
    if (plan == NULL) {
        return OK;
    }
    CLEANUP(admission_leave) Ticket ticket = {0};
    size_t wanted_bytes =
        LESSER(execute_estimate_bytes(plan), engine->admission.capacity_bytes / 2);
    TRY(refresh->owner == NULL
            ? admission_enter(&engine->admission, plan->query, wanted_bytes, &ticket)
            : OK);
    TRY(execute_plan(plan, &(ExecuteOptions){0}));
    table_writer_finish(plan->root->write.writer);
    return OK;
}

Status views_survey(Store *store, Query *query, Snapshot *view, Survey **out) {
    ViewRecord *record = ARENA_NEW(query->arena, ViewRecord);
    BoundView *bound = ARENA_NEW(query->arena, BoundView);
    *out = ARENA_NEW(query->arena, Survey);
    TRY(view_record_of(view, query->arena, record));
    ViewBinding binding = {store, snapshot_schema(view), &record->rule, .pins = query->arena};
    TRY(view_bind(plan_create(query), &binding, bound));
    return view_survey(query, bound, view, view_snapshots(bound), *out);
}

static void queue_task(ViewService *service, const KnownView *view, ViewTask task) {
    Status status = refresh_queue_add(service->queue, &view->rule, &task);
    if (status != OK && status != ER_SERVER_SHUTDOWN) {
        LOG_WARNING(LOG_ENGINE, "View %s.%s cannot be refreshed: %s", view->name.database,
                    view->name.name, status_message());
    }
}

static void trigger(ViewService *service, const KnownView *view) {
    RefreshRequest request = {view->rule.method, .falls_back = view->rule.falls_back};
    queue_task(service, view,
               (ViewTask){.view_id = view->id, .trigger = view->rule.trigger, .request = request});
}

static bool follows_commits(const KnownView *view) {
    return view->rule.trigger == TRIGGER_COMMIT && !view->rule.is_paused;
}

/* One that was deferred waits for its first commit. */
static bool has_been_due(const KnownView *view, const Survey *survey) {
    bool is_due = survey->record.stamp != 0 || !view->rule.is_deferred;
    for (size_t input = 0; input < survey->mapping.view->inputs.count; input++) {
        is_due |= snapshot_storage(survey->mapping.snapshots[input]).changed_us >
                  view->definition->schema.created_us;
    }
    return is_due;
}

void views_catch_up(ViewService *service, const KnownView *view) {
    Store *store = service->engine->store;
    CLEANUP(snapshot_cleanup) Snapshot *stored = NULL;
    CLEANUP(query_cleanup) Query *query = views_create_query(service->engine, &view->rule);
    Survey *survey = NULL;
    if (follows_commits(view) && store_retain_by_id(store, view->id, &stored) == OK &&
        views_survey(store, query, stored, &survey) == OK && !survey_is_in_sync(survey) &&
        has_been_due(view, survey)) {
        trigger(service, view);
    }
}

MUST_CHECK static Status update_within(ViewService *service, const KnownView *view,
                                       Transaction *transaction, Snapshot *owner) {
    CLEANUP(query_cleanup) Query *query = views_create_query(service->engine, &view->rule);
    Refresh refresh = {query, &service->registry.baselines, view->id, .owner = owner};
    Status status = refresh_prepare(&refresh, transaction);
    if (status != OK && !refresh.has_begun) {
        return OK; /* It has been dropped, or its query is broken; so it is stale, and unused. */
    }
    status = status == OK ? views_write(service->engine, &refresh) : status;
    return status == OK ? OK
                        : fail(status, "%s, in materialized view '%s'", status_message(),
                               view_short_name(view->name.name));
}

static bool is_leaving(ViewService *service, uint64_t view_id) {
    LOCK_GUARD(&service->lock);
    const LeavingView *view = service->leaving;
    while (view != NULL && view->id != view_id) {
        view = view->next;
    }
    return view != NULL;
}

MUST_CHECK static Status join_commit(void *context, Transaction *transaction, Snapshot *next) {
    ViewService *service = context;
    CLEANUP(known_views_cleanup) KnownViews *views = registry_retain(&service->registry);
    for (size_t index = 0; views != NULL && index < views->count; index++) {
        const KnownView *view = views->items[index];
        if (view->rule.owner_id == snapshot_table_id(next) && view->fault == NULL &&
            !is_leaving(service, view->id)) {
            TRY(update_within(service, view, transaction, next));
        }
    }
    return OK;
}

/* Whether a synchronous view is where its table is, as it nearly always is. */
static bool is_in_step(Store *store, const KnownView *view, Snapshot *owner) {
    CLEANUP(snapshot_cleanup) Snapshot *stored = NULL;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    ViewRecord record;
    if (store_retain_by_id(store, view->id, &stored) != OK ||
        view_record_of(stored, arena, &record) != OK || record.cursors == NULL) {
        return false;
    }
    TableSlice whole = slice_of_table(owner);
    MarkList marks = slice_marks(&whole, arena);
    bool is_same =
        record.signature == view->bound.signature && record.cursors[0].count == marks.count;
    for (size_t index = 0; is_same && index < marks.count; index++) {
        const PartitionMark *then = &record.cursors[0].items[index];
        is_same = then->id == marks.items[index].id && then->version >= marks.items[index].version;
    }
    return is_same;
}

/* A synchronous view is mended by the node that has left it behind. The others are the leader's, so
 * that one node has the rows that they were last computed from. */
static bool is_to_refresh(ViewService *service, const KnownView *view, Snapshot *own_commit) {
    if (view->rule.owner_id == 0) {
        return engine_is_leader(service->engine);
    }
    return own_commit != NULL && !is_in_step(service->engine->store, view, own_commit);
}

static void trigger_readers(ViewService *service, const KnownViews *views, uint64_t table_id,
                            Snapshot *own_commit) {
    for (size_t index = 0; index < views->count; index++) {
        const KnownView *view = views->items[index];
        const ViewInput *input = known_view_input(view, table_id);
        if (input != NULL && follows_commits(view) && !is_leaving(service, view->id) &&
            !view_options_exclude(&view->options, input->table.name) &&
            is_to_refresh(service, view, own_commit)) {
            trigger(service, view);
        }
    }
}

static bool changes_answers(const Snapshot *base, const Snapshot *next) {
    return !snapshot_has_same_rows(base, next) ||
           !bytes_equal(base->table->stored_schema, next->table->stored_schema);
}

static void hear_commit(void *context, const Snapshot *base, Snapshot *next) {
    ViewService *service = context;
    CLEANUP(known_views_cleanup) KnownViews *views = registry_retain(&service->registry);
    if (views == NULL || base == NULL) {
        return;
    }
    registry_hear(&service->registry, base, next);
    if (changes_answers(base, next)) {
        trigger_readers(service, views, snapshot_table_id(next), next);
    }
}

static void overhear_commit(void *context, uint64_t table_id, const Snapshot *base,
                            Snapshot *next) {
    ViewService *service = context;
    CLEANUP(known_views_cleanup) KnownViews *views = registry_retain(&service->registry);
    if (views == NULL) {
        return;
    }
    registry_hear(&service->registry, base, next);
    const KnownView *view = known_views_find(views, table_id);
    if (view != NULL && base != NULL && engine_is_leader(service->engine) &&
        !bytes_equal(view_record_rule(base->table->view_record),
                     view_record_rule(next->table->view_record))) {
        views_catch_up(service, view);
    }
    if (base == NULL || changes_answers(base, next)) {
        trigger_readers(service, views, table_id, NULL);
    }
}

/* Returns when the view's schedule was last looked at, as far as its tasks tell. */
static int64_t resume(ViewService *service, const KnownView *view) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    ViewTaskList tasks = {0};
    int64_t latest_us = view->definition->schema.created_us;
    if (tasks_load(service->engine->store, view->id, arena, &tasks) != OK) {
        LOG_WARNING(LOG_ENGINE, "%s", status_message());
    }
    LIST_EACH (task, &tasks) {
        latest_us = GREATER(latest_us, task->created_us);
        if (task->state == TASK_PENDING && task->id < service->opening_stamp) {
            queue_task(service, view, *task);
        }
    }
    if (view->id < service->opening_stamp) {
        views_catch_up(service, view);
    }
    return latest_us;
}

/* The runs of the schedule up to then. */
static int64_t count_runs(const ViewRule *rule, int64_t until_us) {
    return until_us < rule->starts_us ? 0 : ((until_us - rule->starts_us) / rule->interval_us) + 1;
}

void views_tick(ViewService *service, int64_t now_us) {
    CLEANUP(known_views_cleanup) KnownViews *views = registry_retain(&service->registry);
    bool resumes = atomic_exchange(&service->must_resume, false);
    for (size_t index = 0; views != NULL && index < views->count; index++) {
        const KnownView *view = views->items[index];
        int64_t since_us = resumes ? resume(service, view) : service->ticked_us;
        if (view->rule.trigger == TRIGGER_SCHEDULE && !view->rule.is_paused &&
            count_runs(&view->rule, now_us) > count_runs(&view->rule, since_us)) {
            trigger(service, view);
        }
    }
    service->ticked_us = now_us;
}

/* A task that a live node has is run twice, which changes nothing the second time. */
void views_take_over(ViewService *service) {
    service->opening_stamp = store_new_stamp(service->engine->store);
    service->must_resume = true;
}

void views_forget_baselines(ViewService *service) {
    baselines_forget_all(&service->registry.baselines);
}

/* A commit that has begun to patch a view holds the turn of the view's table. */
MUST_CHECK static Status wait_for_commits(Store *store, uint64_t owner_id) {
    Snapshot *newest = NULL;
    Transaction *transaction = transaction_open(store);
    Status status = transaction_lock_id(transaction, NULL, owner_id, &newest);
    transaction_close(transaction);
    return status;
}

Status views_remove(ViewService *service, Query *query, TableName name, const Snapshot *view,
                    DropOptions options) {
    Store *store = service->engine->store;
    ViewRecord record;
    TRY(view_record_of(view, query->arena, &record));
    mutex_lock(&service->lock);
    LeavingView leaving = {snapshot_table_id(view), service->leaving};
    service->leaving = &leaving;
    mutex_unlock(&service->lock);

    refresh_queue_cancel(service->queue, leaving.id, 0);
    uint64_t owner_id = record.rule.owner_id;
    Status status = owner_id != 0 ? wait_for_commits(store, owner_id) : OK;
    status = status == OK ? store_drop_table(store, name, options) : status;

    LOCK_GUARD(&service->lock);
    LeavingView **link = &service->leaving;
    while (*link != &leaving) {
        link = &(*link)->next;
    }
    *link = leaving.next;
    return status;
}

void views_drop_orphans(ViewService *service) {
    Store *store = service->engine->store;
    CLEANUP(known_views_cleanup) KnownViews *views = registry_retain(&service->registry);
    for (size_t index = 0; views != NULL && index < views->count; index++) {
        const KnownView *view = views->items[index];
        if (view->rule.owner_id != 0 && !store_has_table(store, view->rule.owner_id) &&
            store_drop_table(store, view->name, (DropOptions){.if_exists = true}) != OK) {
            LOG_WARNING(LOG_ENGINE, "A view outlives its table for now: %s", status_message());
        }
    }
}

ViewService *views_open(Engine *engine, bool is_attended) {
    ViewService *service = HEAP_NEW(ViewService);
    service->engine = engine;
    service->is_attended = is_attended;
    service->registry.budget = &engine->process;
    service->registry.baselines.store = engine->store;
    service->queue = refresh_queue_open(engine);
    views_take_over(service);
    store_set_follower(engine->store,
                       (CommitFollower){join_commit, hear_commit, overhear_commit, service});
    return service;
}

void views_stop(ViewService *service) {
    if (service != NULL) {
        refresh_queue_stop(service->queue, service->is_attended);
    }
}

void views_close(ViewService *service) {
    if (service != NULL) {
        refresh_queue_close(service->queue);
        registry_free(&service->registry);
        free(service);
    }
}
