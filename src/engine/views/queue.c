#include "engine/views/queue.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/current_query.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/tally.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "engine/views/service.h"
#include "engine/views/tasks.h"
#include "sql/ast_materialized.h"
#include "table/store.h"
#include "table/write/transaction.h"
#include "view/record.h"
#include "view/refresh/refresh.h"
#include "view/registry.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    WORKER_COUNT = 2, /* So that one long refresh does not keep all others waiting. */
    WAITING_TASKS_MAX = KEPT_TASKS_MAX / 2,
    CANCEL_CHECK_MS = 20,
};

typedef struct Queued {
    ViewTask task;
    Arena *arena; /* Holds this. */
    Query *query;
    bool is_kept;     /* In the catalog. Those of synchronous views are not. */
    Failure *outcome; /* Of whoever waits for it, or NULL. */
} Queued;

struct RefreshQueue {
    Engine *engine;
    Mutex lock; /* Guards the rest, and each task. Takes no other lock. */
    Condition changed;
    SortedList tasks; /* By id. */
    Thread *workers[WORKER_COUNT];
    bool is_stopping;
};

static void note_plan(RefreshQueue *queue, Queued *queued, const Refresh *refresh) {
    LOCK_GUARD(&queue->lock);
    ViewTask *task = &queued->task;
    task->is_planned = true;
    task->mode = refresh->mode;
    task->partitions = refresh->partitions;
    task->rebuilt_count = refresh->rebuilt_count;
    task->fallback_reason = refresh->fallback_reason;
    *task = task_copy(task, queued->arena);
}

typedef struct Attempt {
    RefreshQueue *queue;
    Queued *queued;
} Attempt;

MUST_CHECK static Status refresh_view(void *context) {
    const Attempt *attempt = context;
    Engine *engine = attempt->queue->engine;
    Queued *queued = attempt->queued;
    Query *query = queued->query;
    CURRENT_QUERY(query);
    query->started_wall_us = clock_wall_us();
    TRY(query_check_cancelled(query));
    /* Each refresh of such a view would make it stale, and so call for another. */
    const KnownViews *views = registry_pin(&engine->views->registry, query->arena);
    if (known_views_loop(views, queued->task.view_id, query->arena)) {
        return fail(ER_WRONG_OBJECT, "The view reads itself, directly or through other views");
    }
    Transaction *transaction = transaction_open_for(engine->store, query);
    Refresh refresh = {query, &engine->views->registry.baselines, queued->task.view_id,
                       .request = queued->task.request};
    TRY(refresh_prepare(&refresh, transaction));
    note_plan(attempt->queue, queued, &refresh);
    TRY(views_write(engine, &refresh));
    return transaction_commit(transaction, query);
}

/* One that a shutdown has cut short stays as the catalog has it. */
static void record_outcome(const RefreshQueue *queue, const Queued *queued, ViewTask task,
                           const Failure *failure) {
    Status status = failure->status;
    task.finished_us = clock_wall_us();
    task.state = status == ER_QUERY_INTERRUPTED ? TASK_CANCELED : TASK_FAILED;
    task.state = status == OK ? TASK_SUCCESS : task.state;
    task.error = status != OK ? failure->message : NULL;
    if (status == ER_SERVER_SHUTDOWN) {
        return;
    }
    tally_add(TALLY_VIEW_REFRESHES, task.state == TASK_SUCCESS);
    tally_add(TALLY_VIEW_REFRESH_FAILURES, task.state == TASK_FAILED);
    if (task.state == TASK_FAILED) {
        LOG_WARNING(LOG_ENGINE, "The refresh of view %" PRIu64 " failed: %s", task.view_id,
                    task.error);
    }
    Store *store = queue->engine->store;
    TableName name;
    if (queued->is_kept &&
        store_table_name(store, task.view_id, queued->query->arena, &name) == OK &&
        task_save(store, &task) != OK) {
        LOG_WARNING(LOG_ENGINE, "A refresh is missing from its view's tasks: %s", status_message());
    }
}

