#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "support/check.h"
#include "support/fragile_disk.h"
#include "table/snapshot.h"
#include "table/store.h"
#include "table/writer.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum {
    FILE_ROWS = 5000, /* Too many for a segment to lie in the catalog. */
    COMMIT_COUNT = 18,
};

static const ColumnDef COLUMN = {.name = "k", .type = {.id = TYPE_BIGINT}};
static const TableSchema SCHEMA = {.columns = &COLUMN, .column_count = 1, .key_count = 1};

static Budget budget;
static Store *store;

static void close_store(void) {
    store_close(store);
    store = NULL;
    assert_int_equal(budget.used_bytes, 0);
}

MUST_CHECK static Status open_store(void) {
    TRY(store_open_on(&fragile_disk, "/data", &budget, &store));
    TRY(store_create_database(store, "d", true));
    return store_create_table(store, "d", "t", &SCHEMA, true);
}

static int erase(void **state) {
    (void)state;
    close_store();
    fragile_disk_format();
    return 0;
}

static void end_query(Query **query) {
    query_destroy(*query);
}

MUST_CHECK static Status open_writer(Query *query, const char *label, TableWriter **out) {
    Snapshot *table = NULL;
    TRY(store_pin(store, query, "d", "t", &table));
    return table_writer_open(store, query, table, label, out);
}

MUST_CHECK static Status add_rows(TableWriter *writer, int64_t value, size_t row_count) {
    static int64_t values[FILE_ROWS + (READ_PADDING / sizeof(int64_t))];
    for (size_t row = 0; row < row_count; row++) {
        values[row] = value;
    }
    Vector vector = {.layout = LAYOUT_I64, .values = values};
    return table_writer_add(writer, &(Batch){&vector, 1, row_count}, NULL);
}

/* Every commit has a small segment, so that they come to be merged, and some have files too. */
static size_t files_of(size_t number) {
    return number % 8 == 1 ? 2 : 0;
}

MUST_CHECK static Status commit_numbered(size_t number) {
    CLEANUP(end_query) Query *query = query_create(&budget, NULL);
    char label[32];
    snprintf(label, sizeof label, "load-%zu", number);
    TableWriter *writer = NULL;
    TRY(open_writer(query, label, &writer));
    TRY(add_rows(writer, (int64_t)number, 300));
    for (size_t file = 0; file < files_of(number); file++) {
        TRY(add_rows(writer, (int64_t)number, FILE_ROWS));
    }
    return table_writer_commit(writer);
}

/* Counts the rows of each commit, and the files that they lie in. */
MUST_CHECK static Status tally(const Snapshot *table, size_t *row_counts, size_t *file_count) {
    for (size_t i = 0; i < table->segments.count; i++) {
        const SegmentFacts *facts = segment_facts(table->segments.items[i]);
        *file_count += facts->image.length == 0;
        CLEANUP(column_free) Column values = column_create(LAYOUT_I64, NULL);
        CLEANUP(column_reader_close) ColumnReader reader = {0};
        TRY(column_reader_seek(&reader, table->segments.items[i], 1, LAYOUT_I64, 0));
        TRY(column_reader_copy(&reader, NULL, facts->row_count, &values));
        for (size_t row = 0; row < values.row_count; row++) {
            row_counts[((const int64_t *)values.values.data)[row]]++;
        }
    }
    return OK;
}

MUST_CHECK static Status tally_table(size_t *row_counts, size_t *file_count) {
    CLEANUP(end_query) Query *query = query_create(&budget, NULL);
    Snapshot *table = NULL;
    TRY(store_pin(store, query, "d", "t", &table));
    return tally(table, row_counts, file_count);
}

/* Every acknowledged commit is there, and any other is there whole, with its label, or not at all.
 */
static void check_commits(const bool *is_acknowledged) {
    size_t row_counts[COMMIT_COUNT] = {0};
    size_t file_count = 0;
    assert_ok(tally_table(row_counts, &file_count));
    assert_int_equal(fragile_disk_count(".segment"), file_count);
    for (size_t number = 0; number < COMMIT_COUNT; number++) {
        bool is_present = is_acknowledged[number] || row_counts[number] > 0;
        assert_int_equal(row_counts[number], is_present ? 300 + (files_of(number) * FILE_ROWS) : 0);
        assert_int_equal(commit_numbered(number), is_present ? ER_LABEL_EXISTS : OK);
    }
}

/* Returns whether the fault came before the work was over. */
static bool survive_fault(size_t change_count, bool is_lasting) {
    bool is_acknowledged[COMMIT_COUNT] = {0};
    fragile_disk_fail_after(change_count, is_lasting);
    if (open_store() == OK) {
        for (size_t number = 0; number < COMMIT_COUNT; number++) {
            Status status = commit_numbered(number);
            assert_true(status == OK || status == ER_DISK_FULL);
            is_acknowledged[number] = status == OK;
        }
    }
    close_store();
    bool has_struck = fragile_disk_repair();
    fragile_disk_lose_power(change_count);
    assert_ok(open_store());
    check_commits(is_acknowledged);
    erase(NULL);
    return has_struck;
}

