/* Thrift's calls and replies on a socket, one call at a time. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "format/thrift/wire.h"
#include "io/output.h"

#include <stdbool.h>
#include <stdint.h>

/* Start with the first three fields. */
typedef struct Caller {
    int socket;
    Budget *budget;
    int64_t idle_seconds; /* For a call to begin, or a reply to be taken. */
    const Query *query;   /* Or NULL. Its cancellation ends any wait. */
    bool is_broken;       /* The client has left, or a message was cut short. */

    WireCall call; /* The last, which lies in `arena`. */
    Arena *arena;
    int64_t deadline_ns;
    Bytes unread; /* In `received`. */
    uint8_t received[4096];
} Caller;

void caller_close(Caller *caller);
MUST_CHECK Status caller_read_call(Caller *caller);
MUST_CHECK Status caller_send(Caller *caller, const Output *message);
