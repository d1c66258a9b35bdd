/* What functions promise beyond their answers: stored bytes, and a reference that is up to date.
 * With `--reference` this program prints that reference instead. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/expr.h"
#include "function/aggregate/blob.h"
#include "function/reference.h"
#include "function/scalar/encoding.h"
#include "function/sketch/hll.h"
#include "io/output.h"
#include "support/check.h"
#include "types/packed/items.h"
#include "types/packed_text.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/string_heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_bytes(Bytes bytes, const char *hex) {
    char text[256] = "";
    assert_true(bytes.length < sizeof text / 2);
    encode_hex(bytes, false, (uint8_t *)text);
    assert_string_equal(text, hex);
}

static void assert_parsed(const char *text, Type type, const char *hex) {
    CLEANUP(packer_free) Packer packer = packer_create(NULL);
    assert_true(parse_packed(&packer, bytes_of(text), type, true, "UTC"));
    assert_bytes(buffer_bytes(&packer.bytes.buffer), hex);
}

static void nested_values_keep_their_stored_form(void **state) {
    (void)state;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Type map = type_map(arena, type_of(TYPE_STRING), type_of(TYPE_SMALLINT));
    assert_parsed("[]", type_array(arena, map), "00");
    assert_parsed("[1, null]", type_array(arena, type_of(TYPE_INT)),
                  "05"
                  "0001"
                  "01000000"
                  "00000000");
    assert_parsed("{a: 1, bc: -1}", map,
                  "04"
                  "01000000"
                  "03000000"
                  "616263"
                  "04"
                  "0100"
                  "ffff");
    assert_parsed("{a, 1}", type_struct(map.fields, 2),
                  "02"
                  "01000000"
                  "61"
                  "02"
                  "0100");
    assert_parsed("{\"a\": [1.50, null]}", type_of(TYPE_JSON),
                  "06"
                  "04"
                  "01000000"
                  "10000000"
                  "61"
                  "05"
                  "04"
                  "04000000"
                  "05000000"
                  "03312e35"
                  "00");
}

static void assert_made(const char *function, const char *text, const char *hex) {
    Query *query = query_create(NULL, NULL);
    const Expr *expr = expr_constant(query, type_of(TYPE_STRING), (Value){.text = bytes_of(text)});
    assert_int_equal(expr_call(query, function, &expr, 1, &expr), OK);
    assert_int_equal(expr->kind, EXPR_CONSTANT);
    assert_bytes(expr->value.text, hex);
    query_destroy(query);
}

static void sketches_keep_their_stored_form(void **state) {
    (void)state;
    assert_made("bitmap_from_string", "", "");
    assert_made("bitmap_from_string", "4294967296,7",
                "01"
                "0700000000000000"
                "0000000001000000");
    assert_made(
        "bitmap_from_string",
        "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32",
        "02"
        "00000000"
        "0f000000"
        "3b300000"
        "01"
        "00002000"
        "0100"
        "00002000");
    assert_made("hll_hash", "dory",
                "01"
                "dd22b801e64115be");
    assert_made("to_quantile_state", "2",
                "01"
                "0000000000000040"
                "000000000000f03f");
}

static void hll_registers_keep_their_meaning(void **state) {
    (void)state;
    CLEANUP(string_heap_free) StringHeap heap = {0};
    Blob sketch = {0};
    for (uint64_t slot = 0; slot <= 160; slot++) {
        assert_int_equal(sketch.length, slot == 0 ? 0 : 1 + (8 * slot));
        assert_int_equal(hll_add(&sketch, &heap, slot | (UINT64_C(1) << (14 + (slot % 4)))), OK);
    }
    assert_int_equal(sketch.length, 1 + 16384);
    assert_bytes(bytes_at(blob_data(&sketch), 6), "02"
                                                  "0102030401");
}

/* Every start of a value, and every change of one byte in it, is read within its bounds. */
static void damaged_nested_values_stay_in_bounds(void **state) {
    (void)state;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Type type = type_map(arena, type_of(TYPE_STRING), type_array(arena, type_of(TYPE_STRING)));
    CLEANUP(packer_free) Packer packer = packer_create(NULL);
    assert_true(parse_packed(&packer, bytes_of("{a: [x, null, yz], b: []}"), type, true, "UTC"));
    Buffer *value = &packer.bytes.buffer;
    for (size_t length = 1; length <= value->size; length++) {
        for (size_t place = 0; place < length; place++) {
            uint8_t *copy = memcpy(heap_allocate(length), value->data, length);
            copy[place] ^= UINT8_MAX;
            CLEANUP(buffer_free) Buffer text = {0};
            assert_int_equal(format_packed(type, bytes_at(copy, length), &text), OK);
            assert_true(text.size < 16 * value->size);
            free(copy);
        }
    }
}

static void the_reference_is_up_to_date(void **state) {
    (void)state;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *expected = function_reference(arena);
    size_t length = strlen(expected);
    char *written = arena_allocate(arena, length + 2);
    FILE *file = fopen(DORY_SOURCE_DIR "/docs/function-reference.md", "r");
    assert_non_null(file);
    size_t written_length = fread(written, 1, length + 1, file);
    assert_int_equal(fclose(file), 0);
    bool is_current = written_length == length && strcmp(written, expected) == 0;
    assert_string_equal(
        is_current ? "" : "Run: function_test --reference >docs/function-reference.md", "");
}

int main(int argument_count, char **arguments) {
    if (argument_count == 2 && strcmp(arguments[1], "--reference") == 0) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        return fputs(function_reference(arena), stdout) < 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_values_keep_their_stored_form),
        cmocka_unit_test(sketches_keep_their_stored_form),
        cmocka_unit_test(hll_registers_keep_their_meaning),
        cmocka_unit_test(damaged_nested_values_stay_in_bounds),
        cmocka_unit_test(the_reference_is_up_to_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