static void power_may_fail_at_any_change(void **state) {
    (void)state;
    size_t change_count = 0;
    while (survive_fault(change_count, true)) {
        change_count++;
    }
    assert_true(change_count > 100);
}

static void any_one_change_may_fail(void **state) {
    (void)state;
    size_t change_count = 0;
    while (survive_fault(change_count, false)) {
        change_count++;
    }
    assert_true(change_count > 100);
}

static void an_abandoned_write_leaves_nothing(void **state) {
    (void)state;
    assert_ok(open_store());
    Query *query = query_create(&budget, NULL);
    TableWriter *writer = NULL;
    assert_ok(open_writer(query, "load-0", &writer));
    assert_ok(add_rows(writer, 0, FILE_ROWS));
    assert_int_equal(fragile_disk_count(".segment"), 1);
    assert_int_equal(commit_numbered(0), ER_LABEL_EXISTS);
    query_destroy(query);
    check_commits((bool[COMMIT_COUNT]){0});
}

static void a_snapshot_outlives_its_table(void **state) {
    (void)state;
    assert_ok(open_store());
    assert_ok(commit_numbered(1));
    Query *query = query_create(&budget, NULL);
    Snapshot *table = NULL;
    TableWriter *writer = NULL;
    assert_ok(store_pin(store, query, "d", "t", &table));
    assert_ok(open_writer(query, NULL, &writer));
    assert_ok(add_rows(writer, 2, FILE_ROWS));
    assert_ok(store_drop_table(store, "d", "t", false));
    assert_ok(store_create_table(store, "d", "t", &SCHEMA, false));
    assert_int_equal(table_writer_commit(writer), ER_NO_SUCH_TABLE);

    size_t row_counts[COMMIT_COUNT] = {0};
    size_t file_count = 0;
    assert_ok(tally(table, row_counts, &file_count));
    assert_int_equal(row_counts[1], 300 + (2 * FILE_ROWS));
    query_destroy(query);
    assert_int_equal(fragile_disk_count(".segment"), 0);
}

static void small_commits_are_merged(void **state) {
    (void)state;
    assert_ok(open_store());
    for (int64_t number = 0; number < 600; number++) {
        CLEANUP(end_query) Query *query = query_create(&budget, NULL);
        TableWriter *writer = NULL;
        assert_ok(open_writer(query, NULL, &writer));
        assert_ok(add_rows(writer, number % 2, 1));
        assert_ok(table_writer_commit(writer));
    }
    CLEANUP(end_query) Query *query = query_create(&budget, NULL);
    Snapshot *table = NULL;
    assert_ok(store_pin(store, query, "d", "t", &table));
    assert_in_range(table->segments.count, 1, 45);
    size_t row_counts[2] = {0};
    size_t file_count = 0;
    assert_ok(tally(table, row_counts, &file_count));
    assert_int_equal(row_counts[0], 300);
    assert_int_equal(row_counts[1], 300);
    assert_int_equal(file_count, 0);
}

static void a_damaged_catalog_is_refused_or_unharmed(void **state) {
    (void)state;
    assert_ok(open_store());
    assert_ok(commit_numbered(1));
    close_store();
    Buffer *catalog = fragile_disk_contents("catalog.db");
    size_t refused_count = 0;
    for (size_t position = 0; position < catalog->size; position += position < 100 ? 1 : 97) {
        catalog->data[position] ^= 0x10;
        size_t row_counts[COMMIT_COUNT] = {0};
        size_t file_count = 0;
        bool is_refused = open_store() != OK || tally_table(row_counts, &file_count) != OK;
        assert_true(is_refused || row_counts[1] == 300 + (2 * FILE_ROWS));
        assert_int_equal(fragile_disk_count(".segment"), 2);
        refused_count += is_refused;
        close_store();
        catalog->data[position] ^= 0x10;
    }
    assert_true(refused_count > 100);
    catalog->size = 0;
    assert_int_equal(open_store(), ER_TABLE_CORRUPT);
    assert_int_equal(fragile_disk_count(".segment"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(power_may_fail_at_any_change, erase),
        cmocka_unit_test_teardown(any_one_change_may_fail, erase),
        cmocka_unit_test_teardown(an_abandoned_write_leaves_nothing, erase),
        cmocka_unit_test_teardown(a_snapshot_outlives_its_table, erase),
        cmocka_unit_test_teardown(small_commits_are_merged, erase),
        cmocka_unit_test_teardown(a_damaged_catalog_is_refused_or_unharmed, erase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
