/* Counts of events since the process began, which engine/figures.c names and shows. Any room may
 * add to one, from any thread. */
#pragma once
#include <stdint.h>

typedef enum Tally {
    TALLY_AUDIT_LINES_LOST,
    TALLY_COMMITS,
    TALLY_COMMIT_FAILURES,
    TALLY_COMPACTIONS,
    TALLY_COMPACTION_FAILURES,
    TALLY_LOADED_ROWS,
    TALLY_LOAD_BYTES,
    TALLY_LOAD_FILTERED_ROWS,
    TALLY_LOGIN_FAILURES,
    TALLY_RETURNED_ROWS,
    TALLY_SCANNED_ROWS,
    TALLY_SLOW_QUERIES,
    TALLY_VIEW_REFRESHES,
    TALLY_VIEW_REFRESH_FAILURES,
    TALLY_WRITTEN_ROWS,
    TALLY_COUNT,
} Tally;

void tally_add(Tally tally, uint64_t amount);
uint64_t tally_read(Tally tally);
