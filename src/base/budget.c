#include "base/budget.h"

#include "base/status.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Adds to one level whether or not it fits, then tries to make it fit. */
static bool add_to_level(Budget *level, size_t bytes) {
    size_t used = atomic_fetch_add(&level->used_bytes, bytes) + bytes;
    while (level->limit_bytes != 0 && used > level->limit_bytes) {
        if (level->reclaim == NULL || bytes > level->limit_bytes ||
            level->reclaim(level->reclaim_context, used - level->limit_bytes) == 0) {
            return false;
        }
        used = atomic_load(&level->used_bytes);
    }
    size_t peak = atomic_load(&level->peak_bytes);
    while (used > peak && !atomic_compare_exchange_weak(&level->peak_bytes, &peak, used)) {
    }
    return true;
}

Status budget_charge(Budget *budget, size_t bytes) {
    for (Budget *level = budget; level != NULL; level = level->parent) {
        if (add_to_level(level, bytes)) {
            continue;
        }
        for (Budget *charged = budget; charged != level->parent; charged = charged->parent) {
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
        fitted &= add_to_level(level, bytes);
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
