#include "table/write/numbers.h"

#include "base/status.h"
#include "catalog/shared.h"
#include "table/cluster/state.h"
#include "table/store.h"
#include "table/store_state.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

Status table_take_numbers(Store *store, Table *table, int64_t least, size_t count, int64_t *first) {
    if (store->cluster != NULL) {
        uint64_t tenure = store->tenure;
        return cluster_check(
            store, tenure,
            shared_take_numbers(store->catalog, table->named.id, least, count, first));
    }
    int64_t next = table->next_number;
    int64_t end = 0;
    do {
        *first = GREATER(next, least);
        if (__builtin_add_overflow(*first, (int64_t)count, &end)) {
            return fail(ER_OUT_OF_RANGE, "The AUTO_INCREMENT column has no numbers left");
        }
    } while (!atomic_compare_exchange_weak(&table->next_number, &next, end));
    return OK;
}

Status table_skip_numbers(Store *store, Table *table, int64_t least) {
    int64_t first = 0;
    return least != 0 ? table_take_numbers(store, table, least, 0, &first) : OK;
}