/* Is called, and returns, with the lock held. */
static void run_task(RefreshQueue *queue, Queued *queued) {
    queued->task.state = TASK_RUNNING;
    queued->task.started_us = clock_wall_us();
    mutex_unlock(&queue->lock);
    Failure failure = {0};
    failure_keep(&failure,
                 query_run_scoped(queued->query, refresh_view, &(Attempt){queue, queued}));
    record_outcome(queue, queued, queued->task, &failure);
    mutex_lock(&queue->lock);
    if (queued->outcome != NULL) {
        *queued->outcome = failure;
    }
    sorted_list_remove(&queue->tasks, &queued->task.id, order_by_leading_number);
    query_destroy(queued->query);
    arena_destroy(queued->arena);
    condition_broadcast(&queue->changed);
}

/* Or NULL. */
static Queued *next_ready(const RefreshQueue *queue) {
    Queued *const *tasks = (Queued *const *)queue->tasks.items;
    uint64_t busy_views[WORKER_COUNT] = {0};
    for (size_t index = 0, busy_count = 0; index < queue->tasks.count; index++) {
        if (tasks[index]->task.state == TASK_RUNNING && tasks[index]->query->cancelled == OK) {
            busy_views[busy_count++] = tasks[index]->task.view_id;
        }
    }
    for (size_t index = 0; index < queue->tasks.count; index++) {
        bool is_ready = tasks[index]->task.state == TASK_PENDING;
        for (size_t worker = 0; worker < WORKER_COUNT; worker++) {
            is_ready &= busy_views[worker] != tasks[index]->task.view_id;
        }
        if (is_ready) {
            return tasks[index];
        }
    }
    return NULL;
}

static void work(void *context) {
    RefreshQueue *queue = context;
    LOCK_GUARD(&queue->lock);
    while (!queue->is_stopping || queue->tasks.count > 0) {
        Queued *queued = next_ready(queue);
        if (queued != NULL) {
            run_task(queue, queued);
        } else {
            condition_wait(&queue->changed, &queue->lock);
        }
    }
}

RefreshQueue *refresh_queue_open(Engine *engine) {
    RefreshQueue *queue = HEAP_NEW(RefreshQueue);
    queue->engine = engine;
    return queue;
}

void refresh_queue_stop(RefreshQueue *queue, bool finishes) {
    mutex_lock(&queue->lock);
    while (finishes && queue->tasks.count > 0) {
        condition_wait(&queue->changed, &queue->lock);
    }
    queue->is_stopping = true;
    for (size_t index = 0; index < queue->tasks.count; index++) {
        query_cancel(((Queued *)queue->tasks.items[index])->query, ER_SERVER_SHUTDOWN);
    }
    condition_broadcast(&queue->changed);
    mutex_unlock(&queue->lock);
    for (size_t worker = 0; worker < WORKER_COUNT; worker++) {
        thread_join(queue->workers[worker]);
    }
}

void refresh_queue_close(RefreshQueue *queue) {
    sorted_list_free(&queue->tasks);
    free(queue);
}

static size_t count_waiting(RefreshQueue *queue, uint64_t view_id, bool are_manual) {
    size_t count = 0;
    for (size_t index = 0; index < queue->tasks.count; index++) {
        const ViewTask *task = queue->tasks.items[index];
        count += task->view_id == view_id && task->state == TASK_PENDING &&
                 (task->trigger == TRIGGER_MANUAL) == are_manual;
    }
    return count;
}

MUST_CHECK static Status check_room(RefreshQueue *queue, uint64_t view_id) {
    LOCK_GUARD(&queue->lock);
    return count_waiting(queue, view_id, true) < WAITING_TASKS_MAX
               ? OK
               : fail(ER_OUT_OF_RESOURCES, "The view already has %d refreshes waiting",
                      WAITING_TASKS_MAX);
}

/* Takes over `*query`, unless it has no use for the task. */
MUST_CHECK static Status insert(RefreshQueue *queue, Queued model, Query **query) {
    LOCK_GUARD(&queue->lock);
    if (queue->is_stopping) {
        return fail(ER_SERVER_SHUTDOWN, "The server is shutting down");
    }
    if (sorted_list_find(&queue->tasks, &model.task.id, order_by_leading_number) != NULL ||
        (model.task.trigger != TRIGGER_MANUAL &&
         count_waiting(queue, model.task.view_id, false) > 0)) {
        return OK;
    }
    for (Thread **worker = queue->workers; worker < queue->workers + WORKER_COUNT; worker++) {
        TRY(*worker == NULL ? thread_start("dory-refresh", work, queue, worker) : OK);
    }
    model.arena = arena_create(NULL);
    model.task = task_copy(&model.task, model.arena);
    model.query = *query;
    *query = NULL;
    sorted_list_insert(&queue->tasks, &model.task.id, order_by_leading_number,
                       arena_copy(model.arena, &model, sizeof model));
    condition_broadcast(&queue->changed);
    return OK;
}

