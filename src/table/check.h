/* Verifies every checksum and reference of a store. */
#pragma once
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>

typedef struct CheckTotals {
    size_t table_count;
    size_t segment_count;
    uint64_t stored_bytes;
    size_t fault_count;
} CheckTotals;

/* Goes on after a fault, which it describes to `report`. Nothing else may use the store. */
CheckTotals store_check(Store *store, void (*report)(const char *fault));
