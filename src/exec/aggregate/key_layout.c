#include "exec/aggregate/key_layout.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/words.h"
#include "types/real_order.h"
#include "types/string_view.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* No string is empty and has a byte. */
static const StringView null_string = {.words = {0, 1}};

static unsigned span_bits(uint64_t span) {
    return span == 0 ? 1 : 64 - (unsigned)__builtin_clzl(span);
}

/* Takes the first word that has room. */
static BitField take_bits(KeyLayout *layout, unsigned *used_bits, unsigned bits) {
    size_t word = 0;
    while (used_bits[word] + bits > 64) {
        word++;
    }
    BitField place = {.word = word, .shift = used_bits[word]};
    used_bits[word] += bits;
    layout->plain_words = GREATER(layout->plain_words, word + 1);
    return place;
}

static void set_range(KeyField *field, const Bounds *bounds) {
    field->span = UINT64_MAX;
    if (field->layout <= LAYOUT_I64) {
        Int128 highest = INT64_MAX >> (64 - (8 * layout_bytes(field->layout)));
        Int128 low = bounds->has_range ? GREATER(bounds->low.integer, -highest - 1) : -highest - 1;
        Int128 high = bounds->has_range ? LESSER(bounds->high.integer, highest) : highest;
        field->low = (int64_t)low;
        field->span = (uint64_t)GREATER(high - low, 0);
    }
}

KeyLayout key_layout_create(Arena *arena, const Layout *layouts, const Bounds *bounds,
                            size_t field_count) {
    KeyLayout layout = {.fields = ARENA_ARRAY(arena, KeyField, field_count),
                        .field_count = field_count};
    unsigned *used_bits = ARENA_ARRAY(arena, unsigned, (3 * field_count) + 1);
    for (size_t index = 0; index < field_count; index++) {
        layout.string_count += layouts[index] == LAYOUT_STRING;
    }
    if (layout.string_count > 0) {
        (void)take_bits(&layout, used_bits, 64);
    }
    for (size_t index = 0; index < field_count; index++) {
        KeyField *field = &layout.fields[index];
        *field = (KeyField){.layout = layouts[index], .is_nullable = !bounds[index].no_nulls};
        if (field->layout == LAYOUT_STRING) {
            continue;
        }
        set_range(field, &bounds[index]);
        field->place = take_bits(&layout, used_bits, span_bits(field->span));
        if (field->layout == LAYOUT_I128) {
            (void)take_bits(&layout, used_bits, 64);
        }
        if (field->is_nullable) {
            field->null_place = take_bits(&layout, used_bits, 1);
        }
    }
    layout.word_count = layout.plain_words;
    for (size_t index = 0; index < field_count; index++) {
        if (layouts[index] == LAYOUT_STRING) {
            layout.fields[index].place.word = layout.word_count;
            layout.word_count += 2;
        }
    }
    return layout;
}

/* Adds to `words` whatever the field keeps in word number `word` of each key. */
MUST_CHECK static Status pack_field(const KeyField *field, size_t word, const Vector *key,
                                    size_t row_count, Column *scratch, uint64_t *words) {
    bool has_value = field->place.word == word ||
                     (field->layout == LAYOUT_I128 && field->place.word + 1 == word);
    bool has_null = field->is_nullable && field->null_place.word == word;
    if (field->layout == LAYOUT_STRING || (!has_value && !has_null)) {
        return OK;
    }
    Vector flat;
    TRY(vector_flatten(key, row_count, scratch, &flat));
    if (has_null && flat.nulls != NULL) {
        word_kernels()->pack[LAYOUT_I8](flat.nulls, NULL, row_count, 0, field->null_place.shift,
                                        words);
    }
    if (has_value && field->layout <= LAYOUT_I64) {
        word_kernels()->pack[field->layout](flat.values, flat.nulls, row_count, field->low,
                                            field->place.shift, words);
    } else if (has_value) {
        size_t half = word - field->place.word;
        for (size_t row = 0; row < row_count; row++) {
            uint64_t value = field->layout == LAYOUT_I128
                                 ? ((const uint64_t *)flat.values)[(2 * row) + half]
                                 : real_to_ordered(vector_real(&flat, row));
            words[row] = vector_is_null(&flat, row) ? 0 : value;
        }
    }
    return OK;
}

Status keys_pack_word(const KeyLayout *layout, size_t word, const Vector *keys, size_t row_count,
                      Column *scratch, uint64_t *out) {
    memset(out, 0, row_count * sizeof *out);
    for (size_t index = 0; index < layout->field_count; index++) {
        TRY(pack_field(&layout->fields[index], word, &keys[index], row_count, scratch, out));
    }
    return OK;
}