MUST_CHECK static Status add(RefreshQueue *queue, const ViewRule *rule, ViewTask *task,
                             Failure *outcome) {
    Store *store = queue->engine->store;
    bool is_kept = rule->owner_id == 0;
    if (task->id == 0) {
        task->id = store_new_stamp(store);
        task->created_us = clock_wall_us();
        TRY(task->trigger == TRIGGER_MANUAL ? check_room(queue, task->view_id) : OK);
        TRY(task->trigger == TRIGGER_MANUAL && is_kept ? task_save(store, task) : OK);
    }
    Query *query = views_create_query(queue->engine, rule);
    Status status = insert(queue, (Queued){*task, .is_kept = is_kept, .outcome = outcome}, &query);
    query_destroy(query);
    return status;
}

Status refresh_queue_add(RefreshQueue *queue, const ViewRule *rule, ViewTask *task) {
    return add(queue, rule, task, NULL);
}

Status refresh_queue_run(RefreshQueue *queue, const Query *query, const ViewRule *rule,
                         ViewTask *task) {
    Failure outcome = {0};
    TRY(add(queue, rule, task, &outcome));
    LOCK_GUARD(&queue->lock);
    for (Queued *queued;
         (queued = sorted_list_find(&queue->tasks, &task->id, order_by_leading_number)) != NULL;) {
        if (query->cancelled != OK) {
            query_cancel(queued->query, query->cancelled);
        }
        condition_wait_for(&queue->changed, &queue->lock, CANCEL_CHECK_MS);
    }
    return outcome.status == OK ? OK : failure_raise(&outcome);
}

/* A task that has not begun is ended here, as the workers may be busy for long. */
bool refresh_queue_cancel(RefreshQueue *queue, uint64_t view_id, uint64_t task_id) {
    LOCK_GUARD(&queue->lock);
    bool has_found = false;
    for (size_t index = queue->tasks.count; index-- > 0;) {
        Queued *queued = queue->tasks.items[index];
        uint64_t id = queued->task.id;
        if (queued->task.view_id != view_id || (task_id != 0 && id != task_id)) {
            continue;
        }
        has_found = true;
        query_cancel(queued->query, ER_QUERY_INTERRUPTED);
        if (queued->task.state == TASK_PENDING) {
            run_task(queue, queued);
        }
        while (sorted_list_find(&queue->tasks, &id, order_by_leading_number) != NULL) {
            condition_wait(&queue->changed, &queue->lock);
        }
        index = sorted_list_rank(&queue->tasks, &id, order_by_leading_number);
    }
    return has_found;
}

static ViewTaskList list_unfinished(RefreshQueue *queue, uint64_t view_id, Arena *arena) {
    ViewTaskList tasks = {0};
    LOCK_GUARD(&queue->lock);
    for (size_t index = 0; index < queue->tasks.count; index++) {
        const ViewTask *task = queue->tasks.items[index];
        if (task->view_id == view_id) {
            LIST_PUSH(arena, &tasks, task_copy(task, arena));
        }
    }
    return tasks;
}

/* A task is saved before it leaves the queue, so reading them in the other order misses none. */
Status refresh_queue_list(RefreshQueue *queue, uint64_t view_id, Arena *arena, ViewTaskList *out) {
    ViewTaskList unfinished = list_unfinished(queue, view_id, arena);
    TRY(tasks_load(queue->engine->store, view_id, arena, out));
    LIST_EACH (task, &unfinished) {
        ViewTask *saved = NULL;
        LIST_EACH (other, out) {
            saved = other->id == task->id ? other : saved;
        }
        if (saved == NULL) {
            LIST_PUSH(arena, out, *task);
        } else if (saved->state == TASK_PENDING) {
            *saved = *task;
        }
    }
    if (out->count > 1) {
        qsort(out->items, out->count, sizeof *out->items, order_by_leading_number);
    }
    size_t surplus = out->count - LESSER(out->count, KEPT_TASKS_MAX);
    *out = (ViewTaskList){.items = out->items + surplus, .count = out->count - surplus};
    return OK;
}
