#include "exec/flow/per_slot.h"

#include "base/arena.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"

#include <stddef.h>

static void release(void *object) {
    per_slot_clear(object);
}

PerSlot *per_slot_create(Operator *op, size_t state_bytes, OpenState *open, void *owner) {
    size_t count = op->execution->slot_count;
    PerSlot *slots = ARENA_NEW(op->arena, PerSlot);
    *slots = (PerSlot){.count = count,
                       .states = ARENA_ARRAY(op->arena, void *, count),
                       .arenas = ARENA_ARRAY(op->arena, Arena *, count),
                       .state_bytes = state_bytes,
                       .open = open,
                       .owner = owner,
                       .budget = op->query->budget};
    arena_defer(op->arena, release, slots);
    return slots;
}

Status per_slot_open(PerSlot *slots, size_t slot) {
    ASSERT(slots->arenas[slot] == NULL);
    Arena *arena = arena_create(slots->budget);
    slots->arenas[slot] = arena;
    void *state = arena_allocate(arena, slots->state_bytes);
    TRY(slots->open(slots->owner, slot, arena, state));
    slots->states[slot] = state;
    return arena_check(arena);
}

void per_slot_clear(PerSlot *slots) {
    for (size_t slot = 0; slot < slots->count; slot++) {
        arena_destroy(slots->arenas[slot]);
        slots->arenas[slot] = NULL;
        slots->states[slot] = NULL;
    }
}
