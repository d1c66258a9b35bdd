/* Dynamic partitions and the recycle bin, under a clock that the test sets. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/partition.h"
#include "engine/access/login.h"
#include "engine/define/upkeep.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "support/check.h"
#include "support/fragile_disk.h"
#include "table/store.h"
#include "types/calendar.h"
#include "types/text_input.h"

#include <stddef.h>
#include <stdint.h>

static Engine *engine;
static Session *session;
static Arena *arena;

static Status ignore_completion(void *context, const Completion *completion) {
    (void)context;
    (void)completion;
    return OK;
}

MUST_CHECK static Status run(const char *sql) {
    return session_execute(session, bytes_of(sql), &(Responder){.complete = ignore_completion});
}

static void open_engine(void) {
    EngineOptions options = {.data_directory = "/data", .files = &fragile_disk, .thread_count = 1};
    assert_ok(engine_open(&options, &engine));
    assert_ok(session_open(engine, &(Client){.host = "", .address = ""}, &session));
    session_log_in_as_owner(session);
    assert_ok(run("CREATE DATABASE IF NOT EXISTS d; USE d"));
}

static void close_engine(void) {
    session_close(session);
    engine_close(engine);
}

static int set_up(void **state) {
    (void)state;
    arena = arena_create(NULL);
    fragile_disk_format();
    open_engine();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    close_engine();
    arena_destroy(arena);
    fragile_disk_format();
    return 0;
}

/* The live partitions of the table t, each with its start, after a round at the time `utc`. */
static const char *partitions_at(const char *utc) {
    int64_t now_us = 0;
    assert_true(parse_datetime(bytes_of(utc), 0, "UTC", &now_us));
    definitions_upkeep(engine, now_us);
    Snapshot *table = NULL;
    assert_ok(store_retain(engine_store(engine), (TableName){"d", "t"}, &table));
    PartitionScheme scheme = partition_scheme(snapshot_schema(table));
    Text text = {.arena = arena};
    for (size_t index = 0; index < snapshot_partition_count(table); index++) {
        const PartitionDef *partition = snapshot_partition(table, index).definition;
        if (partition->state == PARTITION_LIVE) {
            text_printf(&text, "%s%s", index > 0 ? " " : "", partition->name);
            partition_key_format(&scheme, partition->keys[0], &text);
        }
    }
    snapshot_release(table);
    return text_string(&text);
}

static void create(const char *name, const char *type, const char *unit, const char *more) {
    assert_ok(
        run(arena_printf(arena,
                         "CREATE TABLE %s (c %s) PARTITION BY RANGE (c) () PROPERTIES ("
                         "'dynamic_partition.time_unit' = '%s', 'dynamic_partition.prefix' = 'p', "
                         "'dynamic_partition.start' = '-1', 'dynamic_partition.end' = '1', "
                         "'dynamic_partition.time_zone' = 'Asia/Tokyo' %s)",
                         name, type, unit, more)));
}

static void each_unit_is_cut_and_named_in_the_zone_of_the_table(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"DATETIME", "HOUR", "",
         "p2100010100(\"2100-01-01 00:00:00\") p2100010101(\"2100-01-01 01:00:00\")"},
        {"INT", "DAY", "", "p21000101(\"21000101\") p21000102(\"21000102\")"},
        {"DATE", "WEEK", ", 'dynamic_partition.start_day_of_week' = '6'",
         "p2099_52(\"2099-12-26\") p2100_01(\"2100-01-02\")"},
        {"DATE", "MONTH", ", 'dynamic_partition.start_day_of_month' = '15'",
         "p209912(\"2099-12-15\") p210001(\"2100-01-15\")"},
        {"DATE", "YEAR", "", "p2100(\"2100-01-01\") p2101(\"2101-01-01\")"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        create("t", cases[index][0], cases[index][1], cases[index][2]);
        assert_string_equal(partitions_at("2099-12-31 15:30:00"), cases[index][3]);
        assert_ok(run("DROP TABLE t FORCE"));
    }
}

static void the_window_moves_after_a_rename_and_a_restart(void **state) {
    (void)state;
    create("first", "DATE", "YEAR", "");
    assert_ok(run("ALTER TABLE first RENAME t"));
    close_engine();
    open_engine();
    assert_string_equal(partitions_at("2100-06-01"), "p2100(\"2100-01-01\") p2101(\"2101-01-01\")");
    const char *moved = "p2101(\"2101-01-01\") p2102(\"2102-01-01\") p2103(\"2103-01-01\")";
    assert_string_equal(partitions_at("2102-06-01"), moved);
    assert_ok(run("ALTER TABLE t SET ('dynamic_partition.enable' = 'false')"));
    assert_string_equal(partitions_at("2200-06-01"), moved);
}

static void the_recycle_bin_keeps_things_for_a_day(void **state) {
    (void)state;
    static const char drop[] = "ALTER TABLE t DROP PARTITION p; DROP TABLE u; DROP DATABASE e";
    static const char *const recoveries[] = {"RECOVER PARTITION p FROM t", "RECOVER TABLE u",
                                             "RECOVER DATABASE e"};
    assert_ok(run("CREATE TABLE t (n INT) PARTITION BY LIST (n) (PARTITION p VALUES IN (1));"
                  "CREATE TABLE u (n INT); CREATE DATABASE e"));
    for (int64_t hours = 23; hours <= 25; hours += 2) {
        assert_ok(run(drop));
        definitions_upkeep(engine, clock_wall_us() + (hours * US_PER_DAY / 24));
        for (size_t index = 0; index < COUNT_OF(recoveries); index++) {
            assert_int_equal(run(recoveries[index]) == OK, hours < 24);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_unit_is_cut_and_named_in_the_zone_of_the_table, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_window_moves_after_a_rename_and_a_restart, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_recycle_bin_keeps_things_for_a_day, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
