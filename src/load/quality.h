/* The count of a load's good and bad rows, and what was wrong with the first bad one. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    EXCERPT_BYTES = 512
};

/* All zeros is that of a load with no rows yet. Safe to use from any thread. */
typedef struct LoadQuality {
    atomic_uint_fast64_t total_rows;
    atomic_uint_fast64_t filtered_rows;
    atomic_uint_fast64_t unselected_rows; /* Good, but not wanted. */
    Mutex lock;                           /* Guards changes to the next two. */
    atomic_uint_fast64_t first_bad_line;  /* Zero if there is none. */
    char first_error[STATUS_MESSAGE_BYTES];
} LoadQuality;

/* Whether a fault on this line would be the first, and so is worth describing. */
static inline bool load_quality_wants(const LoadQuality *quality, uint64_t line) {
    uint64_t first_bad_line = atomic_load(&quality->first_bad_line);
    return first_bad_line == 0 || line < first_bad_line;
}

/* The text continues "Line 7". */
PRINTF_LIKE(3)
void load_quality_describe(LoadQuality *quality, uint64_t line, const char *format, ...);
/* For a load that has filtered rows, and whose parsers have stopped. */
const char *load_quality_first_error(const LoadQuality *quality);
/* Fails if more than that share of the rows so far are bad, leaving out unselected ones. */
MUST_CHECK Status load_quality_check(LoadQuality *quality, double max_filter_ratio);

/* The start of `text`, fit for a message: UTF-8, with any other or unprintable byte spelled out. */
const char *excerpt_of(Bytes text, char out[EXCERPT_BYTES]);
