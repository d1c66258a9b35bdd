#include "cli/interrupt.h"

#include "base/status.h"
#include "base/thread.h"
#include "cli/backend.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    RETRY_MS = 10
};

/* A handler may not take locks, so it wakes a thread that can. */
static struct {
    sem_t wake;
    Thread *thread;
    atomic_bool is_over;
    atomic_bool is_interrupted;
    atomic_bool is_terminated;
} watch;

static void on_signal(int number) {
    atomic_store(number == SIGINT ? &watch.is_interrupted : &watch.is_terminated, true);
    sem_post(&watch.wake);
}

static void run_watch(void *context) {
    const Backend *backend = context;
    Latch never = {0};
    while (!atomic_load(&watch.is_over)) {
        if (interrupt_check() == OK) {
            sem_wait(&watch.wake);
        } else {
            /* Once is not enough if the signal came just before a statement began. */
            backend->cancel(backend->context);
            latch_wait_for(&never, RETRY_MS);
        }
    }
}

Status interrupt_watch(const Backend *backend) {
    sem_init(&watch.wake, 0, 0);
    TRY(thread_start("interrupt", run_watch, (void *)backend, &watch.thread));
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    return OK;
}

void interrupt_unwatch(void) {
    atomic_store(&watch.is_over, true);
    sem_post(&watch.wake);
    thread_join(watch.thread);
}

Status interrupt_check(void) {
    if (atomic_load(&watch.is_interrupted) || atomic_load(&watch.is_terminated)) {
        return fail(ER_QUERY_INTERRUPTED, "Interrupted");
    }
    return OK;
}

bool interrupt_await_input(int descriptor) {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    struct pollfd input = {.fd = descriptor, .events = POLLIN};
    bool is_waiting = true;
    while (is_waiting && interrupt_check() == OK) {
        is_waiting = ppoll(&input, 1, NULL, &usual) < 0 && errno == EINTR;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return interrupt_check() == OK;
}

bool interrupt_dismiss(void) {
    atomic_store(&watch.is_interrupted, false);
    return !atomic_load(&watch.is_terminated);
}
