/* Takes note of each statement, load and refused login: in the figures, and in the slow-query and
 * audit logs. Nothing here can fail, or change this thread's message. */
#pragma once
#include "base/status.h"
#include "engine/monitor/log_file.h"
#include "engine/session.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum ActivityKind {
    ACTIVITY_NONE, /* Such as preparing a statement. */
    ACTIVITY_STATEMENT,
    ACTIVITY_LOAD,
    ACTIVITY_LOGIN,
    ACTIVITY_REQUEST, /* Over HTTP, and denied before it began. */
    ACTIVITY_KIND_COUNT,
} ActivityKind;

/* What has come of a session's query. Its texts last as long as that. */
typedef struct Outcome {
    ActivityKind kind;
    bool is_audited; /* The audit log was on as it began, so turning that off is logged too. */
    bool has_failed;
    Status code;       /* Of the failure, if it has one. */
    const char *error; /* Or NULL. */
    bool has_secret;   /* The statement had one, which an error might repeat. */
    uint64_t returned_rows;
    uint64_t written_rows;
    TableName table; /* This and the rest are of a load. */
    const char *label;
    uint64_t filtered_rows;
    uint64_t body_bytes;
} Outcome;

enum {
    DURATION_BOUND_COUNT = 12
};

extern const int64_t duration_bounds_ms[DURATION_BOUND_COUNT];

typedef struct Durations {
    /* Of those that took at most a bound and more than the one before, and lastly of the rest. */
    atomic_uint_fast64_t counts[DURATION_BOUND_COUNT + 1];
    atomic_uint_fast64_t total_ns;
    atomic_uint_fast64_t failure_count;
} Durations;

typedef struct Activity {
    Durations durations[ACTIVITY_KIND_COUNT];
    LogFile *audit_log; /* Both are NULL if no logs are kept. */
    LogFile *slow_log;
} Activity;

/* For the session's own thread, as its query ends. */
void activity_note(Session *session);
/* Gives back `refusal`, whose message is this thread's. */
MUST_CHECK Status activity_note_refused_login(Session *session, const char *user, Status refusal);
/* Likewise, for a session that has logged in and lacks a privilege. */
MUST_CHECK Status activity_note_denied_request(Session *session, Status refusal);
