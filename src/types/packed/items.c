#include "types/packed/items.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "io/output.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MARK_NULL (UINT32_C(1) << 31)

enum {
    RUN_BYTES_MAX = 1 << 30
};

static size_t slot_bytes(Layout layout) {
    return layout == LAYOUT_STRING ? sizeof(uint32_t) : layout_bytes(layout);
}

Items items_take(Bytes *bytes, Layout layout) {
    Reader reader = {.bytes = *bytes, .offset = bytes->length > 0 && bytes->data[0] <= INT8_MAX};
    uint64_t header = reader.offset > 0 ? bytes->data[0] : reader_varint(&reader);
    size_t count = LESSER(header / 2, RUN_BYTES_MAX);
    size_t values_start = reader.offset + (header % 2 * count);
    size_t strings_start = values_start + (count * slot_bytes(layout));
    size_t end = strings_start;
    if (layout == LAYOUT_STRING && count > 0 && end <= bytes->length) {
        end += load_u32(bytes->data + end - sizeof(uint32_t));
    }
    if (reader.overrun || end > bytes->length) {
        bytes->length = 0;
        return (Items){.layout = layout};
    }
    const uint8_t *start = bytes->data;
    *bytes = bytes_at(start + end, bytes->length - end);
    return (Items){.layout = layout,
                   .count = count,
                   .nulls = header % 2 == 1 ? start + reader.offset : NULL,
                   .values = start + values_start,
                   .strings = bytes_at(start + strings_start, end - strings_start)};
}

Items nested_items(Type type, Bytes value, size_t field) {
    for (size_t earlier = 0; earlier < field; earlier++) {
        items_take(&value, type_layout(type.fields[earlier].type));
    }
    return items_take(&value, type_layout(type.fields[field].type));
}

Value value_load(Layout layout, const uint8_t *address) {
    Value value = {0};
    float single;
    switch (layout) {
    case LAYOUT_I8:
        return (Value){.integer = (int8_t)address[0]};
    case LAYOUT_I16:
        return (Value){.integer = (int16_t)(address[0] | (address[1] << 8))};
    case LAYOUT_I32:
        return (Value){.integer = (int32_t)load_u32(address)};
    case LAYOUT_I64:
        return (Value){.integer = (int64_t)load_u64(address)};
    case LAYOUT_F32:
        memcpy(&single, address, sizeof single);
        return (Value){.real = single};
    case LAYOUT_F64:
        memcpy(&value.real, address, sizeof value.real);
        return value;
    default:
        memcpy(&value.integer, address, sizeof(Int128));
        return value;
    }
}

void value_store(Layout layout, const Value *value, uint8_t *address) {
    if (value->is_null) {
        memset(address, 0, layout_bytes(layout));
    } else if (layout_is_float(layout)) {
        /* Adding zero turns -0 into 0. */
        double real = isnan(value->real) ? (double)NAN : value->real + 0.0;
        float single = (float)real;
        memcpy(address, layout == LAYOUT_F32 ? (void *)&single : &real, layout_bytes(layout));
    } else {
        memcpy(address, &value->integer, layout_bytes(layout));
    }
}

Value items_value(const Items *items, size_t index) {
    if (index >= items->count || items_is_null(items, index)) {
        return (Value){.is_null = true};
    }
    if (items->layout == LAYOUT_STRING) {
        return (Value){.text = items_text(items, index)};
    }
    return value_load(items->layout, items->values + (index * layout_bytes(items->layout)));
}

static ALWAYS_INLINE size_t find_cell(const Items *items, size_t index, const uint8_t *cell,
                                      size_t width) {
    while (index < items->count && (memcmp(items->values + (index * width), cell, width) != 0 ||
                                    items_is_null(items, index))) {
        index++;
    }
    return index;
}

size_t items_find(const Items *items, size_t first, Value value) {
    if (value.is_null || items->layout == LAYOUT_STRING) {
        while (first < items->count &&
               (items_is_null(items, first) != value.is_null ||
                !(value.is_null || bytes_equal(items_text(items, first), value.text)))) {
            first++;
        }
        return first;
    }
    uint8_t cell[sizeof(Int128)];
    value_store(items->layout, &value, cell);
    switch (layout_bytes(items->layout)) {
    case sizeof(uint32_t):
        return find_cell(items, first, cell, sizeof(uint32_t));
    case sizeof(uint64_t):
        return find_cell(items, first, cell, sizeof(uint64_t));
    default:
        return find_cell(items, first, cell, layout_bytes(items->layout));
    }
}

Packer packer_create(Budget *budget) {
    return (Packer){.bytes.buffer.budget = budget, .marks.buffer.budget = budget};
}

void packer_free(Packer *packer) {
    output_free(&packer->bytes);
    output_free(&packer->marks);
}

void packer_clear(Packer *packer) {
    packer->bytes.buffer.size = 0;
    packer->bytes.status = OK;
    packer->marks.buffer.size = 0;
    packer->marks.status = OK;
}

