/* A snapshot that is lent for a time, so that later statements read the same rows, on any node.
 * The lender pins it. If that node stops, its files may go after the grace period, and a scan that
 * needs one then fails. Every function is safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "table/store.h"

#include <stdint.h>

enum {
    LOANS_MAX = 4096 /* Of one node. */
};

typedef struct Loan {
    Snapshot *snapshot;
    Bytes note; /* Whatever the lender wants borrowers to know. */
} Loan;

/* Its id can be guessed. */
MUST_CHECK Status store_lend(Store *store, Loan loan, int64_t life_us, uint64_t *id);
/* `*out` lasts as long as `arena`. ER_KEY_NOT_FOUND if there is none, or its time is up. */
MUST_CHECK Status store_borrow(Store *store, uint64_t id, Arena *arena, Loan *out);
/* Lets go of those whose time is up by then, or in a cluster a lease before. */
void store_end_loans(Store *store, int64_t now_us);
