/* Budgets, large blocks, arenas and the pool. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/status.h"
#include "support/check.h"
#include "support/random.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    THREADS = 4,
    BLOCKS = 48,
    TASKS_MAX = 200,
    REPEATS = 20000,
};

static void a_refused_charge_changes_no_level(void **state) {
    (void)state;
    Budget root = {.name = "root", .limit_bytes = 1000};
    Budget middle = {.parent = &root};
    Budget leaves[] = {{.limit_bytes = 600, .parent = &middle},
                       {.limit_bytes = 700, .parent = &middle}};
    size_t held[] = {0, 0};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        size_t leaf = random_below(&seed, 2);
        size_t bytes = random_below(&seed, 800);
        bool fits = held[leaf] + bytes <= leaves[leaf].limit_bytes &&
                    held[0] + held[1] + bytes <= root.limit_bytes;
        assert_int_equal(budget_charge(&leaves[leaf], bytes), fits ? OK : ER_OUT_OF_RESOURCES);
        held[leaf] += fits ? bytes : 0;
        size_t released = random_below(&seed, (held[leaf] / 2) + 1);
        budget_release(&leaves[leaf], released);
        held[leaf] -= released;
        assert_int_equal(leaves[leaf].used_bytes, held[leaf]);
        assert_int_equal(middle.used_bytes, held[0] + held[1]);
        assert_int_equal(root.used_bytes, held[0] + held[1]);
    }
    assert_in_range(root.peak_bytes, 900, 1000);
    assert_int_equal(budget_limit(&middle), 1000);
}

typedef struct Cache {
    Budget budget;
    size_t held_bytes;
} Cache;

static size_t evict_a_little(void *context, size_t wanted_bytes) {
    Cache *cache = context;
    size_t freed_bytes = LESSER(LESSER(wanted_bytes, 7), cache->held_bytes);
    cache->held_bytes -= freed_bytes;
    budget_release(&cache->budget, freed_bytes);
    return freed_bytes;
}

static void a_charge_reclaims_only_what_it_needs(void **state) {
    (void)state;
    Cache cache = {{.limit_bytes = 100, .reclaim = evict_a_little, .reclaim_context = &cache}, 90};
    assert_ok(budget_charge(&cache.budget, 90));
    assert_int_equal(budget_charge(&cache.budget, 101), ER_OUT_OF_RESOURCES);
    assert_int_equal(cache.held_bytes, 90);
    assert_ok(budget_charge(&cache.budget, 40));
    assert_int_equal(cache.held_bytes, 60);
    assert_false(budget_force(&cache.budget, 70));
    assert_int_equal(cache.budget.used_bytes, 110);
}

/* Even tasks ask for what never fits, and odd ones for what always does. */
static Status charge_repeatedly(void *budget, size_t index) {
    for (size_t round = 0; round < REPEATS; round++) {
        if (index % 2 == 1) {
            TRY(budget_charge(budget, 1));
            budget_release(budget, 1);
        } else if (budget_charge(budget, 1000) == OK) {
            return fail(ER_UNKNOWN, "The limit did not hold");
        }
    }
    return OK;
}

static void a_charge_that_cannot_fit_fails_alone(void **state) {
    Budget budget = {.limit_bytes = 1000};
    assert_ok(budget_charge(&budget, 1));
    assert_ok(pool_for_each(*state, THREADS, 16, charge_repeatedly, &budget));
    assert_int_equal(budget.used_bytes, 1);
}

static bool is_filled(const uint8_t *bytes, size_t length, uint8_t mark) {
    return length == 0 || (bytes[0] == mark && memcmp(bytes, bytes + 1, length - 1) == 0);
}

static void blocks_keep_their_bytes_through_growth_and_purging(void **state) {
    (void)state;
    Budget budget = {0};
    Buffer buffers[BLOCKS] = {0};
    memory_set_resident_limit(1 << 20);
    uint64_t seed = 2;
    for (size_t round = 0; round < 3000; round++) {
        uint8_t mark = (uint8_t)random_below(&seed, BLOCKS);
        Buffer *buffer = &buffers[mark];
        buffer->budget = &budget;
        assert_true(is_filled(buffer->data, buffer->size, mark));
        if (random_below(&seed, 3) == 0) {
            buffer_free(buffer);
        } else {
            size_t kept_bytes = buffer->size;
            size_t added_bytes = random_below(&seed, UINT64_C(1) << random_below(&seed, 21));
            assert_ok(buffer_resize(buffer, kept_bytes + added_bytes));
            assert_int_equal((uintptr_t)buffer->data % 16, 0);
            memset(buffer->data + kept_bytes, mark, added_bytes);
            memset(buffer->data + buffer->capacity, UINT8_MAX, READ_PADDING);
        }
        if (round % 500 < 2) {
            memory_trim_if_idle();
            memory_trim_if_idle();
        }
    }
    for (size_t index = 0; index < BLOCKS; index++) {
        buffer_free(&buffers[index]);
    }
    assert_int_equal(budget.used_bytes, 0);
    memory_set_resident_limit(SIZE_MAX);
}

