#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "io/page_cache.h"
#include "kernel/isa.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "segment/sketch.h"
#include "segment/writer.h"
#include "support/check.h"
#include "support/random.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT_ID = 7,
    COLUMN_ID = 1,
};

typedef enum Spread {
    SPREAD_ONE,
    SPREAD_FEW,
    SPREAD_MULTIPLES,
    SPREAD_RISING,
    SPREAD_ANY,
    SPREAD_COUNT,
} Spread;

/* A segment of one column, and the values that went into it. */
typedef struct Specimen {
    Budget budget;
    SegmentHome home;
    Column values;
    uint32_t *order; /* Or NULL. */
    Buffer image;
    uint64_t fingerprint;
    uint64_t seed;
} Specimen;

static uint64_t next_number(Spread spread, size_t row, uint64_t *seed) {
    switch (spread) {
    case SPREAD_ONE:
        return 42;
    case SPREAD_FEW:
        return random_below(seed, 9) - 4;
    case SPREAD_MULTIPLES:
        return (random_below(seed, 300) - 100) * 100;
    case SPREAD_RISING:
        return row / 3;
    default:
        return random_next(seed);
    }
}

static Value next_value(Layout layout, Spread spread, size_t row, uint64_t *seed, char text[128]) {
    static const double oddities[] = {NAN, INFINITY, -INFINITY, -0.0, 1e300, 5e-324, 1.0 / 3};
    int64_t number = (int64_t)next_number(spread, row, seed);
    if (layout == LAYOUT_STRING) {
        int width = spread == SPREAD_RISING ? 9 : (int)((uint64_t)number % 90);
        int length = snprintf(text, 128, "%0*lld\xff", width, (long long)number);
        return (Value){.text = bytes_at(text, number == 0 ? 0 : (size_t)length)};
    }
    if (layout_is_float(layout)) {
        bool is_odd = spread != SPREAD_ONE && random_below(seed, 50) == 0;
        return (Value){.real = is_odd ? oddities[row % COUNT_OF(oddities)] : (double)number / 100};
    }
    bool is_wide = layout == LAYOUT_I128 && spread == SPREAD_ANY;
    return (Value){.integer = is_wide ? (Int128)number * (int64_t)random_next(seed) : number};
}

static Status append_piece(void *image, Bytes piece, bool is_last) {
    (void)is_last;
    return buffer_append(image, piece.data, piece.length);
}

static Status give_values(const void *values, size_t position, Column *scratch, Vector *out) {
    (void)position;
    (void)scratch;
    *out = column_vector(values);
    return OK;
}

MUST_CHECK static Status write_image(Specimen *specimen, Budget *budget) {
    SegmentInput input = {specimen->values.row_count, 1,
                          &(uint32_t){COLUMN_ID},     give_values,
                          &specimen->values,          specimen->order};
    Query *query = query_create(budget, NULL);
    specimen->image.size = 0;
    Status status =
        segment_write(query, SEGMENT_ID, &input, (SegmentSink){append_piece, &specimen->image},
                      &specimen->fingerprint);
    query_destroy(query);
    return status;
}

static void make(Specimen *specimen, Layout layout, Spread spread, size_t row_count,
                 unsigned null_percent) {
    specimen->home =
        (SegmentHome){.cache = page_cache_create(&specimen->budget), .budget = &specimen->budget};
    specimen->values = column_create(layout, NULL);
    for (size_t row = 0; row < row_count; row++) {
        char text[128];
        Value value = next_value(layout, spread, row, &specimen->seed, text);
        value.is_null = random_below(&specimen->seed, 100) < null_percent;
        assert_ok(column_append_value(&specimen->values, &value));
    }
    specimen->order = NULL;
    if (random_below(&specimen->seed, 2) == 0) {
        specimen->order = calloc(row_count, sizeof(uint32_t));
        for (size_t row = 0; row < row_count; row++) {
            specimen->order[row] = (uint32_t)(row_count - 1 - row);
        }
    }
    assert_ok(write_image(specimen, NULL));
}

static void discard(Specimen *specimen) {
    page_cache_destroy(specimen->home.cache);
    column_free(&specimen->values);
    buffer_free(&specimen->image);
    free(specimen->order);
    assert_int_equal(specimen->budget.used_bytes, 0);
}

static Segment *open_image(Specimen *specimen, size_t length) {
    SegmentFacts facts = {SEGMENT_ID, specimen->values.row_count, specimen->image.size,
                          specimen->fingerprint, bytes_at(specimen->image.data, length)};
    return segment_open(&specimen->home, &facts);
}

