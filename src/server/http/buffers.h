/* Memory for the buffers of HTTP connections, which clients take before they log in. A connection
 * gets a large one while the share for those lasts, and then a small one if its request may fit. */
#pragma once
#include "base/budget.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    HEADER_BYTES_MAX = 256 << 10,
    SHORT_HEADER_BYTES = 8 << 10,
};

typedef struct BufferShares {
    Budget large;
    Budget small;
} BufferShares;

typedef struct BufferGrant {
    Budget *share;
    size_t size_bytes;
    bool may_stay; /* For another request, with no harm to other clients. */
} BufferGrant;

void buffer_shares_init(BufferShares *shares, Budget *parent);
MUST_CHECK Status buffer_grant_take(BufferShares *shares, bool has_long_header, BufferGrant *out);
/* Accepts one that is all zeros, and leaves it so. */
void buffer_grant_release(BufferGrant *grant);
