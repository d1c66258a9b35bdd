/* The messages that end an answer. Like its columns and rows, each is queued on the wire. */
#pragma once
#include "base/status.h"
#include "server/mysql/wire.h"

#include <stdint.h>

enum {
    REPLY_FIXED_BYTES = 64, /* Enough for all of a reply but its texts. */
    MARK_OK = 0x00,
    MARK_NULL = 0xfb,

    SERVER_IN_TRANSACTION = 0x1,
    SERVER_AUTOCOMMIT = 0x2,
    SERVER_MORE_RESULTS = 0x8,
};

typedef struct SessionState {
    uint16_t flags;
    uint16_t warning_count;
} SessionState;

/* `info` may be NULL. */
MUST_CHECK Status reply_ok(Wire *wire, uint64_t affected_rows, SessionState state,
                           const char *info);
/* Sends `error` with this thread's message. */
MUST_CHECK Status reply_error(Wire *wire, Status error);
/* Ends a list of columns or of rows. */
MUST_CHECK Status reply_end(Wire *wire, SessionState state);
