#include "load/turn.h"

#include "base/budget.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Its chunks and parsers, and enough rows for segments of a useful size. */
    LOAD_BYTES_MIN = 64 << 20,
    SHORT_BODY_BYTES = 64 << 10,
    CANCEL_CHECK_MS = 20,
};

static struct {
    Mutex lock; /* Guards the count. No other lock is taken under it. */
    Condition ended;
    size_t running_count;
} turns;

bool load_turn_is_due(const Query *query, uint64_t body_bytes) {
    const Budget *shared = query->budget->parent;
    return body_bytes > SHORT_BODY_BYTES && shared != NULL &&
           atomic_load(&shared->used_bytes) > budget_limit(shared) / 3;
}

Status load_turn_take(const Query *query) {
    size_t turn_count = budget_limit(query->budget->parent) / LOAD_BYTES_MIN;
    LOCK_GUARD(&turns.lock);
    while (turns.running_count >= GREATER(turn_count, 1)) {
        TRY(query_check_cancelled(query));
        (void)condition_wait_for(&turns.ended, &turns.lock, CANCEL_CHECK_MS);
    }
    turns.running_count++;
    return OK;
}

void load_turn_end(void) {
    LOCK_GUARD(&turns.lock);
    turns.running_count--;
    condition_signal(&turns.ended);
}
