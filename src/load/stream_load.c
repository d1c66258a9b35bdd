/* The caller's thread expands the body and cuts it into chunks, for an Intake. */
#include "load/stream_load.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/text/chunk.h"
#include "connector/text/cutter.h"
#include "connector/text/format/format.h"
#include "connector/text/options.h"
#include "connector/text/quality.h"
#include "io/decompress.h"
#include "load/columns/spool.h"
#include "load/error_log.h"
#include "load/history.h"
#include "load/intake.h"
#include "load/options.h"
#include "load/reply.h"
#include "load/source.h"
#include "load/statement.h"
#include "load/turn.h"
#include "table/store.h"
#include "table/write/label.h"
#include "table/write/prepared.h"
#include "table/write/transaction.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    /* Some connectors keep a load open from one checkpoint to the next. */
    DEFAULT_TIMEOUT_SECONDS = 3 * 24 * 3600
};

struct StreamLoad {
    Query *query;
    StreamLoadRequest request;
    Intake intake;
    Decompressor *decompressor; /* Or NULL. */
    uint64_t expanded_bytes;
    BodySpool *spool; /* For a format of columns or a statement, in the place of the next two. */
    Cutter cutter;
    Chunk chunk;
    Snapshot *table;
    Transaction *transaction;
    Failure failure;
    LoadReply reply;
    int64_t started_ns;
    bool has_turn;
};

MUST_CHECK static Status claim_label(StreamLoad *load, Store *store, const char *database) {
    const char *label = load->reply.label;
    bool is_stored = false;
    Status status = transaction_claim_label(load->transaction, database, label, &is_stored);
    if (status == ER_LABEL_EXISTS) {
        LoadFacts rival = {0};
        TRY(is_stored ? prepared_find(store, database, label, 0, &rival) : OK);
        load->reply.existing_job_status = rival.state == LOAD_VISIBLE ? "FINISHED" : "RUNNING";
        if (rival.state == LOAD_PREPARED) {
            load->reply.existing_job_status = "PRECOMMITTED";
        }
    }
    return status;
}

MUST_CHECK static Status begin_transaction(StreamLoad *load, Store *store, const char *database) {
    load->transaction = transaction_open_for(store, load->query);
    uint64_t id = transaction_id(load->transaction);
    if (load->intake.options.label == NULL) {
        load->reply.label = arena_printf(load->query->arena, "load_%" PRIx64 "_%" PRIu64,
                                         (uint64_t)load->query->started_wall_us, id);
    }
    if (load->intake.options.label != NULL || load->intake.options.is_two_phase) {
        TRY(claim_label(load, store, database));
    }
    load->reply.transaction_id = id;
    return OK;
}

MUST_CHECK static Status read_options(StreamLoad *load) {
    LoadOptions *options = &load->intake.options;
    Status status = load_options_read(&load->request, load->query, options);
    if (status == OK && load->request.statement != NULL) {
        status = load_statement_apply(load->request.statement, options);
    }
    if (options->timeout_seconds == 0) {
        options->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    }
    load->reply.label = options->label;
    load->reply.comment = options->comment;
    load->reply.is_two_phase = options->is_two_phase;
    load->reply.is_grouped = options->is_grouped;
    return status;
}

MUST_CHECK static Status prepare(StreamLoad *load, Store *store, const StreamLoadRequest *request) {
    Query *query = load->query;
    TRY(read_options(load));
    Snapshot *table = NULL;
    TRY(store_pin(store, query, (TableName){request->database, request->table}, &table));
    TRY(begin_transaction(load, store, request->database));
    if (load->intake.options.is_two_phase) {
        transaction_allow_abort(load->transaction, query, snapshot_table_id(table));
    }
    load->reply.times.begin_ns = clock_now_ns() - load->started_ns;

    const LoadOptions *options = &load->intake.options;
    load->table = table;
    if (options->column_format != NULL || options->statement != NULL) {
        load->spool = body_spool_create(query);
        intake_apply_settings(&load->intake);
    } else {
        TRY(intake_open(&load->intake, load->transaction, table, request->table));
        load->cutter =
            cutter_create(&options->text, load->intake.source.field_count, query->budget);
    }
    if (options->text.compression != NULL) {
        TRY(decompressor_open(options->text.compression, query->budget, &load->decompressor));
    }
    load->reply.times.plan_ns = clock_now_ns() - load->started_ns - load->reply.times.begin_ns;
    return OK;
}

StreamLoad *stream_load_begin(Store *store, Query *query, const StreamLoadRequest *request) {
    StreamLoad *load = ARENA_NEW(query->arena, StreamLoad);
    load->query = query;
    load->intake.query = query;
    load->request = *request;
    load->started_ns = clock_now_ns();
    load->chunk.text.budget = query->budget;
    failure_keep(&load->failure, prepare(load, store, request));
    return load;
}

MUST_CHECK static Status pass_chunk(StreamLoad *load, bool is_last) {
    TRY(cutter_cut(&load->cutter, is_last, &load->chunk));
    if (load->chunk.text.size == 0) {
        return OK;
    }
    LOG_VERBOSE(LOG_LOAD, VERBOSE_DETAIL, "Load %s: %zu bytes from line %" PRIu64,
                load->reply.label, load->chunk.text.size, load->chunk.first_line);
    return intake_put(&load->intake, &load->chunk);
}

