/* Reading splits, one after another, as one statement of the user who asked for them. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/current_query.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/engine.h"
#include "engine/monitor/activity.h"
#include "engine/scan/permit.h"
#include "engine/scan/scan.h"
#include "engine/scan/split.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "sql/privilege.h"
#include "table/store.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Reading {
    SplitPlanner planner;
    const Responder *responder;
    bool has_begun;
} Reading;

MUST_CHECK static Status check_splits(const ScanOrder *order, const Permit *permit, Arena *arena) {
    size_t split_count = permit->cuts.count + 1;
    bool *is_asked = ARENA_ARRAY(arena, bool, split_count);
    LIST_EACH (split, &order->splits) {
        if (*split == 0 || *split > split_count) {
            return fail(ER_WRONG_ARGUMENTS, "The plan has no tablet %" PRId64, (int64_t)*split);
        }
        if (is_asked[*split - 1]) {
            return fail(ER_WRONG_ARGUMENTS, "Tablet %" PRIu64 " is named twice", *split);
        }
        is_asked[*split - 1] = true;
    }
    return order->splits.count > 0 ? OK : fail(ER_WRONG_ARGUMENTS, "No tablet is named");
}

MUST_CHECK static Status become_planner(Session *session, const Permit *permit) {
    CLEANUP(accounts_release) Accounts *accounts = account_book_read(&session->engine->accounts);
    const Principal *user = accounts_find(accounts, permit->user, permit->user_host);
    bool is_dropped = user == NULL || user->serial != permit->user_serial;
    if (is_dropped || user->is_locked) {
        return fail(ER_ACCESS_DENIED, "Access denied: the plan is of '%s'@'%s', who has been %s",
                    permit->user, permit->user_host, is_dropped ? "dropped" : "locked");
    }
    session_set_identity(session, (Identity){.accounts = accounts, .user = user});
    accounts = NULL;
    return OK;
}

MUST_CHECK static Status deliver_rows(void *context, const Batch *batch) {
    Reading *reading = context;
    reading->planner.statement.session->outcome.returned_rows += batch->row_count;
    return reading->responder->rows(reading->responder->context, batch);
}

MUST_CHECK static Status read_split(void *context) {
    Reading *reading = context;
    const Responder *responder = reading->responder;
    Plan *plan = NULL;
    TRY(split_plan(&reading->planner, &plan));
    if (!reading->has_begun) {
        reading->has_begun = true;
        TRY(responder->columns(responder->context, plan->results.items, plan->results.count));
    }
    return statement_execute(&reading->planner.statement, plan,
                             &(ExecuteOptions){.deliver = deliver_rows, .context = reading});
}

MUST_CHECK static Status read_splits(Session *session, const Permit *permit, const ScanOrder *order,
                                     const Responder *responder) {
    CURRENT_QUERY(session->query);
    Reading reading = {.responder = responder};
    TRY(split_planner_open(&reading.planner, session, permit));
    TRY(access_require(session, PRIVILEGE_SELECT, permit->table.database, permit->table.name));
    LIST_EACH (split, &order->splits) {
        reading.planner.split = *split - 1;
        TRY(query_run_scoped(session->query, read_split, &reading));
    }
    return responder->complete(responder->context, &(Completion){0});
}

Status scan_run(Session *session, const ScanOrder *order, const Responder *responder) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(engine_budget(session->engine));
    Permit permit = {.settings = session->settings};
    Status status = permit_redeem(session->engine->store, order->token, arena, &permit);
    status = status == OK ? become_planner(session, &permit) : status;
    TRY(status == ER_ACCESS_DENIED ? activity_note_refused_login(session, "", status) : status);
    TRY(check_splits(order, &permit, arena));
    session->settings = permit.settings;
    if (order->timeout_seconds > 0) {
        session->settings.query_timeout_seconds = order->timeout_seconds;
    }
    Query *query = NULL;
    TRY(session_begin_query(session, bytes_of(""), &query));
    status = session_note_statement(session, read_splits(session, &permit, order, responder));
    session_end_query(session);
    return status;
}
