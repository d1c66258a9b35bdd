#include "types/packed/value_set.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/hash.h"
#include "base/status.h"
#include "types/real_order.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UNHASHED_MEMBERS_MAX = 8,
    FIRST_SLOTS = 64,
};

ValueSet value_set_create(Budget *budget) {
    return (ValueSet){.members.budget = budget, .slots.budget = budget};
}

void value_set_free(ValueSet *set) {
    buffer_free(&set->members);
    buffer_free(&set->slots);
}

void value_set_clear(ValueSet *set, Layout layout) {
    set->layout = layout;
    set->count = 0;
    set->members.size = 0;
    set->slots.size = 0;
}

static bool are_same(Layout layout, const Value *left, const Value *right) {
    return left->is_null == right->is_null &&
           (left->is_null || value_compare(layout, left, right) == 0);
}

static uint64_t hash_of(Layout layout, const Value *value) {
    if (value->is_null) {
        return 0;
    }
    if (layout == LAYOUT_STRING) {
        return hash_bytes(value->text.data, value->text.length);
    }
    return layout_is_float(layout)
               ? hash_u64(real_to_ordered(value->real))
               : hash_combine((uint64_t)(value->integer >> 64), (uint64_t)value->integer);
}

/* The slot that has one more than the position of `value`, or else the empty one for it. */
static uint32_t *find_slot(const ValueSet *set, const Value *value) {
    uint32_t *slots = (uint32_t *)set->slots.data;
    size_t mask = (set->slots.size / sizeof *slots) - 1;
    size_t slot = hash_of(set->layout, value) & mask;
    while (slots[slot] != 0 &&
           !are_same(set->layout, &value_set_members(set)[slots[slot] - 1].value, value)) {
        slot = (slot + 1) & mask;
    }
    return &slots[slot];
}

Member *value_set_find(const ValueSet *set, Value value) {
    Member *members = value_set_members(set);
    if (set->slots.size > 0) {
        uint32_t number = *find_slot(set, &value);
        return number != 0 ? &members[number - 1] : NULL;
    }
    for (size_t index = 0; index < set->count; index++) {
        if (are_same(set->layout, &members[index].value, &value)) {
            return &members[index];
        }
    }
    return NULL;
}

Status value_set_add(ValueSet *set, Value value, Member **out) {
    *out = value_set_find(set, value);
    if (*out != NULL) {
        return OK;
    }
    TRY(buffer_append(&set->members, &(Member){.value = value}, sizeof(Member)));
    Member *members = value_set_members(set);
    size_t first_unhashed = set->count++;
    *out = &members[first_unhashed];
    if (set->count <= UNHASHED_MEMBERS_MAX) {
        return OK;
    }
    if (set->count * 2 * sizeof(uint32_t) > set->slots.size) {
        TRY(buffer_fill_zeros(&set->slots,
                              GREATER(set->slots.size * 4, FIRST_SLOTS * sizeof(uint32_t))));
        first_unhashed = 0;
    }
    for (size_t index = first_unhashed; index < set->count; index++) {
        *find_slot(set, &members[index].value) = (uint32_t)index + 1;
    }
    return OK;
}
