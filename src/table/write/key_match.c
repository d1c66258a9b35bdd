#include "table/write/key_match.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "segment/deletions.h"
#include "segment/footer.h"
#include "segment/reader.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/snapshot.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    BLOCK_ROWS = 512
};

_Static_assert(GROUP_ROWS % BLOCK_ROWS == 0, "a block lies in one row group");

/* A place in one segment, and the keys of some rows from there on. */
typedef struct KeyCursor {
    Segment *segment;
    size_t row_count;
    size_t key_count;
    ColumnReader *readers;
    Column *scratch;
    Vector *keys;
    size_t first; /* The row that `keys` start at. */
    size_t count;
    size_t at; /* Among those. */
    /* For each, a number that never falls as the key rises. Most comparisons need nothing else. */
    int64_t prefixes[BLOCK_ROWS];
} KeyCursor;

static void close_cursor(KeyCursor *cursor) {
    for (size_t column = 0; column < cursor->key_count; column++) {
        column_reader_close(&cursor->readers[column]);
        column_free(&cursor->scratch[column]);
    }
}

static void open_cursor(KeyCursor *cursor, const TableSchema *schema, Segment *segment,
                        Budget *budget, Arena *arena) {
    cursor->segment = segment;
    cursor->row_count = segment_facts(segment)->row_count;
    cursor->key_count = schema->key_count;
    cursor->readers = ARENA_ARRAY(arena, ColumnReader, schema->key_count);
    cursor->scratch = ARENA_ARRAY(arena, Column, schema->key_count);
    cursor->keys = ARENA_ARRAY(arena, Vector, schema->key_count);
    cursor->first = cursor->count = cursor->at = 0;
    for (size_t column = 0; column < schema->key_count; column++) {
        cursor->readers[column].wanted = wanted_column(&schema->columns[column]);
        cursor->scratch[column] = column_create(cursor->readers[column].wanted.layout, budget);
    }
}

MUST_CHECK static Status read_keys(KeyCursor *cursor, size_t first, size_t count) {
    for (size_t column = 0; column < cursor->key_count; column++) {
        ColumnReader *reader = &cursor->readers[column];
        TRY(column_reader_seek(reader, cursor->segment, first / GROUP_ROWS, NULL));
        TRY(column_reader_read(reader, NULL, first % GROUP_ROWS, count, &cursor->scratch[column],
                               &cursor->keys[column]));
    }
    cursor->first = first;
    cursor->count = count;
    cursor->at = 0;
    return OK;
}

static int64_t prefix_of(const Vector *keys, size_t row) {
    if (vector_is_null(keys, row)) {
        return INT64_MIN;
    }
    if (keys->layout != LAYOUT_STRING) {
        Int128 value = vector_integer(keys, row);
        return (int64_t)GREATER(LESSER(value, INT64_MAX), INT64_MIN);
    }
    const StringView *string = vector_string(keys, row);
    uint64_t word = 0;
    memcpy(&word, string_data(string), LESSER(string->length, sizeof word));
    return (int64_t)(__builtin_bswap64(word) ^ (UINT64_C(1) << 63));
}

MUST_CHECK static Status read_block(KeyCursor *cursor, size_t block) {
    size_t first = block * BLOCK_ROWS;
    TRY(read_keys(cursor, first, LESSER(cursor->row_count - first, BLOCK_ROWS)));
    const Vector *keys = &cursor->keys[0];
    bool is_plain = keys->form == VECTOR_FLAT && keys->nulls == NULL;
    if (is_plain && keys->layout == LAYOUT_I64) {
        memcpy(cursor->prefixes, keys->values, cursor->count * sizeof(int64_t));
    } else if (is_plain && keys->layout == LAYOUT_I32) {
        for (size_t row = 0; row < cursor->count; row++) {
            cursor->prefixes[row] = ((const int32_t *)keys->values)[row];
        }
    } else {
        for (size_t row = 0; row < cursor->count; row++) {
            cursor->prefixes[row] = prefix_of(keys, row);
        }
    }
    return OK;
}

/* Of the rows at which the two stand. */
static int compare_keys(const KeyCursor *left, const KeyCursor *right) {
    for (size_t column = 0; column < left->key_count; column++) {
        const Vector *lefts = &left->keys[column];
        const Vector *rights = &right->keys[column];
        bool is_left_null = vector_is_null(lefts, left->at);
        bool is_right_null = vector_is_null(rights, right->at);
        int order = is_right_null - is_left_null;
        if (is_left_null || is_right_null) {
            /* They are ordered, or both are NULL. */
        } else if (lefts->layout == LAYOUT_STRING) {
            order =
                string_compare(vector_string(lefts, left->at), vector_string(rights, right->at));
        } else {
            Int128 left_value = vector_integer(lefts, left->at);
            Int128 right_value = vector_integer(rights, right->at);
            order = (left_value > right_value) - (left_value < right_value);
        }
        if (order != 0) {
            return order;
        }
    }
    return 0;
}

/* Whether the block's last key is at least that of `target`. The zone map often tells. */
MUST_CHECK static Status block_reaches(KeyCursor *cursor, size_t block, const KeyCursor *target,
                                       bool *out) {
    size_t last = LESSER((block + 1) * BLOCK_ROWS, cursor->row_count) - 1;
    ColumnReader *leading = &cursor->readers[0];
    TRY(column_reader_seek(leading, cursor->segment, last / GROUP_ROWS, NULL));
    Bounds zone = column_reader_zone(leading);
    Value wanted = vector_value(&target->keys[0], target->at);
    if (zone.has_range && !wanted.is_null) {
        *out = zone.no_nulls && value_compare(leading->wanted.layout, &zone.low, &wanted) > 0;
        if (*out || value_compare(leading->wanted.layout, &zone.high, &wanted) < 0) {
            return OK;
        }
    }
    TRY(read_keys(cursor, last, 1));
    *out = compare_keys(cursor, target) >= 0;
    return OK;
}

