#include "base/pool.h"

#include "base/clock.h"
#include "base/current_query.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Waking a sleeping processor takes about as long as this, and one pipeline of a query often
 * follows another sooner. */
#define SPIN_NS INT64_C(100000)

typedef enum SlotState {
    SLOT_NEW,
    SLOT_READY,
    SLOT_RUNNING,
    SLOT_BLOCKED,
    SLOT_DONE,
} SlotState;

typedef struct Slot {
    SlotState state;
    uint64_t seen_steps; /* The job's `leader_steps` when its last step began. */
} Slot;

typedef struct Running {
    struct Running *next;
    const PoolJob *job;
    const Query *query; /* The one that its submitter works for, or NULL. */
    Slot *slots;
    uint64_t leader_steps; /* How many steps slot 0 has finished. */
    size_t busy_count;     /* Steps under way in the other slots. */
    Failure failure;
} Running;

/* Something to wait for, first by spinning and then asleep. */
typedef struct Event {
    Condition condition;
    atomic_uint count;
} Event;

struct Pool {
    Mutex lock;    /* Guards the pool and its jobs. Never held during a step. */
    Running *jobs; /* Longest unserved first. */
    Event work_added;
    Event step_ended;
    bool is_closing;
    size_t thread_count;
    Thread *workers[];
};

static void event_raise(Event *event) {
    atomic_fetch_add(&event->count, 1);
    condition_broadcast(&event->condition);
}

static void event_wait(Event *event, Mutex *lock) {
    unsigned seen = atomic_load(&event->count);
    mutex_unlock(lock);
    int64_t deadline_ns = clock_now_ns() + SPIN_NS;
    while (atomic_load(&event->count) == seen && clock_now_ns() < deadline_ns) {
        sched_yield();
    }
    mutex_lock(lock);
    if (atomic_load(&event->count) == seen) {
        condition_wait(&event->condition, lock);
    }
}

static void jobs_append(Pool *pool, Running *running) {
    Running **link = &pool->jobs;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    running->next = NULL;
    *link = running;
}

static void jobs_remove(Pool *pool, const Running *running) {
    for (Running **link = &pool->jobs; *link != NULL; link = &(*link)->next) {
        if (*link == running) {
            *link = running->next;
            return;
        }
    }
}

/* A slot other than 0 that may be stepped now, or 0 if there is none. */
static size_t find_ready_slot(const Running *running) {
    bool leader_is_done = running->slots[0].state == SLOT_DONE;
    for (size_t slot = 1; slot < running->job->slot_count && running->failure.status == OK;
         slot++) {
        SlotState state = running->slots[slot].state;
        bool may_retry = leader_is_done || running->slots[slot].seen_steps != running->leader_steps;
        if (state == SLOT_READY || (state == SLOT_NEW && !leader_is_done) ||
            (state == SLOT_BLOCKED && may_retry)) {
            return slot;
        }
    }
    return 0;
}

/* Called with the lock held, which it drops for the step. */
static void step_slot(Pool *pool, Running *running, size_t slot) {
    static const SlotState after[] = {
        [STEP_MORE] = SLOT_READY, [STEP_DONE] = SLOT_DONE, [STEP_BLOCKED] = SLOT_BLOCKED};
    running->slots[slot] = (Slot){.state = SLOT_RUNNING, .seen_steps = running->leader_steps};
    running->busy_count += slot != 0;
    mutex_unlock(&pool->lock);
    CURRENT_QUERY(running->query);
    StepOutcome outcome = STEP_MORE;
    Status status = running->job->step(running->job->context, slot, &outcome);
    mutex_lock(&pool->lock);
    failure_keep(&running->failure, status);
    running->slots[slot].state = after[outcome];
    running->busy_count -= slot != 0;
    running->leader_steps += slot == 0;
    if (slot != 0) {
        event_raise(&pool->step_ended);
    } else if (find_ready_slot(running) != 0) {
        event_raise(&pool->work_added);
    }
}

