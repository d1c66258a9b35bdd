#include "base/budget.h"

#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Never adds what does not fit, even for a moment: that would fail the charges of other threads. */
static bool try_add(Budget *level, size_t bytes) {
    size_t limit = level->limit_bytes != 0 ? level->limit_bytes : SIZE_MAX;
    size_t used = atomic_load(&level->used_bytes);
    do {
        if (used > limit - bytes) {
            return false;
        }
    } while (!atomic_compare_exchange_weak(&level->used_bytes, &used, used + bytes));
    used += bytes;
    size_t peak = atomic_load(&level->peak_bytes);
    while (used > peak && !atomic_compare_exchange_weak(&level->peak_bytes, &peak, used)) {
    }
    return true;
}

/* Adds to one level if it fits, or can be made to. */
static bool add_to_level(Budget *level, size_t bytes) {
    if (level->limit_bytes != 0 && bytes > level->limit_bytes) {
        return false;
    }
    while (!try_add(level, bytes)) {
        size_t wanted = atomic_load(&level->used_bytes) + bytes;
        if (wanted > level->limit_bytes &&
            (level->reclaim == NULL ||
             level->reclaim(level->reclaim_context, wanted - level->limit_bytes) == 0)) {
            return try_add(level, bytes); /* Another thread may have just reclaimed it all. */
        }
    }
    return true;
}

Status budget_charge(Budget *budget, size_t bytes) {
    for (Budget *level = budget; level != NULL; level = level->parent) {
        if (add_to_level(level, bytes)) {
            continue;
        }
        for (Budget *charged = budget; charged != level; charged = charged->parent) {
            atomic_fetch_sub(&charged->used_bytes, bytes);
        }
        return fail(
            ER_OUT_OF_RESOURCES,
            "Memory limit exceeded: %s is %zu bytes, %zu are in use and %zu more are needed",
            level->name != NULL ? level->name : "the limit", level->limit_bytes,
            atomic_load(&level->used_bytes), bytes);
    }
    return OK;
}

bool budget_force(Budget *budget, size_t bytes) {
    bool fitted = true;
    for (Budget *level = budget; level != NULL; level = level->parent) {
        if (!add_to_level(level, bytes)) {
            atomic_fetch_add(&level->used_bytes, bytes);
            fitted = false;
        }
    }
    return fitted;
}

void budget_release(Budget *budget, size_t bytes) {
    for (Budget *level = budget; level != NULL; level = level->parent) {
        size_t used = atomic_fetch_sub(&level->used_bytes, bytes);
        ASSERT(used >= bytes);
    }
}

size_t budget_limit(const Budget *budget) {
    size_t limit = SIZE_MAX;
    for (const Budget *level = budget; level != NULL; level = level->parent) {
        if (level->limit_bytes != 0) {
            limit = LESSER(limit, level->limit_bytes);
        }
    }
    return limit;
}
