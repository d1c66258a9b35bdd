/* From the stored form of a page to its resident form. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "kernel/offsets.h"
#include "kernel/pack.h"
#include "kernel/select.h"
#include "segment/encoding/floats.h"
#include "segment/encoding/integers.h"
#include "segment/encoding/strings.h"
#include "segment/mask.h"
#include "segment/page/encode.h"
#include "segment/page/page.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    ALIGNMENT = 64
};

/* The work on one page. */
typedef struct Expansion {
    Reader *reader;
    Buffer *contents;
    Page page;
    int64_t *values;      /* Room for a value for each row. */
    const uint8_t *nulls; /* Or NULL. */
} Expansion;

static size_t round_up(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Makes room for a header and then for `size_bytes` that start on a cache line. */
MUST_CHECK static Status allocate(Buffer *contents, size_t header_bytes, size_t size_bytes,
                                  uint8_t **out) {
    TRY(buffer_resize(contents, header_bytes + ALIGNMENT + size_bytes));
    uint8_t *end = contents->data + header_bytes;
    *out = end + (-(uintptr_t)end % ALIGNMENT);
    return OK;
}

/* Lays out the page, with `extra_bytes` after its values. */
MUST_CHECK static Status allocate_page(Expansion *work, size_t extra_bytes, uint8_t **values) {
    Page *page = &work->page;
    size_t value_count = page->form == PAGE_CONSTANT ? 1 : round_up(page->row_count);
    size_t null_bytes = work->nulls == NULL ? 0 : round_up(page->row_count);
    uint8_t *start = NULL;
    TRY(allocate(work->contents, sizeof(Page),
                 null_bytes + (value_count << page->width_log) + extra_bytes, &start));
    if (work->nulls != NULL) {
        page->nulls = memcpy(start, work->nulls, page->row_count);
    }
    *values = start + null_bytes;
    page->values.data = *values;
    *(Page *)work->contents->data = *page;
    return OK;
}

MUST_CHECK static Status decode_sequence(const Expansion *work) {
    return integers_decode(work->reader, work->contents->budget, work->page.row_count,
                           work->values);
}

static bool is_ascending(const int64_t *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (values[i] < values[i - 1]) {
            return false;
        }
    }
    return true;
}

static unsigned width_log_for(uint64_t span) {
    return (span > UINT8_MAX) + (span > UINT16_MAX) + (span > UINT32_MAX);
}

MUST_CHECK static Status decode_integers(Expansion *work) {
    Page *page = &work->page;
    int64_t multiplier = (int64_t)reader_varint(work->reader);
    TRY(decode_sequence(work));
    Int64Range quotients = pack_kernels()->range(work->values, page->row_count);
    int64_t highest = INT64_MAX >> (64 - (8 << LESSER(page->width_log, 3)));
    if (multiplier < 1 || __builtin_mul_overflow(quotients.low, multiplier, &page->range.low) ||
        __builtin_mul_overflow(quotients.high, multiplier, &page->range.high) ||
        page->range.high > highest || page->range.low < -highest - 1) {
        return fail_damaged("range of integers");
    }
    page->has_range = true;
    page->is_sorted = is_ascending(work->values, page->row_count);
    uint8_t *target = NULL;
    if (range_span(quotients) == 0 && work->nulls == NULL) {
        page->form = PAGE_CONSTANT;
        TRY(allocate_page(work, 0, &target));
        Int128 value = page->range.low;
        memcpy(target, &value, layout_bytes(page->layout));
    } else if (width_log_for(range_span(quotients)) < page->width_log) {
        page->form = PAGE_OFFSETS;
        page->width_log = width_log_for(range_span(quotients));
        page->values = (Offsets){.base = page->range.low, .multiplier = (uint64_t)multiplier};
        TRY(allocate_page(work, 0, &target));
        pack_kernels()->store[page->width_log](work->values, page->row_count, 1,
                                               -(uint64_t)quotients.low, target);
    } else {
        TRY(allocate_page(work, 0, &target));
        pack_kernels()->store[page->width_log](work->values, page->row_count, (uint64_t)multiplier,
                                               0, target);
    }
    return OK;
}

MUST_CHECK static Status decode_wide_integers(Expansion *work) {
    uint8_t *target = NULL;
    TRY(allocate_page(work, 0, &target));
    for (size_t half = 0; half < 2; half++) {
        TRY(decode_sequence(work));
        for (size_t row = 0; row < work->page.row_count; row++) {
            ((int64_t *)target)[(row * 2) + half] = work->values[row];
        }
    }
    return OK;
}

