#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/file_system.h"
#include "io/mapping_cache.h"
#include "segment/footer.h"
#include "segment/sidecar.h"
#include "support/check.h"
#include "support/fragile_disk.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIDE (((Int128)1 << 120) + 5)

static const SidecarSource SOURCE = {7, 1000, GROUP_ROWS + 1, 0xabcdef};

/* The ids are out of order and have gaps, as after columns have been added and dropped. */
static Buffer build_sample(uint64_t row_count) {
    StoredPage pages[] = {{.offset = 10, .size_bytes = 20}, {.offset = 30, .size_bytes = 40}};
    Bounds texts[] = {{.has_range = true, .low.text = bytes_of(""), .high.text = bytes_of("pear")},
                      {.only_nulls = true}};
    Bounds decimals[] = {{.has_range = true, .low.integer = -WIDE, .high.integer = -1},
                         {.has_range = true, .no_nulls = true, .high.integer = WIDE}};
    Bounds reals[] = {{.has_range = true, .low.real = -0.5, .high.real = 1e300}, {0}};
    SegmentColumn columns[] = {
        {9, LAYOUT_STRING, .null_count = 1, .pages = pages, .zones = texts},
        {1, LAYOUT_I128, .pages = pages, .zones = decimals},
        {4, LAYOUT_F64, .pages = pages, .zones = reals},
    };
    for (size_t index = 0; row_count > 0 && index < COUNT_OF(columns); index++) {
        columns[index].bounds = columns[index].zones[0];
    }
    SidecarSource source = SOURCE;
    source.row_count = row_count;
    Buffer bytes = {0};
    Footer footer = {.row_count = row_count, .column_count = COUNT_OF(columns), .columns = columns};
    assert_ok(sidecar_build(&source, &footer, &bytes));
    assert_ok(sidecar_verify(&source, buffer_bytes(&bytes)));
    return bytes;
}

static void bounds_of_every_kind_read_back(void **state) {
    (void)state;
    CLEANUP(buffer_free) Buffer bytes = build_sample(SOURCE.row_count);
    const Sidecar *sidecar = (const Sidecar *)bytes.data;
    const ColumnRecord *text = sidecar_find_column(sidecar, 9);
    assert_int_equal(sidecar_zone(sidecar, text, 0).low.text.length, 0);
    assert_true(bytes_equal(sidecar_bounds(sidecar, text).high.text, bytes_of("pear")));
    assert_true(sidecar_zone(sidecar, text, 1).only_nulls);
    assert_int_equal(column_record_null_count(text), 1);
    assert_int_equal(sidecar_page(sidecar, text, 1).offset, 30);
    assert_int_equal(sidecar_page(sidecar, text, 1).value_count, 1);
    const ColumnRecord *decimal = sidecar_find_column(sidecar, 1);
    assert_true(sidecar_zone(sidecar, decimal, 0).low.integer == -WIDE);
    assert_true(sidecar_zone(sidecar, decimal, 1).high.integer == WIDE);
    assert_true(sidecar_zone(sidecar, sidecar_find_column(sidecar, 4), 0).high.real == 1e300);
    assert_null(sidecar_find_column(sidecar, 2));
    assert_null(sidecar_find_column(sidecar, 10));
}

static void a_segment_may_have_no_rows(void **state) {
    (void)state;
    CLEANUP(buffer_free) Buffer bytes = build_sample(0);
    const Sidecar *sidecar = (const Sidecar *)bytes.data;
    assert_int_equal(sidecar_column_count(sidecar), 3);
    assert_false(sidecar_bounds(sidecar, sidecar_find_column(sidecar, 9)).has_range);
}

static void any_damage_and_any_other_source_is_refused(void **state) {
    (void)state;
    CLEANUP(buffer_free) Buffer bytes = build_sample(SOURCE.row_count);
    for (size_t position = 0; position < bytes.size; position++) {
        assert_int_equal(sidecar_verify(&SOURCE, bytes_at(bytes.data, position)), ER_TABLE_CORRUPT);
        bytes.data[position] ^= 1U << (position % 8);
        assert_int_equal(sidecar_verify(&SOURCE, buffer_bytes(&bytes)), ER_TABLE_CORRUPT);
        bytes.data[position] ^= 1U << (position % 8);
    }
    SidecarSource other = SOURCE;
    other.fingerprint++;
    assert_int_equal(sidecar_verify(&other, buffer_bytes(&bytes)), ER_TABLE_CORRUPT);
}

static Status accept(const void *context, Bytes bytes) {
    (void)context;
    (void)bytes;
    return OK;
}

static void mappings_are_capped_and_outlast_their_readers(void **state) {
    (void)state;
    CLEANUP(file_close) File *file = NULL;
    assert_ok(fragile_disk.open(&fragile_disk, "/a", FILE_CREATE, &file));
    assert_ok(fragile_disk.write(file, 0, bytes_of("x")));
    MappingCache *cache = mapping_cache_create(&fragile_disk, 2);
    Mapping mappings[3] = {0};
    assert_ok(mapping_open(cache, &mappings[0], "/a", accept, NULL));
    assert_ok(mapping_open(cache, &mappings[1], "/a", accept, NULL));
    assert_true(mapping_pin(cache, &mappings[1]));
    mapping_unpin(cache, &mappings[1]);
    assert_int_equal(mapping_open(cache, &mappings[2], "/a", accept, NULL), ER_OUT_OF_RESOURCES);
    mapping_unpin(cache, &mappings[1]);
    assert_ok(mapping_open(cache, &mappings[2], "/a", accept, NULL));
    assert_false(mapping_pin(cache, &mappings[1]));
    assert_int_equal(mappings[0].bytes.data[0], 'x');
    assert_int_equal(mapping_cache_count(cache), 2);
    for (size_t index = 0; index < COUNT_OF(mappings); index += 2) {
        mapping_unpin(cache, &mappings[index]);
        mapping_close(cache, &mappings[index]);
    }
    mapping_cache_destroy(cache);
    fragile_disk_format();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_of_every_kind_read_back),
        cmocka_unit_test(a_segment_may_have_no_rows),
        cmocka_unit_test(any_damage_and_any_other_source_is_refused),
        cmocka_unit_test(mappings_are_capped_and_outlast_their_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
