/* Keeps materialized views going: it updates synchronous ones within each commit, and queues the
 * refreshes that commits and schedules call for. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "engine/views/queue.h"
#include "table/store.h"
#include "view/record.h"
#include "view/refresh/refresh.h"
#include "view/registry.h"
#include "view/survey.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A view that is being dropped, and that commits therefore pass by. */
typedef struct LeavingView {
    uint64_t id;
    struct LeavingView *next;
} LeavingView;

typedef struct ViewService {
    Engine *engine;
    ViewRegistry registry;
    RefreshQueue *queue;
    bool is_attended; /* No server outlives the user, so statements wait for their tasks. */
    /* Tasks with lower ids are of an earlier process, or perhaps of a node that has gone. */
    atomic_uint_fast64_t opening_stamp;
    atomic_bool must_resume; /* Work may have been left undone. */
    int64_t ticked_us;       /* Only views_tick() uses it. */
    Mutex lock;              /* Guards `leaving`. Takes no other lock. */
    LeavingView *leaving;
} ViewService;

/* Follows the engine's store from now on. */
ViewService *views_open(Engine *engine, bool is_attended);
/* Ends the refreshes. Commits may still come, and are then not followed by any. Accepts NULL. */
void views_stop(ViewService *service);
void views_close(ViewService *service);
/* Periodic work. The first call takes up what an earlier process has left undone. */
void views_tick(ViewService *service, int64_t now_us);
/* Has the next tick do that again, for what other nodes have left. */
void views_take_over(ViewService *service);
/* For a node whose pins have lapsed. */
void views_forget_baselines(ViewService *service);
/* Ends the view's refreshes, and drops it. No write to its table fails for that. */
MUST_CHECK Status views_remove(ViewService *service, Query *query, TableName name,
                               const Snapshot *view, DropOptions options);
/* Drops the synchronous views of tables that are gone for good. */
void views_drop_orphans(ViewService *service);

/* For a refresh of a view with that rule. */
Query *views_create_query(Engine *engine, const ViewRule *rule);
/* Runs the plan of a refresh, if it has one, and finishes its writer. */
MUST_CHECK Status views_write(Engine *engine, const Refresh *refresh);
/* Binds the view, and surveys it against its tables as they are now. */
MUST_CHECK Status views_survey(Store *store, Query *query, Snapshot *view, Survey **out);
/* Queues a refresh of a view that is refreshed on commit, if it has missed any. */
void views_catch_up(ViewService *service, const KnownView *view);