/* Reads the first of the later blocks that reaches the key of `target`, if there is one. */
MUST_CHECK static Status skip_to(KeyCursor *cursor, const KeyCursor *target, bool *is_found) {
    size_t block_count = (cursor->row_count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    size_t first = (cursor->first + cursor->count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    size_t end = block_count;
    for (bool is_first_try = true; first < end; is_first_try = false) {
        size_t block = is_first_try ? first : (first + end) / 2;
        bool reaches = false;
        TRY(block_reaches(cursor, block, target, &reaches));
        first = reaches ? first : block + 1;
        end = reaches ? block : end;
    }
    *is_found = first < block_count;
    return *is_found ? read_block(cursor, first) : OK;
}

/* Moves on until the prefixes are equal, or a block ends. */
static void pass_unequal(KeyCursor *newer, KeyCursor *older) {
    size_t new_at = newer->at;
    size_t old_at = older->at;
    while (new_at < newer->count && old_at < older->count) {
        int64_t new_prefix = newer->prefixes[new_at];
        int64_t old_prefix = older->prefixes[old_at];
        if (new_prefix == old_prefix) {
            break;
        }
        new_at += new_prefix < old_prefix;
        old_at += old_prefix < new_prefix;
    }
    newer->at = new_at;
    older->at = old_at;
}

MUST_CHECK static Status merge_blocks(KeyCursor *newer, KeyCursor *older,
                                      const Deletions *deletions, KeyMatches *out) {
    uint32_t new_rows[BLOCK_ROWS];
    uint32_t old_rows[BLOCK_ROWS];
    size_t count = 0;
    bool are_prefixes_keys = newer->key_count == 1 && newer->keys[0].layout <= LAYOUT_I64 &&
                             newer->keys[0].nulls == NULL && older->keys[0].nulls == NULL;
    for (pass_unequal(newer, older); newer->at < newer->count && older->at < older->count;
         pass_unequal(newer, older)) {
        int order = are_prefixes_keys ? 0 : compare_keys(newer, older);
        new_rows[count] = (uint32_t)(newer->first + newer->at);
        old_rows[count] = (uint32_t)(older->first + older->at);
        count += order == 0 && !deletions_have(deletions, old_rows[count]);
        newer->at += order <= 0;
        older->at += order >= 0;
    }
    if (count == 0) {
        return OK;
    }
    TRY(buffer_append(&out->new_rows, new_rows, count * sizeof *new_rows));
    return buffer_append(&out->old_rows, old_rows, count * sizeof *old_rows);
}

/* One of the two has come to the end of its block. */
MUST_CHECK static Status move_on(KeyCursor *newer, KeyCursor *older, bool *has_more) {
    KeyCursor *ended = newer->at == newer->count ? newer : older;
    KeyCursor *other = ended == newer ? older : newer;
    if (other->at == other->count) {
        *has_more = other->first + other->count < other->row_count;
        if (!*has_more) {
            return OK;
        }
        TRY(read_block(other, (other->first + other->count) / BLOCK_ROWS));
    }
    return skip_to(ended, other, has_more);
}

MUST_CHECK static Status may_meet(const ColumnDef *leading, Segment *newer, Segment *older,
                                  bool *out) {
    CLEANUP(column_reader_close) ColumnReader new_reader = {.wanted = wanted_column(leading)};
    CLEANUP(column_reader_close) ColumnReader old_reader = {.wanted = new_reader.wanted};
    TRY(column_reader_seek(&new_reader, newer, 0, NULL));
    TRY(column_reader_seek(&old_reader, older, 0, NULL));
    Bounds news = column_reader_bounds(&new_reader);
    Bounds olds = column_reader_bounds(&old_reader);
    Layout layout = new_reader.wanted.layout;
    *out = !news.has_range || !olds.has_range || (!news.no_nulls && !olds.no_nulls) ||
           (value_compare(layout, &news.low, &olds.high) <= 0 &&
            value_compare(layout, &olds.low, &news.high) <= 0);
    return OK;
}

Status keys_match(const Query *query, const TableSchema *schema, Segment *newer,
                  const PlacedSegment *older, KeyMatches *out) {
    bool has_more = false;
    TRY(may_meet(&schema->columns[0], newer, older->segment, &has_more));
    if (!has_more) {
        return OK;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    CLEANUP(close_cursor) KeyCursor new_keys;
    CLEANUP(close_cursor) KeyCursor old_keys;
    open_cursor(&new_keys, schema, newer, query->budget, arena);
    open_cursor(&old_keys, schema, older->segment, query->budget, arena);
    TRY(read_block(&new_keys, 0));
    TRY(move_on(&new_keys, &old_keys, &has_more));
    while (has_more) {
        TRY(query_check_cancelled(query));
        TRY(merge_blocks(&new_keys, &old_keys, older->deletions, out));
        TRY(move_on(&new_keys, &old_keys, &has_more));
    }
    return OK;
}

void key_matches_free(KeyMatches *matches) {
    buffer_free(&matches->new_rows);
    buffer_free(&matches->old_rows);
}