MUST_CHECK static Status decode_floats(Expansion *work, Layout stored) {
    const Page *page = &work->page;
    TRY(floats_decode(work->reader, work->contents->budget, stored, page->row_count, work->values));
    for (size_t row = 0; stored != page->layout && row < page->row_count; row++) {
        work->values[row] = float_to_bits(page->layout, float_from_bits(stored, work->values[row]));
    }
    uint8_t *target = NULL;
    TRY(allocate_page(work, 0, &target));
    pack_kernels()->store[page->width_log](work->values, page->row_count, 1, 0, target);
    return OK;
}

MUST_CHECK static Status decode_strings(Expansion *work) {
    size_t count = work->page.row_count;
    size_t total_bytes = 0;
    TRY(strings_decode_size(work->reader, &total_bytes));
    uint8_t *target = NULL;
    TRY(allocate_page(work, total_bytes, &target));
    StringView *strings = (StringView *)target;
    return strings_decode(work->reader, work->contents->budget, count, total_bytes,
                          (uint8_t *)(strings + count), strings);
}

Status page_decode(Reader *reader, Layout stored, Layout layout, size_t row_count,
                   Buffer *contents) {
    CLEANUP(buffer_free) Buffer scratch = {.budget = contents->budget};
    TRY(buffer_reserve(&scratch, row_count * (sizeof(int64_t) + 1)));
    Expansion work = {.reader = reader, .contents = contents, .values = (int64_t *)scratch.data};
    work.page = (Page){
        .layout = layout,
        .row_count = row_count,
        .values.multiplier = 1,
        .width_log = (unsigned)__builtin_ctzl(layout_bytes(layout)),
    };
    uint8_t flags = reader_u8(reader);
    if (flags & PAGE_HAS_NULLS) {
        uint8_t *nulls = (uint8_t *)(work.values + row_count);
        TRY(decode_sequence(&work));
        pack_kernels()->mark_others(work.values, row_count, 0, nulls);
        work.nulls = nulls;
    }
    if (layout == LAYOUT_STRING) {
        return decode_strings(&work);
    }
    if (layout_is_float(layout)) {
        return decode_floats(&work, stored);
    }
    bool is_wide = stored == LAYOUT_I128 && (flags & PAGE_IS_WIDE) != 0;
    return is_wide ? decode_wide_integers(&work) : decode_integers(&work);
}

static ALWAYS_INLINE void keep_values(uint8_t *values, size_t value_bytes, size_t row_count,
                                      const uint64_t *mask) {
    size_t kept_count = 0;
    for (size_t row = 0; row < row_count; row++) {
        memmove(values + (kept_count * value_bytes), values + (row * value_bytes), value_bytes);
        kept_count += mask_has(mask, row);
    }
}

void page_keep_rows(Page *page, const uint64_t *mask) {
    size_t row_count = page->row_count;
    uint8_t *values = (uint8_t *)page->values.data;
    page->row_count = mask_count(mask, mask_words(row_count));
    if (page->nulls != NULL) {
        keep_values((uint8_t *)page->nulls, 1, row_count, mask);
    }
    switch (page->form == PAGE_CONSTANT ? 0 : 1 << page->width_log) {
    case 1:
        keep_values(values, 1, row_count, mask);
        break;
    case 2:
        keep_values(values, 2, row_count, mask);
        break;
    case 4:
        keep_values(values, 4, row_count, mask);
        break;
    case 8:
        keep_values(values, 8, row_count, mask);
        break;
    case 16:
        keep_values(values, 16, row_count, mask);
        break;
    default:
        break;
    }
}

Status page_decode_dictionary(Reader *reader, size_t entry_count, Buffer *contents) {
    size_t total_bytes = 0;
    TRY(strings_decode_size(reader, &total_bytes));
    size_t entry_bytes = sizeof(StringView) + sizeof(uint64_t);
    uint8_t *start = NULL;
    TRY(allocate(contents, sizeof(Dictionary), (entry_count * entry_bytes) + total_bytes, &start));
    StringView *entries = (StringView *)start;
    uint64_t *hashes = (uint64_t *)(entries + entry_count);
    TRY(strings_decode(reader, contents->budget, entry_count, total_bytes,
                       (uint8_t *)(hashes + entry_count), entries));
    for (size_t i = 0; i < entry_count; i++) {
        hashes[i] = string_hash(&entries[i]);
    }
    /* A new id for each load, as whatever was cached under the last may point into freed memory. */
    *(Dictionary *)contents->data = (Dictionary){
        .id = dictionary_new_id(),
        .count = (uint32_t)entry_count,
        .entries = entries,
        .hashes = hashes,
    };
    return OK;
}