static void encode_strings(const KeyField *field, const Vector *key, KeyRows out,
                           uint64_t *string_hashes) {
    const uint64_t *known = key->form == VECTOR_DICTIONARY ? key->dictionary->hashes : NULL;
    uint64_t *place = out.words + field->place.word;
    if (known != NULL) {
        const uint32_t *codes = key->values;
        const StringView *entries = key->dictionary->entries;
        for (size_t row = 0; row < out.count; row++) {
            *(StringView *)(place + (row * out.stride)) = entries[codes[row]];
            string_hashes[row] = known[codes[row]];
        }
    }
    for (size_t row = 0; known == NULL && row < out.count; row++) {
        string_prefetch(vector_string(key, LESSER(row + STRING_PREFETCH_ROWS, out.count - 1)));
        const StringView *string = vector_string(key, row);
        *(StringView *)(place + (row * out.stride)) = *string;
        string_hashes[row] = string_hash(string);
    }
    for (size_t row = 0; key->nulls != NULL && row < out.count; row++) {
        if (vector_is_null(key, row)) {
            *(StringView *)(place + (row * out.stride)) = null_string;
            string_hashes[row] = 0;
        }
    }
}

static void fold_hashes(const uint64_t *words, size_t stride, size_t row_count, bool is_first,
                        uint64_t *hashes) {
    const WordKernels *kernels = word_kernels();
    (is_first ? kernels->hash_first : kernels->hash_next)(words, stride, row_count, hashes);
}

static void store_word(const uint64_t *words, size_t word, KeyRows out) {
    for (size_t row = 0; row < out.count; row++) {
        out.words[(row * out.stride) + word] = words[row];
    }
}

Status keys_encode(const KeyLayout *layout, const Vector *keys, Column *scratch, KeyRows out,
                   uint64_t *hashes) {
    uint64_t words[BATCH_ROWS];
    bool is_first = true;
    for (size_t word = layout->string_count > 0; word < layout->plain_words; word++) {
        uint64_t *packed = out.stride == 1 ? out.words : words;
        TRY(keys_pack_word(layout, word, keys, out.count, scratch, packed));
        fold_hashes(packed, 1, out.count, is_first, hashes);
        is_first = false;
        if (packed == words) {
            store_word(words, word, out);
        }
    }
    for (size_t index = 0; index < layout->field_count; index++) {
        if (layout->fields[index].layout == LAYOUT_STRING) {
            encode_strings(&layout->fields[index], &keys[index], out, is_first ? hashes : words);
            if (!is_first) {
                fold_hashes(words, 1, out.count, false, hashes);
            }
            is_first = false;
        }
    }
    if (layout->string_count > 0) {
        store_word(hashes, 0, out);
    }
    return OK;
}

void keys_hash(const KeyLayout *layout, KeyRows rows, uint64_t *hashes) {
    if (layout->string_count > 0) {
        for (size_t row = 0; row < rows.count; row++) {
            hashes[row] = rows.words[row * rows.stride];
        }
        return;
    }
    for (size_t word = 0; word < layout->plain_words; word++) {
        fold_hashes(rows.words + word, rows.stride, rows.count, word == 0, hashes);
    }
}

static void decode_strings(const uint64_t *words, KeyRows rows, Column *out) {
    StringView *strings = (StringView *)out->values.data;
    for (size_t row = 0; row < rows.count; row++) {
        strings[row] = *(const StringView *)(words + (row * rows.stride));
    }
    for (size_t row = 0; out->has_nulls && row < rows.count; row++) {
        if (strings[row].length == 0 && strings[row].words[1] != 0) {
            strings[row].words[1] = 0;
            out->nulls.data[row] = true;
        }
    }
}

static void decode_wide(const uint64_t *words, KeyRows rows, Column *out) {
    for (size_t row = 0; row < rows.count; row++) {
        const uint64_t *value = words + (row * rows.stride);
        if (out->layout == LAYOUT_I128) {
            memcpy((Int128 *)out->values.data + row, value, sizeof(Int128));
        } else if (out->layout == LAYOUT_F32) {
            ((float *)out->values.data)[row] = (float)real_from_ordered(*value);
        } else {
            ((double *)out->values.data)[row] = real_from_ordered(*value);
        }
    }
}

Status keys_decode(const KeyField *field, KeyRows rows, Column *out) {
    TRY(column_prepare(out, rows.count));
    if (field->is_nullable) {
        TRY(column_enable_nulls(out));
    }
    const uint64_t *words = rows.words + field->place.word;
    if (field->layout == LAYOUT_STRING) {
        decode_strings(words, rows, out);
        return OK;
    }
    const WordKernels *kernels = word_kernels();
    if (field->is_nullable) {
        kernels->unpack[LAYOUT_I8](rows.words + field->null_place.word, rows.stride, rows.count, 0,
                                   field->null_place.shift, 1, out->nulls.data);
    }
    if (field->layout <= LAYOUT_I64) {
        uint64_t mask = UINT64_MAX >> (64 - span_bits(field->span));
        kernels->unpack[field->layout](words, rows.stride, rows.count, field->low,
                                       field->place.shift, mask, out->values.data);
    } else {
        decode_wide(words, rows, out);
    }
    return OK;
}

void key_rows_keep(KeyRows *rows, const uint32_t *kept, size_t count) {
    size_t stride = rows->stride;
    for (size_t word = 0; word < stride && count < rows->count; word++) {
        for (size_t index = 0; index < count; index++) {
            rows->words[(index * stride) + word] = rows->words[(kept[index] * stride) + word];
        }
    }
    rows->count = count;
}