static Value wanted_value(const Specimen *specimen, const Vector *values, size_t row) {
    return vector_value(values, specimen->order != NULL ? specimen->order[row] : row);
}

static void check_value(Layout layout, Value found, Value wanted, const Bounds *zone) {
    assert_int_equal(found.is_null, wanted.is_null);
    assert_false(wanted.is_null ? zone->no_nulls : zone->only_nulls);
    if (wanted.is_null) {
        return;
    }
    assert_int_equal(value_compare(layout, &found, &wanted), 0);
    if (layout_is_float(layout)) {
        assert_int_equal(load_u64(&found.real), load_u64(&wanted.real));
    }
    assert_true(!zone->has_range || (value_compare(layout, &zone->low, &wanted) <= 0 &&
                                     value_compare(layout, &wanted, &zone->high) <= 0));
}

static void check_reads(Specimen *specimen, ColumnReader *reader, size_t row_count) {
    Vector values = column_vector(&specimen->values);
    Column scratch = column_create(values.layout, NULL);
    for (size_t first = 0; first < row_count; first += BATCH_ROWS) {
        uint32_t rows[BATCH_ROWS];
        bool is_listed = random_below(&specimen->seed, 2) == 0;
        size_t count = 0;
        for (size_t row = first; row < LESSER(first + BATCH_ROWS, row_count); count++) {
            rows[count] = (uint32_t)row;
            row += 1 + (is_listed ? random_below(&specimen->seed, 8) : 0);
        }
        Vector found;
        assert_ok(
            column_reader_read(reader, is_listed ? rows : NULL, first, count, &scratch, &found));
        for (size_t i = 0; i < count; i++) {
            Value wanted = wanted_value(specimen, &values, (reader->group * GROUP_ROWS) + rows[i]);
            Bounds zone = column_reader_zone(reader);
            check_value(values.layout, vector_value(&found, i), wanted, &zone);
        }
    }
    column_free(&scratch);
}

static void check_mask(Specimen *specimen, ColumnReader *reader, size_t row_count) {
    Vector values = column_vector(&specimen->values);
    uint64_t *seed = &specimen->seed;
    Value low = vector_value(&values, random_below(seed, specimen->values.row_count));
    Value high = vector_value(&values, random_below(seed, specimen->values.row_count));
    if (low.is_null || high.is_null) {
        return;
    }
    if (values.layout == LAYOUT_STRING) {
        high = low;
    } else if (layout_is_integer(values.layout)) {
        low.integer -= (Int128)random_below(seed, 3);
        high.integer += (Int128)random_below(seed, 3) - 1;
    }
    bool is_negated = random_below(seed, 2) == 0;
    uint64_t mask[GROUP_ROWS / 64];
    memset(mask, 0xfd, sizeof mask);
    bool applied = false;
    assert_ok(column_reader_mask(reader, &low, &high, is_negated, mask, &applied));
    for (size_t row = 0; row < row_count; row++) {
        Value value = wanted_value(specimen, &values, (reader->group * GROUP_ROWS) + row);
        bool passes =
            !value.is_null && (value_compare(values.layout, &low, &value) <= 0 &&
                               value_compare(values.layout, &value, &high) <= 0) != is_negated;
        assert_int_equal((mask[row / 64] >> (row % 64)) & 1, row % 8 != 1 && (passes || !applied));
    }
}

static void check_segment(Specimen *specimen) {
    static const char *const isas[] = {"baseline", "avx2", "auto"};
    Segment *segment = open_image(specimen, specimen->image.size);
    ColumnReader reader = {.wanted = {COLUMN_ID, specimen->values.layout}};
    for (size_t group = 0; group < group_count_of(specimen->values.row_count); group++) {
        size_t row_count = group_rows_of(specimen->values.row_count, group);
        assert_ok(column_reader_seek(&reader, segment, group, NULL));
        check_reads(specimen, &reader, row_count);
        for (size_t isa = 0; isa < COUNT_OF(isas); isa++) {
            assert_ok(cpu_limit_isa(isas[isa]));
            check_mask(specimen, &reader, row_count);
        }
    }
    column_reader_close(&reader);
    segment_release(segment);
}

