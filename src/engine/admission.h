/* Makes queries wait their turn when memory would not hold them all. They go in the order they
 * came, except that a small one never waits and a few modest ones may overtake. All zeros but
 * `capacity_bytes` is a ready queue. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

#include <stddef.h>

typedef struct Admission {
    size_t capacity_bytes;
    Mutex lock; /* Guards the rest. Takes no other lock. */
    Condition changed;
    size_t reserved_bytes;
    size_t overtaking_bytes; /* On top of the capacity. */
    struct Ticket *waiting;
} Admission;

typedef struct Ticket {
    Admission *admission; /* NULL unless it holds a reservation. */
    size_t bytes;
    size_t *account; /* The count that they were added to. */
    struct Ticket *next;
} Ticket;

/* Waits until `wanted_bytes` are free, or the query is cancelled. Asking for more than there is
 * means running with no other large query. */
MUST_CHECK Status admission_enter(Admission *admission, const Query *query, size_t wanted_bytes,
                                  Ticket *ticket);
/* For `CLEANUP(admission_leave) Ticket ticket = {0}`. */
void admission_leave(Ticket *ticket);
