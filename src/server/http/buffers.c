#include "server/http/buffers.h"

#include "base/budget.h"
#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    LARGE_BYTES = 2 * HEADER_BYTES_MAX,
    SMALL_BYTES = 4 * SHORT_HEADER_BYTES,
    SHARE_DIVISOR = 16, /* Both together fit in what queries leave of the limit. */
};

void buffer_shares_init(BufferShares *shares, Budget *parent) {
    Budget share = {.name = "the share of --memory-limit for HTTP connections",
                    .limit_bytes = budget_limit(parent) / SHARE_DIVISOR,
                    .parent = parent};
    *shares = (BufferShares){.large = share, .small = share};
}

Status buffer_grant_take(BufferShares *shares, bool has_long_header, BufferGrant *out) {
    Budget *large = &shares->large;
    Status status = budget_charge(large, LARGE_BYTES);
    if (status == OK) {
        bool is_plentiful = atomic_load(&large->used_bytes) <= large->limit_bytes / 2;
        *out = (BufferGrant){.share = large, .size_bytes = LARGE_BYTES, .may_stay = is_plentiful};
        return OK;
    }
    TRY(has_long_header ? status : budget_charge(&shares->small, SMALL_BYTES));
    *out = (BufferGrant){.share = &shares->small, .size_bytes = SMALL_BYTES};
    return OK;
}

void buffer_grant_release(BufferGrant *grant) {
    budget_release(grant->share, grant->size_bytes);
    *grant = (BufferGrant){0};
}
