/* The two clocks. */
#pragma once
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* Monotonic; only differences mean anything. */
int64_t clock_now_ns(void);
/* Since 1970 in UTC. */
int64_t clock_wall_us(void);
