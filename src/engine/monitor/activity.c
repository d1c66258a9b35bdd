#include "engine/monitor/activity.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/tally.h"
#include "base/text.h"
#include "base/thread.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/engine.h"
#include "engine/monitor/log_file.h"
#include "engine/session.h"
#include "engine/state.h"
#include "format/json_quote.h"
#include "table/store.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    USER_BYTES_MAX = 256
};

const int64_t duration_bounds_ms[DURATION_BOUND_COUNT] = {1,   5,    10,   25,    50,    100,
                                                          250, 1000, 2500, 10000, 60000, 300000};

typedef struct LogRule {
    bool logs_all;
    int64_t slow_ms; /* Negative if nothing is slow. */
    Rotation rotation;
} LogRule;

static LogRule current_rule(Engine *engine) {
    if (engine->activity.audit_log == NULL) {
        return (LogRule){.slow_ms = -1};
    }
    LOCK_GUARD(&engine->lock);
    const Settings *settings = &engine->defaults;
    return (LogRule){.logs_all = settings->enable_audit_log,
                     .slow_ms = settings->qe_slow_log_ms,
                     .rotation = {.file_bytes = settings->log_roll_size_mb << 20,
                                  .kept_count = settings->audit_log_roll_num}};
}

static void put_bytes(Text *line, const char *name, Bytes value) {
    text_printf(line, ",\"%s\":", name);
    json_quote(line, value);
}

static void put_text(Text *line, const char *name, const char *value) {
    if (value != NULL) {
        put_bytes(line, name, bytes_of(value));
    }
}

static void put_number(Text *line, const char *name, uint64_t value) {
    text_printf(line, ",\"%s\":%" PRIu64, name, value);
}

static void begin_line(Text *line, const Session *session, const char *user,
                       const Outcome *outcome) {
    static const char *const kinds[] = {[ACTIVITY_STATEMENT] = "statement",
                                        [ACTIVITY_LOAD] = "load",
                                        [ACTIVITY_LOGIN] = "login",
                                        [ACTIVITY_REQUEST] = "request"};
    int64_t now_ms = clock_wall_us() / 1000;
    time_t seconds = now_ms / 1000;
    struct tm parts;
    char stamp[sizeof "YYYY-MM-DDTHH:MM:SS"] = "";
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    text_printf(line, "{\"time\":\"%s.%03dZ\"", stamp, (int)(now_ms % 1000));
    put_text(line, "kind", kinds[outcome->kind]);
    put_number(line, "connection", session->id);
    put_text(line, "user", user);
    put_text(line, "client", session->client.address);
    put_text(line, "state", outcome->has_failed ? "error" : "ok");
    if (outcome->code != OK) {
        put_number(line, "error_code", outcome->code);
    }
    put_text(line, "error", outcome->has_secret ? NULL : outcome->error);
}

static void finish_line(Text *line, const Session *session, int64_t duration_ns) {
    const Outcome *outcome = &session->outcome;
    const Query *query = session->query;
    bool is_load = outcome->kind == ACTIVITY_LOAD;
    text_printf(line, ",\"time_ms\":%.3f", (double)duration_ns / NS_PER_MS);
    put_number(line, "rows", outcome->returned_rows + outcome->written_rows);
    put_number(line, "peak_memory_bytes", atomic_load(&query->budget->peak_bytes));
    put_text(line, "database", is_load ? outcome->table.database : query->database);
    if (is_load) {
        put_text(line, "table", outcome->table.name);
        put_text(line, "label", outcome->label);
        put_number(line, "filtered_rows", outcome->filtered_rows);
        put_number(line, "bytes", outcome->body_bytes);
    } else {
        put_number(line, "scanned_rows", atomic_load(&query->scanned_rows));
        put_bytes(line, "statement", session->description);
    }
    text_append(line, "}\n");
}

static void write_line(LogFile *file, const Text *line, Rotation rotation) {
    if (!log_file_append(file, bytes_at(line->data, line->length), rotation)) {
        tally_add(TALLY_AUDIT_LINES_LOST, 1);
    }
}

static void count(Durations *durations, const Outcome *outcome, int64_t duration_ns) {
    size_t bucket = 0;
    while (bucket < DURATION_BOUND_COUNT && duration_ns > duration_bounds_ms[bucket] * NS_PER_MS) {
        bucket++;
    }
    atomic_fetch_add(&durations->counts[bucket], 1);
    atomic_fetch_add(&durations->total_ns, (uint64_t)duration_ns);
    atomic_fetch_add(&durations->failure_count, outcome->has_failed);
    tally_add(TALLY_RETURNED_ROWS, outcome->returned_rows);
    tally_add(outcome->kind == ACTIVITY_LOAD ? TALLY_LOADED_ROWS : TALLY_WRITTEN_ROWS,
              outcome->written_rows);
    tally_add(TALLY_LOAD_FILTERED_ROWS, outcome->filtered_rows);
    tally_add(TALLY_LOAD_BYTES, outcome->body_bytes);
}

void activity_note(Session *session) {
    const Outcome *outcome = &session->outcome;
    Activity *activity = &session->engine->activity;
    if (outcome->kind == ACTIVITY_NONE) {
        return;
    }
    int64_t duration_ns = clock_now_ns() - session->since_ns;
    count(&activity->durations[outcome->kind], outcome, duration_ns);
    LogRule rule = current_rule(session->engine);
    rule.logs_all |= outcome->is_audited && activity->audit_log != NULL;
    bool is_slow = false;
    /* A load takes as long as its client likes, and Flink's last a whole checkpoint. */
    if (outcome->kind == ACTIVITY_STATEMENT) {
        is_slow = rule.slow_ms >= 0 && duration_ns >= rule.slow_ms * NS_PER_MS;
        tally_add(TALLY_SCANNED_ROWS, atomic_load(&session->query->scanned_rows));
    }
    if (!is_slow && !rule.logs_all) {
        return;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Text line = {.arena = arena};
    begin_line(&line, session, session->identity.user->name, outcome);
    finish_line(&line, session, duration_ns);
    if (is_slow) {
        tally_add(TALLY_SLOW_QUERIES, 1);
        write_line(activity->slow_log, &line, rule.rotation);
    }
    if (rule.logs_all) {
        write_line(activity->audit_log, &line, rule.rotation);
    }
}

static void log_refusal(Session *session, ActivityKind kind, const char *user, Status refusal) {
    LogRule rule = current_rule(session->engine);
    if (rule.logs_all) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        Text line = {.arena = arena};
        Outcome outcome = {
            .kind = kind, .has_failed = true, .code = refusal, .error = status_message()};
        begin_line(&line, session, arena_printf(arena, "%.*s", USER_BYTES_MAX, user), &outcome);
        text_append(&line, "}\n");
        write_line(session->engine->activity.audit_log, &line, rule.rotation);
    }
}

Status activity_note_refused_login(Session *session, const char *user, Status refusal) {
    tally_add(TALLY_LOGIN_FAILURES, 1);
    log_refusal(session, ACTIVITY_LOGIN, user, refusal);
    return refusal;
}

Status activity_note_denied_request(Session *session, Status refusal) {
    log_refusal(session, ACTIVITY_REQUEST, session->identity.user->name, refusal);
    return refusal;
}
