/* The messages of Doris's TDorisExternalService. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/scan/scan.h"
#include "format/thrift/wire.h"
#include "plan/plan.h"
#include "server/scan/caller.h"

#include <stddef.h>
#include <stdint.h>

typedef enum ScanMethod {
    SCAN_UNKNOWN,
    SCAN_OPEN,
    SCAN_NEXT,
    SCAN_CLOSE,
} ScanMethod;

/* A number that the call leaves out is zero, but for the offset. */
typedef struct ScanCall {
    ScanMethod method;
    ScanOrder order; /* This and the next two are for SCAN_OPEN. */
    int64_t batch_rows;
    int64_t idle_minutes;
    Bytes scanner_id;
    int64_t offset; /* How many rows the client has had, or -1. */
} ScanCall;

/* It lies in `arena`. A field of another type counts as absent, as is the rule in Thrift. */
ScanCall scan_call_read(const WireCall *call, Arena *arena);

/* These answer the caller's last call. */

/* Says only that. The message of a failure is this thread's. */
MUST_CHECK Status reply_with_status(Caller *caller, Status status);
MUST_CHECK Status reply_with_scanner(Caller *caller, const char *id, const ResultColumn *columns,
                                     size_t column_count);
/* No bytes mean that there are no more rows. */
MUST_CHECK Status reply_with_rows(Caller *caller, Bytes arrow_stream);
MUST_CHECK Status reply_to_unknown_method(Caller *caller);
