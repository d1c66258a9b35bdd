/* Threads, locks and latches. Every thread of the program starts here, and every one is joined. */
#pragma once
#include "base/status.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is a ready Mutex, Condition or Latch; none needs destroying. */
typedef struct Mutex {
    pthread_mutex_t handle;
} Mutex;

void mutex_lock(Mutex *mutex);
/* Returns false on a timeout. */
bool mutex_lock_within(Mutex *mutex, int64_t timeout_ms);
void mutex_unlock(Mutex *mutex);
Mutex *mutex_guard_enter(Mutex *mutex);
void mutex_guard_leave(Mutex **mutex);

/* Holds `mutex` to the end of the scope. */
#define LOCK_GUARD(mutex) \
    CLEANUP(mutex_guard_leave) __attribute__((unused)) Mutex *lock_guard = mutex_guard_enter(mutex)

typedef struct Condition {
    pthread_cond_t handle;
} Condition;

void condition_wait(Condition *condition, Mutex *mutex);
/* Returns false on a timeout. */
bool condition_wait_for(Condition *condition, Mutex *mutex, int64_t timeout_ms);
void condition_signal(Condition *condition);
void condition_broadcast(Condition *condition);

/* Opens once and stays open. */
typedef struct Latch {
    Mutex lock;
    Condition opened;
    bool is_open;
} Latch;

void latch_open(Latch *latch);
/* Returns whether the latch is open. */
bool latch_wait_for(Latch *latch, int64_t timeout_ms);

typedef struct Thread Thread;

/* The new thread has every signal blocked. `name` shows in tools such as top. */
MUST_CHECK Status thread_start(const char *name, void (*run)(void *context), void *context,
                               Thread **out);
/* Waits for the thread to end, then frees it. Accepts NULL. */
void thread_join(Thread *thread);
/* Whether this thread is near the end of its stack. */
bool thread_stack_is_low(void);
/* The processors that this process may use. */
size_t thread_processor_count(void);
