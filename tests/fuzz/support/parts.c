#include "base/budget.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "support/fuzz.h"

#include <stddef.h>
#include <stdint.h>

void fuzz_parts(const FuzzPart *parts, size_t part_count, Bytes input) {
    if (input.length == 0) {
        return;
    }
    Budget budget = {.name = "fuzzing", .limit_bytes = FUZZ_BUDGET_BYTES};
    Query *query = query_create(&budget, NULL);
    FuzzPart part = parts[input.data[0] % part_count];
    Status status = part(query, bytes_at(input.data + 1, input.length - 1));
    ASSERT(status == OK || status_message()[0] != '\0');
    query_destroy(query);
    ASSERT(budget.used_bytes == 0);
}
