/* The one thread for periodic work. It sleeps on a latch, so stopping it is immediate. */
#pragma once
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Chore {
    const char *name;
    int64_t period_ms;
    void (*run)(void *context); /* Must be brief: chores wait for one another. */
} Chore;

typedef struct Daemon Daemon;

/* `chores` must outlive the daemon. */
MUST_CHECK Status daemon_start(const Chore *chores, size_t chore_count, void *context,
                               Daemon **out);
/* Accepts NULL. */
void daemon_stop(Daemon *daemon);
