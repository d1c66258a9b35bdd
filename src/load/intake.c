#include "load/intake.h"

#include "base/clock.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "connector/connector.h"
#include "connector/text/options.h"
#include "connector/text/quality.h"
#include "exec/execute.h"
#include "load/columns/source.h"
#include "load/options.h"
#include "load/pipe.h"
#include "load/source.h"
#include "load/statement.h"
#include "load/table_model.h"
#include "load/transform.h"
#include "plan/plan.h"
#include "plan/write/nodes.h"
#include "plan/write/planner.h"
#include "sql/ast.h"
#include "table/snapshot/slice.h"
#include "table/store.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void intake_apply_settings(const Intake *intake) {
    const LoadOptions *options = &intake->options;
    Settings settings = *intake->query->settings;
    if (options->time_zone != NULL) {
        snprintf(settings.time_zone, sizeof settings.time_zone, "%s", options->time_zone);
    }
    if (options->timeout_seconds > 0) {
        settings.query_timeout_seconds = options->timeout_seconds;
    }
    if (options->statement != NULL) {
        settings.enable_strict_cast = options->text.is_strict;
    }
    if (options->text.json.notes_given) {
        settings.thread_count = 1;
    }
    query_configure(intake->query, &settings);
}

static bool count_bad_row(void *context, uint64_t line) {
    LoadQuality *quality = context;
    quality->filtered_rows++;
    return load_quality_wants(quality, line != 0 ? line : UINT64_MAX);
}

static void describe_bad_row(void *quality, uint64_t line, const char *complaint) {
    if (line != 0) {
        load_quality_describe(quality, line, ": %s", complaint);
    } else {
        load_quality_complain(quality, complaint);
    }
}

Status intake_open(Intake *intake, Transaction *transaction, Snapshot *table,
                   const char *table_name) {
    Query *query = intake->query;
    const LoadOptions *options = &intake->options;
    intake_apply_settings(intake);
    WriteTarget target = {
        .transaction = transaction,
        .name = table_name,
        .options = {.creates_partitions = true,
                    .is_flexible = options->text.json.notes_given,
                    .refuses_new_keys = options->refuses_new_keys},
        .policy = {.cuts_long_strings = !options->text.is_strict,
                   .witness = {count_bad_row, describe_bad_row, &intake->source.quality}},
        .is_partial = options->is_partial,
    };
    TRY(slice_by_names(table, options->partitions.names.items, options->partitions.names.count,
                       options->partitions.is_temporary, query->arena, &target.options.target));
    if (options->statement != NULL) {
        TRY(load_options_check(options, snapshot_schema(table)));
        return load_statement_plan(query, options->statement, intake->body, &target, &intake->plan);
    }
    const Relation *body = NULL;
    if (intake->body.read != NULL) {
        TRY(column_body_open(query, intake->body, snapshot_schema(table), &intake->options, &body));
    }
    TRY(load_options_fit(&intake->options, query, snapshot_schema(table)));
    TRY(load_source_open(&intake->source, query, snapshot_schema(table), options));
    TRY(body != NULL ? column_body_attach(&intake->source, query, body) : OK);
    return transform_plan(&options->transform, query, &intake->source.relation, &target,
                          &intake->plan);
}

MUST_CHECK static Status write_rows(Intake *intake) {
    TRY(execute_plan(intake->plan, &(ExecuteOptions){0}));
    const WriteTotals *totals = intake->plan->root->write.totals;
    LoadQuality *quality = &intake->source.quality;
    if (intake->options.statement != NULL) {
        quality->total_rows = quality->filtered_rows + totals->valid_rows;
        return OK;
    }
    TRY(load_source_drain(&intake->source, intake->query));
    quality->unselected_rows = quality->total_rows - quality->filtered_rows - totals->valid_rows;
    ASSERT(quality->unselected_rows == 0 || transform_filters(&intake->options.transform));
    return OK;
}

static void run_plan(void *context) {
    Intake *intake = context;
    int64_t started_ns = clock_now_ns();
    failure_keep(&intake->run_failure, write_rows(intake));
    intake->run_ns = clock_now_ns() - started_ns;
    load_pipe_close(&intake->source.pipe);
}

static void join_runner(Intake *intake) {
    load_pipe_close(&intake->source.pipe);
    thread_join(intake->runner);
    intake->runner = NULL;
}

/* The plan's verdict, once it has ended. */
MUST_CHECK static Status run_outcome(Intake *intake) {
    double max_filter_ratio = intake->options.max_filter_ratio;
    /* If a bad row stopped it, an earlier one may have been found since. */
    if (intake->run_failure.status == OK ||
        (intake->run_failure.status == ER_WRONG_VALUE && max_filter_ratio == 0)) {
        TRY(load_quality_check(&intake->source.quality, max_filter_ratio));
    }
    return failure_raise(&intake->run_failure);
}

Status intake_put(Intake *intake, Chunk *chunk) {
    bool is_last = chunk->is_last;
    if (!load_pipe_put(&intake->source.pipe, chunk)) {
        join_runner(intake);
        ASSERT(intake->run_failure.status != OK);
        return run_outcome(intake);
    }
    if (intake->runner == NULL && !is_last) {
        return thread_start("dory-load", run_plan, intake, &intake->runner);
    }
    return OK;
}

Status intake_finish(Intake *intake) {
    if (intake->runner == NULL) {
        load_pipe_close(&intake->source.pipe);
        run_plan(intake);
    }
    join_runner(intake);
    TRY(run_outcome(intake));
    table_writer_finish(intake->plan->root->write.writer);
    return OK;
}

void intake_close(Intake *intake) {
    if (intake->runner != NULL) {
        query_cancel(intake->query, ER_QUERY_INTERRUPTED);
        join_runner(intake);
    }
    load_pipe_free(&intake->source.pipe);
}
