/* An operator's state for each slot. It is made on first use, by the thread that uses it, in an
 * arena of its own, so a small query pays for one slot and threads share no cache lines. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/status.h"
#include "exec/flow/operator.h"

#include <stddef.h>

/* Fills in `state`, which starts as zeros. */
typedef Status OpenState(void *owner, size_t slot, Arena *arena, void *state);

typedef struct PerSlot {
    size_t count;
    void **states; /* NULL for a slot that has not been used. */
    Arena **arenas;
    size_t state_bytes;
    MUST_CHECK OpenState *open;
    void *owner;
    Budget *budget;
} PerSlot;

/* It lasts as long as the operator. */
PerSlot *per_slot_create(Operator *op, size_t state_bytes, OpenState *open, void *owner);
MUST_CHECK Status per_slot_open(PerSlot *slots, size_t slot);
/* Frees every state early. */
void per_slot_clear(PerSlot *slots);

/* Afterwards `slots->states[slot]` is ready. */
MUST_CHECK static inline Status per_slot_enter(PerSlot *slots, size_t slot) {
    return LIKELY(slots->states[slot] != NULL) ? OK : per_slot_open(slots, slot);
}
