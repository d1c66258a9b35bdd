/* Accounts for memory. Budgets form a tree (process, query, operator); a charge must fit at every
 * level. Safe to use from any thread. */
#pragma once
#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Budget {
    const char *name;   /* How an error speaks of the limit. */
    size_t limit_bytes; /* Zero for no limit of its own. */
    struct Budget *parent;
    /* Optional. Asked to free `wanted_bytes` before a charge fails; returns how many it freed. It
     * may run inside any charge, so it takes no lock that is held while charging. */
    size_t (*reclaim)(void *context, size_t wanted_bytes);
    void *reclaim_context;
    atomic_size_t used_bytes;
    atomic_size_t peak_bytes;
} Budget;

/* A NULL budget accepts everything. */
MUST_CHECK Status budget_charge(Budget *budget, size_t bytes);
/* Charges even past the limit, for memory that cannot be refused. Returns whether it fitted. */
bool budget_force(Budget *budget, size_t bytes);
void budget_release(Budget *budget, size_t bytes);
/* The tightest limit on the way to the root, or SIZE_MAX. */
size_t budget_limit(const Budget *budget);
