#include "base/daemon.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    LONGEST_SLEEP_MS = 60 * 1000
};

struct Daemon {
    const Chore *chores;
    size_t chore_count;
    void *context;
    Latch stopping;
    Thread *thread;
    int64_t due_ms[]; /* For each chore. */
};

static int64_t now_ms(void) {
    return clock_now_ns() / NS_PER_MS;
}

/* Returns how long it is until the next one is due. */
static int64_t run_due_chores(Daemon *daemon) {
    int64_t now = now_ms();
    int64_t wait_ms = LONGEST_SLEEP_MS;
    for (size_t index = 0; index < daemon->chore_count; index++) {
        if (daemon->due_ms[index] <= now) {
            daemon->chores[index].run(daemon->context);
            daemon->due_ms[index] = now + daemon->chores[index].period_ms;
        }
        wait_ms = LESSER(wait_ms, daemon->due_ms[index] - now);
    }
    return wait_ms;
}

static void daemon_main(void *context) {
    Daemon *daemon = context;
    while (!latch_wait_for(&daemon->stopping, run_due_chores(daemon))) {
    }
}

Status daemon_start(const Chore *chores, size_t chore_count, void *context, Daemon **out) {
    Daemon *daemon = heap_allocate(sizeof(Daemon) + (chore_count * sizeof(int64_t)));
    daemon->chores = chores;
    daemon->chore_count = chore_count;
    daemon->context = context;
    for (size_t index = 0; index < chore_count; index++) {
        daemon->due_ms[index] = now_ms() + chores[index].period_ms;
    }
    Status status = thread_start("dory-daemon", daemon_main, daemon, &daemon->thread);
    if (status != OK) {
        free(daemon);
        return status;
    }
    *out = daemon;
    return OK;
}

void daemon_stop(Daemon *daemon) {
    if (daemon != NULL) {
        latch_open(&daemon->stopping);
        thread_join(daemon->thread);
        free(daemon);
    }
}
