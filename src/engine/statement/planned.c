/* The statements that are plans: queries, INSERT and EXPLAIN. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "exec/execute.h"
#include "plan/plan.h"
#include "plan/planner.h"
#include "plan/write/planner.h"
#include "sql/ast_statement.h"
#include "table/store.h"
#include "table/writer.h"
#include "vector/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

MUST_CHECK static Status execute_admitted(Statement *statement, Plan *plan,
                                          const ExecuteOptions *options, size_t wanted_bytes) {
    CLEANUP(admission_leave) Ticket ticket = {0};
    TRY(admission_enter(&statement->session->engine->admission, plan->query, wanted_bytes,
                        &ticket));
    return execute_plan(plan, options);
}

/* A plan can spill, so however large it is it asks for only part of the memory. */
MUST_CHECK static Status execute(Statement *statement, Plan *plan, const ExecuteOptions *options) {
    size_t most_bytes = LESSER(statement->session->engine->admission.capacity_bytes / 2,
                               budget_limit(plan->query->budget));
    size_t estimate_bytes = execute_estimate_bytes(plan);
    return execute_admitted(statement, plan, options, LESSER(estimate_bytes, most_bytes));
}

/* Columns are sent with the first rows, so that an early failure is the whole answer. */
typedef struct Answer {
    const Responder *responder;
    const Plan *plan;
    bool has_begun;
} Answer;

MUST_CHECK static Status begin_answer(Answer *answer) {
    if (answer->has_begun) {
        return OK;
    }
    answer->has_begun = true;
    return answer->responder->columns(answer->responder->context, answer->plan->results.items,
                                      answer->plan->results.count);
}

MUST_CHECK static Status deliver_rows(void *context, const Batch *batch) {
    Answer *answer = context;
    TRY(begin_answer(answer));
    return answer->responder->rows(answer->responder->context, batch);
}

/* Whether the query ran out of memory while it had less than it might have had alone. */
static bool was_crowded_out(const Statement *statement, Status status) {
    const Budget *budget = statement->query->budget;
    return status == ER_OUT_OF_RESOURCES &&
           atomic_load(&budget->peak_bytes) < budget_limit(budget) / 4 * 3;
}

Status statement_answer(Statement *statement, Plan *plan) {
    Answer answer = {.responder = statement->responder, .plan = plan};
    ExecuteOptions options = {.deliver = deliver_rows, .context = &answer};
    Status status = execute(statement, plan, &options);
    if (!answer.has_begun && was_crowded_out(statement, status)) {
        LOG_VERBOSE(LOG_ENGINE, VERBOSE_STEPS, "running again alone: %s", status_message());
        status = execute_admitted(statement, plan, &options, SIZE_MAX);
    }
    TRY(status);
    return begin_answer(&answer);
}

Status run_query(Statement *statement) {
    Plan *plan = NULL;
    TRY(plan_query(statement->query, &statement->resolver, statement->ast->query, &plan));
    return statement_answer(statement, plan);
}

MUST_CHECK static Status make_insert_plan(Statement *statement, const AstInsert *insert,
                                          Plan **out) {
    const Settings *settings = statement->query->settings;
    PinnedTable table;
    TRY(statement_pin(statement, insert->table, &table));
    WriteTarget target = {.schema = snapshot_schema(table.snapshot),
                          .policy = {.cuts_long_strings = settings->enable_insert_value_auto_cast &&
                                                          !settings->enable_strict_cast,
                                     .drops_bad_rows = !settings->enable_insert_strict}};
    TRY(table_writer_open(statement->store, statement->query, table.snapshot, insert->label,
                          &target.writer));
    return plan_insert(statement->query, &statement->resolver, insert, &target, out);
}

MUST_CHECK static Status commit_insert(Statement *statement, const WritePlan *write) {
    TRY(query_check_cancelled(statement->query));
    TRY(table_writer_commit(write->writer));
    statement->session->has_written = statement->session->is_in_transaction;
    return OK;
}

Status run_insert(Statement *statement) {
    const AstInsert *insert = &statement->ast->write.insert;
    Plan *plan = NULL;
    TRY(make_insert_plan(statement, insert, &plan));
    TRY(execute(statement, plan, &(ExecuteOptions){0}));
    const WritePlan *write = &plan->root->write;
    TRY(commit_insert(statement, write));
    Arena *arena = statement->query->arena;
    uint64_t id = table_writer_transaction_id(write->writer);
    const char *label =
        insert->label != NULL ? insert->label : arena_printf(arena, "insert_%" PRIu64, id);
    statement->completion.affected_rows = write->written_rows;
    statement->completion.info =
        arena_printf(arena, "{'label':'%s', 'status':'VISIBLE', 'txnId':'%" PRIu64 "'}", label, id);
    return OK;
}

MUST_CHECK static Status analyze(Statement *statement, Plan *plan, int64_t started_ns, Text *out) {
    int64_t planned_ns = clock_now_ns();
    TRY(execute(statement, plan, &(ExecuteOptions){.profile = true}));
    if (plan->root->kind == PLAN_WRITE) {
        TRY(commit_insert(statement, &plan->root->write));
    }
    double run_ms = (double)(clock_now_ns() - planned_ns) / NS_PER_MS;
    plan_explain(plan, true, out);
    text_printf(out, "Planning: %.3f ms, execution: %.3f ms, peak memory: %zu bytes\n",
                (double)(planned_ns - started_ns) / NS_PER_MS, run_ms,
                atomic_load(&statement->query->budget->peak_bytes));
    return OK;
}

Status run_explain(Statement *statement) {
    const AstExplain *explain = &statement->ast->explain;
    const AstStatement *subject = explain->statement;
    int64_t started_ns = clock_now_ns();
    Plan *plan = NULL;
    TRY(subject->kind == STATEMENT_WRITE
            ? make_insert_plan(statement, &subject->write.insert, &plan)
            : plan_query(statement->query, &statement->resolver, subject->query, &plan));
    Text text = {.arena = statement->query->arena};
    if (explain->is_analyze) {
        TRY(analyze(statement, plan, started_ns, &text));
    } else {
        plan_explain(plan, false, &text);
    }
    Listing listing = listing_create(statement, "Explain String");
    for (const char *line = text_string(&text); *line != '\0';) {
        size_t length = strcspn(line, "\n");
        listing_add(&listing, arena_text(text.arena, bytes_at(line, length)));
        line += length + (line[length] == '\n');
    }
    return listing_answer(&listing, NULL);
}
