#include "base/thread.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/status.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    STACK_BYTES = 8 * 1024 * 1024,
    /* Trees that were built under the check are walked by code that does not check, with frames
     * that may be larger, so most of the stack is kept in reserve. */
    STACK_CHECKED_BYTES = STACK_BYTES / 4,
};

static struct timespec timespec_of(int64_t moment_ns) {
    return (struct timespec){moment_ns / NS_PER_SECOND, moment_ns % NS_PER_SECOND};
}

void mutex_lock(Mutex *mutex) {
    pthread_mutex_lock(&mutex->handle);
}

/* By the wall clock, as ThreadSanitizer does not know the call that takes another. */
bool mutex_lock_within(Mutex *mutex, int64_t timeout_ms) {
    if (pthread_mutex_trylock(&mutex->handle) == 0) {
        return true;
    }
    struct timespec deadline =
        timespec_of((clock_wall_us() * NS_PER_US) + (timeout_ms * NS_PER_MS));
    return pthread_mutex_timedlock(&mutex->handle, &deadline) == 0;
}

void mutex_unlock(Mutex *mutex) {
    pthread_mutex_unlock(&mutex->handle);
}

Mutex *mutex_guard_enter(Mutex *mutex) {
    mutex_lock(mutex);
    return mutex;
}

void mutex_guard_leave(Mutex **mutex) {
    mutex_unlock(*mutex);
}

void condition_wait(Condition *condition, Mutex *mutex) {
    pthread_cond_wait(&condition->handle, &mutex->handle);
}

static bool condition_wait_until(Condition *condition, Mutex *mutex, int64_t deadline_ns) {
    struct timespec deadline = timespec_of(deadline_ns);
    return pthread_cond_clockwait(&condition->handle, &mutex->handle, CLOCK_MONOTONIC, &deadline) ==
           0;
}

bool condition_wait_for(Condition *condition, Mutex *mutex, int64_t timeout_ms) {
    return condition_wait_until(condition, mutex, clock_now_ns() + (timeout_ms * NS_PER_MS));
}

void condition_signal(Condition *condition) {
    pthread_cond_signal(&condition->handle);
}

void condition_broadcast(Condition *condition) {
    pthread_cond_broadcast(&condition->handle);
}

void latch_open(Latch *latch) {
    LOCK_GUARD(&latch->lock);
    latch->is_open = true;
    condition_broadcast(&latch->opened);
}

bool latch_wait_for(Latch *latch, int64_t timeout_ms) {
    int64_t deadline_ns = clock_now_ns() + (timeout_ms * NS_PER_MS);
    LOCK_GUARD(&latch->lock);
    while (!latch->is_open && condition_wait_until(&latch->opened, &latch->lock, deadline_ns)) {
    }
    return latch->is_open;
}

struct Thread {
    pthread_t handle;
    char name[16];
    void (*run)(void *context);
    void *context;
};

static void *thread_main(void *argument) {
    Thread *thread = argument;
    pthread_setname_np(pthread_self(), thread->name);
    thread->run(thread->context);
    return NULL;
}

Status thread_start(const char *name, void (*run)(void *context), void *context, Thread **out) {
    Thread *thread = HEAP_NEW(Thread);
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->run = run;
    thread->context = context;
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &every_signal);
    int error = pthread_create(&thread->handle, &attributes, thread_main, thread);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        free(thread);
        return fail(ER_OUT_OF_RESOURCES, "Cannot start a thread: %s", strerror(error));
    }
    *out = thread;
    return OK;
}

void thread_join(Thread *thread) {
    if (thread != NULL) {
        pthread_join(thread->handle, NULL);
        free(thread);
    }
}

bool thread_stack_is_low(void) {
    /* The shallowest frame seen so far stands for the top of the stack. */
    static _Thread_local uintptr_t top;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    top = GREATER(top, here);
    return top - here > STACK_CHECKED_BYTES;
}

size_t thread_processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
