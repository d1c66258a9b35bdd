#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "kernel/isa.h"
#include "segment/encoding/integers.h"
#include "support/check.h"
#include "support/random.h"

#include <stddef.h>
#include <stdint.h>

enum {
    PATTERN_COUNT = 9
};

static int64_t values[SEQUENCE_VALUES_MAX];
static int64_t decoded[SEQUENCE_VALUES_MAX];

static uint64_t next_value(int pattern, uint64_t last, uint64_t *seed) {
    uint64_t noise = random_next(seed);
    switch (pattern) {
    case 0:
        return last;
    case 1:
        return noise;
    case 2:
        return last + (noise % 4);
    case 3:
        return noise % 50 == 0 ? random_next(seed) : last;
    case 4:
        return noise % 40 == 0 ? random_next(seed) : 7;
    case 5:
        return (noise % 37) * 0x9e3779b97f4a7c15;
    case 6:
        return (uint64_t)__builtin_ctzll(noise | 1ULL << 40) + (noise % 61 == 0 ? noise % 200 : 0);
    case 7:
        return noise % 2 ? INT64_MAX : (uint64_t)INT64_MIN;
    default:
        return last + (noise % 30 == 0 ? (noise % 5) * 1000003 : 0);
    }
}

static void fill(int pattern, size_t count, uint64_t *seed) {
    uint64_t last = random_next(seed);
    for (size_t i = 0; i < count; i++) {
        last = next_value(pattern, last, seed);
        values[i] = (int64_t)last;
    }
}

/* Returns the outermost encoding. */
static unsigned check_round_trip(size_t count) {
    Budget budget = {0};
    Encoder encoder = {.output.buffer.budget = &budget};
    assert_ok(integers_encode(&encoder, values, count));
    static const char *const isas[] = {"baseline", "avx2", "auto"};
    for (size_t isa = 0; isa < COUNT_OF(isas); isa++) {
        assert_ok(cpu_limit_isa(isas[isa]));
        Reader reader = reader_over(encoder.output.buffer.data, encoder.output.buffer.size);
        assert_ok(integers_decode(&reader, &budget, count, decoded));
        assert_int_equal(reader_remaining(&reader), 0);
        assert_memory_equal(decoded, values, count * sizeof *values);
    }
    unsigned encoding = encoder.output.buffer.data[0];
    encoder_free(&encoder);
    assert_int_equal(budget.used_bytes, 0);
    return encoding;
}

static void every_encoding_round_trips(void **state) {
    (void)state;
    static const size_t counts[] = {1, 2, 31, 32, 511, 512, 513, 5000, SEQUENCE_VALUES_MAX};
    uint64_t seed = 1;
    unsigned seen = 0;
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            fill(pattern, counts[i], &seed);
            seen |= 1U << check_round_trip(counts[i]);
        }
    }
    assert_int_equal(seen, (2U << ENCODING_BYTES) - 1);
}

static void every_width_round_trips(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (unsigned width = 1; width <= 64; width++) {
        uint64_t base = random_next(&seed);
        for (size_t i = 0; i < 1100; i++) {
            values[i] = (int64_t)(base + (random_next(&seed) >> (64 - width)));
        }
        check_round_trip(1100);
    }
}

static void damage_is_refused_or_harmless(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        size_t count = pattern == 6 ? 4200 : 600;
        fill(pattern, count, &seed);
        Budget budget = {0};
        Encoder encoder = {0};
        assert_ok(integers_encode(&encoder, values, count));
        uint8_t *bytes = encoder.output.buffer.data;
        for (size_t length = 0; length < encoder.output.buffer.size; length++) {
            Reader cut = reader_over(bytes, length);
            assert_int_equal(integers_decode(&cut, &budget, count, decoded), ER_TABLE_CORRUPT);

            uint8_t flip = (uint8_t)(1 + random_below(&seed, 255));
            bytes[length] ^= flip;
            Reader changed = reader_over(bytes, encoder.output.buffer.size);
            Status status = integers_decode(&changed, &budget, count, decoded);
            assert_true(status == OK || status == ER_TABLE_CORRUPT);
            bytes[length] ^= flip;
        }
        assert_int_equal(budget.used_bytes, 0);
        encoder_free(&encoder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_round_trips),
        cmocka_unit_test(every_width_round_trips),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
