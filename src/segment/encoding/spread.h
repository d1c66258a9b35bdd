/* Where samples are taken. */
#pragma once
#include <stddef.h>

/* The position of pick `index` of `pick_count` among at least as many items. Positions ascend, one
 * in each equal stretch, but at an uneven step so as not to keep time with a pattern in the data.
 */
static inline size_t spread_position(size_t index, size_t pick_count, size_t item_count) {
    size_t first = index * item_count / pick_count;
    size_t end = (index + 1) * item_count / pick_count;
    return first + ((((index * 40503) & 0xffff) * (end - first)) >> 16);
}