static void every_layout_reads_back(void **state) {
    (void)state;
    static const struct {
        size_t row_count;
        unsigned null_percent;
    } sizes[] = {{1, 0}, {70, 100}, {65, 50}, {3000, 0}, {3000, 20}, {GROUP_ROWS + 900, 1}};
    Specimen specimen = {.seed = 1};
    for (Layout layout = LAYOUT_I8; layout <= LAYOUT_STRING; layout++) {
        for (Spread spread = SPREAD_ONE; spread < SPREAD_COUNT; spread++) {
            for (size_t i = 0; i < COUNT_OF(sizes); i++) {
                make(&specimen, layout, spread, sizes[i].row_count, sizes[i].null_percent);
                check_segment(&specimen);
                discard(&specimen);
            }
        }
    }
}

/* Touches every byte of a segment too small to have a stored sample. */
MUST_CHECK static Status read_whole(Specimen *specimen, size_t length, double *distinct_count) {
    Segment *segment = open_image(specimen, length);
    Column copy = column_create(specimen->values.layout, NULL);
    ColumnReader reader = {.wanted = {COLUMN_ID, specimen->values.layout}};
    Sketch sketch = {0};
    Status status = column_reader_seek(&reader, segment, 0, NULL);
    if (status == OK) {
        status = column_reader_copy(&reader, NULL, specimen->values.row_count, &copy);
    }
    if (status == OK) {
        status = column_reader_add_sketch(&reader, &sketch);
    }
    *distinct_count = status == OK ? sketch_estimate(&sketch) : 0;
    assert_int_equal(segment_verify(segment), status);
    column_reader_close(&reader);
    column_free(&copy);
    segment_release(segment);
    return status;
}

static void every_cut_and_changed_byte_is_noticed(void **state) {
    (void)state;
    Specimen specimen = {.seed = 2};
    double distinct_count = 0;
    for (Layout layout = LAYOUT_I8; layout <= LAYOUT_STRING; layout++) {
        make(&specimen, layout, SPREAD_FEW, 200, 10);
        size_t size = specimen.image.size;
        for (size_t position = 0; position < size; position++) {
            size_t length = GREATER(position, 1);
            assert_int_equal(read_whole(&specimen, length, &distinct_count), ER_TABLE_CORRUPT);
            specimen.image.data[position] ^= 1U << (position % 8);
            assert_int_equal(read_whole(&specimen, size, &distinct_count), ER_TABLE_CORRUPT);
            specimen.image.data[position] ^= 1U << (position % 8);
        }
        assert_ok(read_whole(&specimen, size, &distinct_count));
        discard(&specimen);
    }
}

static void the_sketch_is_close(void **state) {
    (void)state;
    Specimen specimen = {.seed = 3};
    for (size_t row_count = 30; row_count <= 30000; row_count *= 10) {
        make(&specimen, row_count == 3000 ? LAYOUT_STRING : LAYOUT_I64, SPREAD_RISING, row_count,
             0);
        double distinct_count = 0;
        assert_ok(read_whole(&specimen, specimen.image.size, &distinct_count));
        assert_true(fabs((distinct_count * 3 / (double)row_count) - 1) < 0.12);
        discard(&specimen);
    }
}

static void writing_fails_cleanly_under_any_budget(void **state) {
    (void)state;
    Specimen specimen = {.seed = 4};
    for (Layout layout = LAYOUT_I64; layout <= LAYOUT_STRING; layout++) {
        make(&specimen, layout, SPREAD_MULTIPLES, 5000, 10);
        Budget budget = {.limit_bytes = 1};
        for (Status status = write_image(&specimen, &budget); status != OK;) {
            assert_int_equal(status, ER_OUT_OF_RESOURCES);
            assert_int_equal(budget.used_bytes, 0);
            budget.limit_bytes += 4096;
            status = write_image(&specimen, &budget);
        }
        check_segment(&specimen);
        discard(&specimen);
    }
}

static void the_cache_gives_way(void **state) {
    (void)state;
    Specimen specimen = {.seed = 5};
    make(&specimen, LAYOUT_I64, SPREAD_MULTIPLES, (size_t)20 * GROUP_ROWS, 0);
    specimen.budget.limit_bytes = specimen.image.size + ((size_t)3 * GROUP_ROWS * sizeof(int64_t));
    check_segment(&specimen);
    assert_true(specimen.budget.peak_bytes <= specimen.budget.limit_bytes);
    discard(&specimen);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_reads_back),
        cmocka_unit_test(every_cut_and_changed_byte_is_noticed),
        cmocka_unit_test(the_sketch_is_close),
        cmocka_unit_test(writing_fails_cleanly_under_any_budget),
        cmocka_unit_test(the_cache_gives_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