static bool step_next_job(Pool *pool) {
    for (Running *running = pool->jobs; running != NULL; running = running->next) {
        size_t slot = find_ready_slot(running);
        if (slot != 0) {
            jobs_remove(pool, running);
            jobs_append(pool, running);
            step_slot(pool, running, slot);
            return true;
        }
    }
    return false;
}

static void worker_main(void *context) {
    Pool *pool = context;
    LOCK_GUARD(&pool->lock);
    while (!pool->is_closing) {
        if (!step_next_job(pool)) {
            event_wait(&pool->work_added, &pool->lock);
        }
    }
}

Status pool_open(size_t thread_count, Pool **out) {
    ASSERT(thread_count > 0);
    Pool *pool = heap_allocate(sizeof(Pool) + (thread_count * sizeof(Thread *)));
    pool->thread_count = thread_count;
    for (size_t index = 0; index + 1 < thread_count; index++) {
        Status status = thread_start("dory-worker", worker_main, pool, &pool->workers[index]);
        if (status != OK) {
            pool_close(pool);
            return status;
        }
    }
    *out = pool;
    return OK;
}

void pool_close(Pool *pool) {
    if (pool == NULL) {
        return;
    }
    mutex_lock(&pool->lock);
    ASSERT(pool->jobs == NULL);
    pool->is_closing = true;
    event_raise(&pool->work_added);
    mutex_unlock(&pool->lock);
    for (size_t index = 0; index + 1 < pool->thread_count; index++) {
        thread_join(pool->workers[index]);
    }
    free(pool);
}

size_t pool_thread_count(const Pool *pool) {
    return pool == NULL ? 1 : pool->thread_count;
}

MUST_CHECK static Status run_alone(const PoolJob *job) {
    StepOutcome outcome = STEP_MORE;
    while (outcome != STEP_DONE) {
        outcome = STEP_MORE;
        TRY(job->step(job->context, 0, &outcome));
    }
    return OK;
}

/* Once slot 0 is done its thread takes on the others, as the workers may be busy elsewhere. */
static void lead(Pool *pool, Running *running) {
    while (running->slots[0].state != SLOT_DONE && running->failure.status == OK) {
        step_slot(pool, running, 0);
    }
    size_t slot = find_ready_slot(running);
    while (slot != 0 || running->busy_count > 0) {
        if (slot != 0) {
            step_slot(pool, running, slot);
        } else {
            event_wait(&pool->step_ended, &pool->lock);
        }
        slot = find_ready_slot(running);
    }
}

Status pool_run(Pool *pool, const PoolJob *job) {
    if (pool_thread_count(pool) == 1 || job->slot_count <= 1) {
        return run_alone(job);
    }
    Running running = {.job = job,
                       .query = current_query(),
                       .slots = heap_allocate(job->slot_count * sizeof(Slot))};
    mutex_lock(&pool->lock);
    jobs_append(pool, &running);
    event_raise(&pool->work_added);
    lead(pool, &running);
    jobs_remove(pool, &running);
    mutex_unlock(&pool->lock);
    free(running.slots);
    return failure_raise(&running.failure);
}

typedef struct TaskList {
    Status (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} TaskList;

MUST_CHECK static Status step_task(void *context, size_t slot, StepOutcome *outcome) {
    (void)slot;
    TaskList *tasks = context;
    size_t index = atomic_fetch_add(&tasks->next, 1);
    *outcome = index + 1 < tasks->count ? STEP_MORE : STEP_DONE;
    return index < tasks->count ? tasks->task(tasks->context, index) : OK;
}

Status pool_for_each(Pool *pool, size_t slot_count, size_t task_count,
                     Status (*task)(void *context, size_t index), void *context) {
    TaskList tasks = {.task = task, .context = context, .count = task_count};
    PoolJob job = {
        .slot_count = LESSER(slot_count, task_count), .step = step_task, .context = &tasks};
    return pool_run(pool, &job);
}
