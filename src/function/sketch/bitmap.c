#include "function/sketch/bitmap.h"

#include "base/budget.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"

#include <roaring/roaring.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    FORM_LIST = 1,
    FORM_ROARING = 2,
    LIST_MEMBERS_MAX = 32,
    PART_BYTES = 128,       /* What CRoaring takes for a bitmap before its contents. */
    LOOSE_MEMBER_BYTES = 4, /* And for each member, unless they lie very far apart. */
};

/* The members that share a high half. */
typedef struct Part {
    uint64_t high;
    roaring_bitmap_t *lows;
} Part;

static Part *parts_of(const Bitmap *bitmap) {
    return (Part *)bitmap->parts.data;
}

static size_t part_count(const Bitmap *bitmap) {
    return bitmap->parts.size / sizeof(Part);
}

Bitmap bitmap_create(Budget *budget) {
    return (Bitmap){.loose.budget = budget, .parts.budget = budget};
}

void bitmap_free(Bitmap *bitmap) {
    for (size_t index = 0; index < part_count(bitmap); index++) {
        roaring_bitmap_free(parts_of(bitmap)[index].lows);
    }
    budget_release(bitmap->parts.budget, bitmap->charged_bytes);
    buffer_free(&bitmap->loose);
    buffer_free(&bitmap->parts);
    bitmap->charged_bytes = 0;
}

/* Makes room for one more part with about `content_bytes`, so that adding it cannot fail. */
MUST_CHECK static Status reserve_part(Bitmap *bitmap, size_t content_bytes) {
    TRY(budget_charge(bitmap->parts.budget, PART_BYTES + content_bytes));
    bitmap->charged_bytes += PART_BYTES + content_bytes;
    return buffer_reserve(&bitmap->parts, bitmap->parts.size + sizeof(Part));
}

Status bitmap_add(Bitmap *bitmap, uint64_t member) {
    return buffer_append(&bitmap->loose, &member, sizeof member);
}

MUST_CHECK static Status add_stored(Bitmap *bitmap, Bytes stored) {
    Reader reader = {.bytes = stored};
    uint8_t form = stored.length > 0 ? reader_u8(&reader) : FORM_LIST;
    while (form == FORM_LIST && reader_remaining(&reader) >= sizeof(uint64_t)) {
        TRY(bitmap_add(bitmap, reader_u64le(&reader)));
    }
    while (form == FORM_ROARING && !reader.overrun && reader_remaining(&reader) > 0) {
        Part part = {.high = reader_u32le(&reader)};
        Bytes lows = reader_slice(&reader, reader_u32le(&reader));
        TRY(reserve_part(bitmap, lows.length));
        part.lows = roaring_bitmap_portable_deserialize_safe((const char *)lows.data, lows.length);
        reader.overrun |= part.lows == NULL;
        TRY(part.lows != NULL ? buffer_append(&bitmap->parts, &part, sizeof part) : OK);
    }
    if (reader.overrun || reader_remaining(&reader) > 0) {
        return fail(ER_TABLE_CORRUPT, "A BITMAP is damaged, or of a newer format");
    }
    return OK;
}

/* Serves parts too, which begin with their high half. */
static int compare_words(const void *left, const void *right) {
    return (load_u64(left) > load_u64(right)) - (load_u64(left) < load_u64(right));
}

/* Sorts the loose members and drops the repeats. Returns how many are left. */
static size_t sort_loose(Bitmap *bitmap) {
    uint64_t *members = (uint64_t *)bitmap->loose.data;
    size_t count = bitmap->loose.size / sizeof *members;
    if (count < 2) {
        return count;
    }
    qsort(members, count, sizeof *members, compare_words);
    size_t kept = 1;
    for (size_t index = 1; index < count; index++) {
        members[kept] = members[index];
        kept += members[kept] != members[kept - 1];
    }
    bitmap->loose.size = kept * sizeof *members;
    return kept;
}

MUST_CHECK static Status gather_loose(Bitmap *bitmap) {
    const uint64_t *members = (const uint64_t *)bitmap->loose.data;
    size_t count = bitmap->loose.size / sizeof *members;
    uint64_t differing = 0;
    for (size_t index = 1; index < count; index++) {
        differing |= members[index] ^ members[0];
    }
    count = differing >> 32 != 0 ? sort_loose(bitmap) : count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        Part part = {.high = members[first] >> 32};
        while (end < count && members[end] >> 32 == part.high) {
            end++;
        }
        TRY(reserve_part(bitmap, (end - first) * LOOSE_MEMBER_BYTES));
        part.lows = roaring_bitmap_create();
        TRY(buffer_append(&bitmap->parts, &part, sizeof part));
        for (size_t index = first; index < end; index++) {
            roaring_bitmap_add(part.lows, (uint32_t)members[index]);
        }
    }
    bitmap->loose.size = 0;
    return OK;
}

/* Leaves nothing loose, and one part for each high half, in order. */
MUST_CHECK static Status settle(Bitmap *bitmap) {
    TRY(gather_loose(bitmap));
    Part *parts = parts_of(bitmap);
    size_t count = part_count(bitmap);
    if (count < 2) {
        return OK;
    }
    qsort(parts, count, sizeof *parts, compare_words);
    size_t kept = 1;
    for (size_t index = 1; index < count; index++) {
        if (parts[index].high == parts[kept - 1].high) {
            roaring_bitmap_or_inplace(parts[kept - 1].lows, parts[index].lows);
            roaring_bitmap_free(parts[index].lows);
        } else {
            parts[kept++] = parts[index];
        }
    }
    bitmap->parts.size = kept * sizeof *parts;
    return OK;
}