MUST_CHECK static Status receive(void *context, Bytes piece) {
    StreamLoad *load = context;
    load->expanded_bytes += piece.length;
    TRY(query_check_cancelled(load->query));
    if (load->spool != NULL) {
        return body_spool_write(load->spool, piece);
    }
    bool must_wait = !load->has_turn && load_turn_is_due(load->query, load->expanded_bytes);
    if (!must_wait) {
        TRY(cutter_fill(&load->cutter, &piece));
    }
    if (piece.length > 0 && !load->has_turn) {
        TRY(load_turn_take(load->query));
        load->has_turn = true;
        TRY(cutter_fill(&load->cutter, &piece));
    }
    while (piece.length > 0) {
        TRY(pass_chunk(load, false));
        TRY(cutter_fill(&load->cutter, &piece));
    }
    return OK;
}

/* Stops the plan if it still runs, and frees the body's memory. May be called again. */
static void wind_up(StreamLoad *load) {
    intake_close(&load->intake);
    decompressor_close(load->decompressor);
    load->decompressor = NULL;
    cutter_free(&load->cutter);
    buffer_free(&load->chunk.text);
    if (load->has_turn) {
        load->has_turn = false;
        load_turn_end();
    }
}

void stream_load_write(StreamLoad *load, Bytes piece) {
    load->reply.body_bytes += piece.length;
    if (load->failure.status == OK && piece.length > 0) {
        failure_keep(&load->failure,
                     load->decompressor != NULL
                         ? decompressor_write(load->decompressor, piece, receive, load)
                         : receive(load, piece));
        if (load->failure.status != OK) {
            wind_up(load);
        }
    }
}

MUST_CHECK static Status open_spooled(StreamLoad *load) {
    if (load->expanded_bytes > CHUNK_BYTES || load_turn_is_due(load->query, load->expanded_bytes)) {
        TRY(load_turn_take(load->query));
        load->has_turn = true;
    }
    LoadOptions *options = &load->intake.options;
    if (load->expanded_bytes == 0 && options->is_two_phase && options->statement == NULL) {
        /* A connector looks for a free label with no body at all, whatever its format. */
        options->text.format = &csv_load_format;
    } else {
        load->intake.body = body_spool_input(load->spool);
    }
    return intake_open(&load->intake, load->transaction, load->table, load->request.table);
}

MUST_CHECK static Status complete(StreamLoad *load) {
    TRY(query_check_cancelled(load->query));
    TRY(load->decompressor != NULL ? decompressor_finish(load->decompressor) : OK);
    TRY(load->spool != NULL ? open_spooled(load) : pass_chunk(load, true));
    TRY(intake_finish(&load->intake));
    int64_t started_ns = clock_now_ns();
    TRY(load->intake.options.is_two_phase
            ? transaction_prepare(load->transaction, load->query,
                                  load->intake.options.timeout_seconds)
            : transaction_commit(load->transaction, load->query));
    load->reply.times.commit_ns = clock_now_ns() - started_ns;
    return OK;
}

static void report_bad_rows(StreamLoad *load) {
    Arena *arena = load->query->arena;
    const LoadQuality *quality = &load->intake.source.quality;
    const StreamLoadRequest *request = &load->request;
    uint64_t id = load->reply.transaction_id;
    load->reply.first_error = arena_text(arena, bytes_of(load_quality_first_error(quality)));
    load->reply.error_url = arena_printf(arena, "%s%" PRIu64, request->error_url, id);
    error_log_keep(request->database, request->table, id, bad_rows_format(quality, arena));
}

const char *stream_load_finish(StreamLoad *load) {
    LoadReply *reply = &load->reply;
    reply->times.receive_ns = clock_now_ns() - load->started_ns;
    if (load->failure.status == OK) {
        failure_keep(&load->failure, complete(load));
    }
    wind_up(load);
    const LoadQuality *quality = &load->intake.source.quality;
    reply->total_rows = atomic_load(&quality->total_rows);
    reply->filtered_rows = atomic_load(&quality->filtered_rows);
    reply->unselected_rows = atomic_load(&quality->unselected_rows);
    if (reply->filtered_rows > 0) {
        report_bad_rows(load);
    }
    load_quality_free(&load->intake.source.quality);
    if (load->failure.status == OK) {
        reply->status = "Success";
        reply->message = "OK";
        reply->loaded_rows = reply->total_rows - reply->filtered_rows - reply->unselected_rows;
    } else {
        reply->status = load->failure.status == ER_LABEL_EXISTS ? "Label Already Exists" : "Fail";
        reply->message = load->failure.message;
    }
    reply->times.write_ns = load->intake.run_ns;
    reply->times.total_ns = clock_now_ns() - load->started_ns;
    LOG_VERBOSE(LOG_LOAD, VERBOSE_EVENTS, "Load %s: %" PRIu64 " rows from %" PRIu64 " bytes: %s",
                reply->label != NULL ? reply->label : "without a label", reply->loaded_rows,
                reply->body_bytes, reply->message);
    load_history_keep(&(PastLoad){load->request.database, load->request.table, load->query->user,
                                  load->query->started_wall_us, *reply});
    return load_reply_format(reply, load->query->arena);
}

void stream_load_abort(StreamLoad *load) {
    wind_up(load);
    load_quality_free(&load->intake.source.quality);
}

const LoadReply *stream_load_reply(const StreamLoad *load) {
    return &load->reply;
}
