#include "base/tally.h"

#include <stdatomic.h>
#include <stdint.h>

static atomic_uint_fast64_t tallies[TALLY_COUNT];

void tally_add(Tally tally, uint64_t amount) {
    if (amount > 0) {
        atomic_fetch_add_explicit(&tallies[tally], amount, memory_order_relaxed);
    }
}

uint64_t tally_read(Tally tally) {
    return atomic_load_explicit(&tallies[tally], memory_order_relaxed);
}
