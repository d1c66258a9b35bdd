/* The accumulator of aggregates whose result needs all their inputs, or a summary of no fixed size.
 * A state is a journal: a record for each input, in one string. So combining two is appending one
 * to the other, and spilling one is spilling a string. A journal may be condensed before it grows.
 */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The journal of one group, being read. */
typedef struct Group {
    const AggregateSignature *signature;
    Workspace *workspace;
    Bytes records; /* Those not yet read. */
    /* The settings, and the arguments of the record last read. Those left out are NULL. */
    Value values[AGGREGATE_ARGUMENTS_MAX];
    uint64_t tally; /* How many inputs that record stands for. */
} Group;

typedef struct Journal {
    /* A bit for each argument that is a setting, such as a separator, and so is kept from one row.
     */
    uint64_t settings;
    bool sees_nulls;
    bool is_tallied; /* Equal records are condensed into one. */
    /* Optional. Writes the record of one row in a form of the function's own. */
    void (*write)(const Value *arguments, Output *out);
    /* Optional. Writes fewer records that mean the same. */
    MUST_CHECK Status (*condense)(Group *group, Output *out);
    /* A result with LAYOUT_STRING is what it leaves in the workspace's packer, unless NULL. With no
     * input it is called only if the function is never NULL. Ordered records come in order. */
    MUST_CHECK Status (*finish)(Group *group, Value *out);
} Journal;

#define SETTING(argument) (UINT64_C(1) << (argument))

const Accumulator *journal_accumulator(const Journal *journal);
/* Reads a record of the usual form. False at the end. */
bool group_next(Group *group);
/* Puts the unread records in the order of an argument. They then lie in the spare packer. */
MUST_CHECK Status group_sort(Group *group, size_t argument);
