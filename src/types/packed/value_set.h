/* Distinct values of one layout, in the order they came. NULL is a value. Text is borrowed. */
#pragma once
#include "base/budget.h"
#include "base/buffer.h"
#include "base/status.h"
#include "types/type.h"
#include "types/value.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Member {
    Value value;
    uint64_t tally; /* The caller's own. It starts as zero. */
} Member;

typedef struct ValueSet {
    Layout layout;
    size_t count;
    Buffer members;
    Buffer slots; /* Empty while there are few members. */
} ValueSet;

ValueSet value_set_create(Budget *budget);
void value_set_free(ValueSet *set);
void value_set_clear(ValueSet *set, Layout layout);
/* Finds or adds a member, which stays in place until the next is added. */
MUST_CHECK Status value_set_add(ValueSet *set, Value value, Member **out);
/* NULL if there is none. */
Member *value_set_find(const ValueSet *set, Value value);

static inline Member *value_set_members(const ValueSet *set) {
    return (Member *)set->members.data;
}