static void an_arena_gives_zeros_even_over_its_budget(void **state) {
    (void)state;
    Budget budget = {.limit_bytes = 100000};
    uint64_t seed = 3;
    for (size_t round = 0; round < 4; round++) {
        Arena *arena = arena_create(&budget);
        while (budget.used_bytes < 10 * budget.limit_bytes) {
            size_t size_bytes = random_below(&seed, UINT64_C(1) << random_below(&seed, 17));
            uint8_t *object = arena_allocate(arena, size_bytes);
            assert_int_equal((uintptr_t)object % 16, 0);
            assert_true(is_filled(object, size_bytes, 0));
            memset(object, UINT8_MAX, size_bytes);
            assert_int_equal(arena_check(arena),
                             budget.used_bytes > budget.limit_bytes ? ER_OUT_OF_RESOURCES : OK);
        }
        arena_destroy(arena);
        assert_int_equal(budget.used_bytes, 0);
    }
}

static void double_it(void *number) {
    *(int *)number *= 2;
}

static void add_three(void *number) {
    *(int *)number += 3;
}

static void deferred_calls_run_newest_first(void **state) {
    (void)state;
    int number = 1;
    Arena *arena = arena_create(NULL);
    arena_defer(arena, double_it, &number);
    arena_defer(arena, add_three, &number);
    arena_destroy(arena);
    assert_int_equal(number, 8);
}

typedef struct Tally {
    atomic_int calls[TASKS_MAX];
    size_t failing_index;
} Tally;

static Status count_call(void *context, size_t index) {
    Tally *tally = context;
    tally->calls[index]++;
    return index == tally->failing_index ? fail(ER_UNKNOWN, "Task %zu failed", index) : OK;
}

/* Runs on any thread of the pool, so it may not use cmocka's assertions. */
static Status run_inner_job(void *pool, size_t index) {
    uint64_t seed = index;
    size_t task_count = random_below(&seed, TASKS_MAX);
    Tally tally = {.failing_index = SIZE_MAX};
    TRY(pool_for_each(pool, 1 + random_below(&seed, 8), task_count, count_call, &tally));
    for (size_t task = 0; task < TASKS_MAX; task++) {
        if (tally.calls[task] != (task < task_count)) {
            return fail(ER_UNKNOWN, "Task %zu of job %zu ran the wrong number of times", task,
                        index);
        }
    }
    return OK;
}

static void jobs_within_jobs_run_each_task_once(void **state) {
    assert_ok(pool_for_each(*state, THREADS, 300, run_inner_job, *state));
    assert_ok(pool_for_each(NULL, THREADS, 10, run_inner_job, NULL));
}

static void a_failure_reaches_the_caller_with_its_message(void **state) {
    for (size_t round = 0; round < 50; round++) {
        Tally tally = {.failing_index = 77};
        status_set_message("stale");
        assert_int_equal(pool_for_each(*state, THREADS, TASKS_MAX, count_call, &tally), ER_UNKNOWN);
        assert_string_equal(status_message(), "Task 77 failed");
    }
}

/* Slot 0 supplies items, as from the network, and the others block whenever there are none. */
typedef struct Feed {
    atomic_int supplied_count;
    atomic_int waiting_count;
    atomic_int taken_count;
    atomic_bool is_unfinished[THREADS];
} Feed;

static Status step_feed(void *context, size_t slot, StepOutcome *outcome) {
    Feed *feed = context;
    bool has_ended = feed->supplied_count == REPEATS;
    if (slot == 0 && !has_ended) {
        feed->waiting_count++;
        feed->supplied_count++;
        return OK;
    }
    int taken_count = atomic_exchange(&feed->waiting_count, 0);
    feed->taken_count += taken_count;
    if (taken_count == 0) {
        *outcome = has_ended ? STEP_DONE : STEP_BLOCKED;
    }
    feed->is_unfinished[slot] = *outcome != STEP_DONE;
    return OK;
}

static void a_blocked_slot_is_stepped_until_it_is_done(void **state) {
    Feed feed = {0};
    assert_ok(
        pool_run(*state, &(PoolJob){.slot_count = THREADS, .step = step_feed, .context = &feed}));
    assert_int_equal(feed.taken_count, REPEATS);
    for (size_t slot = 0; slot < THREADS; slot++) {
        assert_false(feed.is_unfinished[slot]);
    }
}

static int open_pool(void **state) {
    return pool_open(THREADS, (Pool **)state) == OK ? 0 : -1;
}

static int close_pool(void **state) {
    pool_close(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_charge_changes_no_level),
        cmocka_unit_test(a_charge_reclaims_only_what_it_needs),
        cmocka_unit_test(a_charge_that_cannot_fit_fails_alone),
        cmocka_unit_test(blocks_keep_their_bytes_through_growth_and_purging),
        cmocka_unit_test(an_arena_gives_zeros_even_over_its_budget),
        cmocka_unit_test(deferred_calls_run_newest_first),
        cmocka_unit_test(jobs_within_jobs_run_each_task_once),
        cmocka_unit_test(a_failure_reaches_the_caller_with_its_message),
        cmocka_unit_test(a_blocked_slot_is_stepped_until_it_is_done),
    };
    return cmocka_run_group_tests(tests, open_pool, close_pool);
}