static Part *find_part(const Bitmap *bitmap, size_t count, uint64_t high) {
    return count > 0 ? bsearch(&high, parts_of(bitmap), count, sizeof(Part), compare_words) : NULL;
}

Status bitmap_apply(Bitmap *bitmap, BitmapOperation operation, Bytes stored) {
    if (operation == BITMAP_OR) {
        return add_stored(bitmap, stored);
    }
    CLEANUP(bitmap_free) Bitmap other = bitmap_create(bitmap->parts.budget);
    TRY(add_stored(&other, stored));
    TRY(settle(&other));
    TRY(settle(bitmap));
    for (size_t index = 0; index < part_count(bitmap); index++) {
        Part *part = &parts_of(bitmap)[index];
        Part *match = find_part(&other, part_count(&other), part->high);
        if (match == NULL && operation == BITMAP_AND) {
            roaring_bitmap_remove_range_closed(part->lows, 0, UINT32_MAX);
        } else if (match != NULL && operation == BITMAP_AND) {
            roaring_bitmap_and_inplace(part->lows, match->lows);
        } else if (match != NULL && operation == BITMAP_AND_NOT) {
            roaring_bitmap_andnot_inplace(part->lows, match->lows);
        } else if (match != NULL) {
            roaring_bitmap_xor_inplace(part->lows, match->lows);
        }
    }
    size_t own_count = part_count(bitmap);
    for (size_t index = 0; operation == BITMAP_XOR && index < part_count(&other); index++) {
        Part part = parts_of(&other)[index];
        if (find_part(bitmap, own_count, part.high) == NULL) {
            TRY(reserve_part(bitmap, roaring_bitmap_portable_size_in_bytes(part.lows)));
            part.lows = roaring_bitmap_copy(part.lows);
            TRY(buffer_append(&bitmap->parts, &part, sizeof part));
        }
    }
    return OK;
}

static bool is_short_list(const Bitmap *bitmap) {
    return part_count(bitmap) == 0 && bitmap->loose.size <= LIST_MEMBERS_MAX * sizeof(uint64_t);
}

Status bitmap_count(Bitmap *bitmap, uint64_t *out) {
    if (is_short_list(bitmap)) {
        *out = sort_loose(bitmap);
        return OK;
    }
    TRY(settle(bitmap));
    *out = 0;
    for (size_t index = 0; index < part_count(bitmap); index++) {
        *out += roaring_bitmap_get_cardinality(parts_of(bitmap)[index].lows);
    }
    return OK;
}

Status bitmap_contains(Bitmap *bitmap, uint64_t member, bool *out) {
    TRY(bitmap->loose.size > 0 ? settle(bitmap) : OK);
    const Part *part = find_part(bitmap, part_count(bitmap), member >> 32);
    *out = part != NULL && roaring_bitmap_contains(part->lows, (uint32_t)member);
    return OK;
}

typedef struct Listing {
    uint64_t high;
    uint64_t *next;
} Listing;

static bool list_member(uint32_t low, void *context) {
    Listing *listing = context;
    *listing->next++ = (listing->high << 32) | low;
    return true;
}

Status bitmap_list(Bitmap *bitmap, Buffer *out) {
    uint64_t count = 0;
    TRY(bitmap_count(bitmap, &count));
    out->size = 0;
    if (part_count(bitmap) == 0) {
        return buffer_append(out, bitmap->loose.data, bitmap->loose.size);
    }
    TRY(buffer_resize(out, count * sizeof(uint64_t)));
    Listing listing = {.next = (uint64_t *)out->data};
    for (size_t index = 0; index < part_count(bitmap); index++) {
        listing.high = parts_of(bitmap)[index].high;
        roaring_iterate(parts_of(bitmap)[index].lows, list_member, &listing);
    }
    return OK;
}

static void write_part(const Part *part, Output *out) {
    roaring_bitmap_run_optimize(part->lows);
    size_t size_bytes = roaring_bitmap_portable_size_in_bytes(part->lows);
    output_u32le(out, (uint32_t)part->high);
    output_u32le(out, (uint32_t)size_bytes);
    uint8_t *room = output_extend(out, size_bytes);
    if (room != NULL) {
        roaring_bitmap_portable_serialize(part->lows, (char *)room);
    }
}

Status bitmap_write(Bitmap *bitmap, Output *out) {
    uint64_t count = 0;
    TRY(bitmap_count(bitmap, &count));
    if (count > LIST_MEMBERS_MAX) {
        output_u8(out, FORM_ROARING);
        for (size_t index = 0; index < part_count(bitmap); index++) {
            if (!roaring_bitmap_is_empty(parts_of(bitmap)[index].lows)) {
                write_part(&parts_of(bitmap)[index], out);
            }
        }
    } else if (count > 0) {
        CLEANUP(buffer_free) Buffer members = {.budget = bitmap->parts.budget};
        TRY(bitmap_list(bitmap, &members));
        output_u8(out, FORM_LIST);
        output_bytes(out, buffer_bytes(&members));
    }
    return out->status;
}

void bitmap_write_single(uint64_t member, Output *out) {
    output_u8(out, FORM_LIST);
    output_u64le(out, member);
}