Status packer_status(const Packer *packer) {
    return packer->bytes.status != OK ? packer->bytes.status : packer->marks.status;
}

Run run_begin(Packer *packer, Layout layout) {
    return (Run){.packer = packer,
                 .layout = layout,
                 .start = packer->bytes.buffer.size,
                 .first_mark = packer->marks.buffer.size};
}

/* output_extend(), with no call while there is room. */
static ALWAYS_INLINE uint8_t *extend(Output *out, size_t length) {
    Buffer *buffer = &out->buffer;
    if (UNLIKELY(buffer->size + length >= buffer->capacity || out->status != OK)) {
        return output_extend(out, length);
    }
    buffer->size += length;
    return buffer->data + buffer->size - length;
}

static ALWAYS_INLINE void add_mark(const Run *run, bool is_null) {
    Packer *packer = run->packer;
    size_t end = packer->bytes.buffer.size - run->start;
    if (UNLIKELY(end > RUN_BYTES_MAX) && packer->bytes.status == OK) {
        packer->bytes.status =
            fail(ER_DATA_TOO_LONG, "A nested value may have at most %d bytes", RUN_BYTES_MAX);
    }
    uint32_t *mark = (uint32_t *)extend(&packer->marks, sizeof *mark);
    if (mark != NULL) {
        *mark = (uint32_t)end | (is_null ? MARK_NULL : 0);
    }
}

void run_add(const Run *run, Value value) {
    bool is_string = run->layout == LAYOUT_STRING;
    size_t text_bytes = value.is_null ? 0 : value.text.length;
    size_t length = is_string ? text_bytes : layout_bytes(run->layout);
    uint8_t *address = length > 0 ? extend(&run->packer->bytes, length) : NULL;
    if (address != NULL && is_string) {
        memcpy(address, value.text.data, length);
    } else if (address != NULL && layout_is_integer(run->layout) && !value.is_null) {
        /* One width for all: the bytes to spare land in the next item's place, or the padding. */
        memcpy(address, &value.integer, sizeof(Int128));
    } else if (address != NULL) {
        value_store(run->layout, &value, address);
    }
    add_mark(run, value.is_null);
}

void run_add_items(const Run *run, const Items *items, size_t first, size_t count) {
    for (size_t index = first; index < first + count; index++) {
        run_add(run, items_value(items, index));
    }
}

void run_add_written(const Run *run) {
    add_mark(run, false);
}

void run_add_null(const Run *run) {
    Packer *packer = run->packer;
    const Buffer *marks = &packer->marks.buffer;
    if (packer_status(packer) == OK) {
        bool is_first = marks->size == run->first_mark;
        uint32_t end = is_first ? 0 : load_u32(marks->data + marks->size - sizeof end) & ~MARK_NULL;
        packer->bytes.buffer.size = run->start + end;
        run_add(run, (Value){.is_null = true});
    }
}

void run_abandon(const Run *run) {
    run->packer->bytes.buffer.size = run->start;
    run->packer->marks.buffer.size = run->first_mark;
}

/* The items are in place already; this moves them up and writes what goes before them. */
void run_end(const Run *run) {
    Packer *packer = run->packer;
    Output *bytes = &packer->bytes;
    size_t count = (packer->marks.buffer.size - run->first_mark) / sizeof(uint32_t);
    const uint32_t *marks =
        count > 0 ? (const uint32_t *)(packer->marks.buffer.data + run->first_mark) : NULL;
    packer->marks.buffer.size = run->first_mark;
    uint32_t any = 0;
    for (size_t index = 0; index < count; index++) {
        any |= marks[index];
    }
    size_t null_count = (any & MARK_NULL) != 0 ? count : 0;
    size_t end_count = run->layout == LAYOUT_STRING ? count : 0;
    size_t item_bytes = bytes->buffer.size - run->start;
    size_t header = (count * 2) + (null_count > 0);
    size_t header_bytes = (size_t)(64 - __builtin_clzll(header | 1) + 6) / 7;
    if (extend(bytes, header_bytes + null_count + (end_count * sizeof(uint32_t))) == NULL) {
        return;
    }
    uint8_t *out = bytes->buffer.data + run->start;
    memmove(bytes->buffer.data + bytes->buffer.size - item_bytes, out, item_bytes);
    for (; header_bytes > 0; header_bytes--, header >>= 7) {
        *out++ = (uint8_t)((header & INT8_MAX) | (header_bytes > 1 ? 0x80 : 0));
    }
    for (size_t index = 0; index < null_count; index++) {
        *out++ = (marks[index] & MARK_NULL) != 0;
    }
    for (size_t index = 0; index < end_count; index++) {
        out = mempcpy(out, &(uint32_t){marks[index] & ~MARK_NULL}, sizeof(uint32_t));
    }
}

void packer_add_field(Packer *packer, Layout layout, Value value) {
    Run run = run_begin(packer, layout);
    run_add(&run, value);
    run_end(&run);
}
