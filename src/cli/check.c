/* `dory check`. */
#include "table/check.h"

#include "base/arena.h"
#include "base/budget.h"
#include "base/memory.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/shell/formats.h"
#include "engine/engine.h"
#include "table/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void print_fault(const char *fault) {
    print_escaped(fault, stdout);
    putchar('\n');
}

Status check_run(const Options *options) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *directory = options->engine.data_directory;
    /* Opening would make a new one. */
    if (access(arena_printf(arena, "%s/catalog.db", directory), F_OK) != 0) {
        return fail(ER_FILE_NOT_FOUND, "'%s' is no data directory: its catalog.db: %s", directory,
                    strerror(errno));
    }
    Budget budget = {.name = "half of the machine's memory",
                     .limit_bytes = memory_available_bytes() / 2};
    Store *store = NULL;
    TRY(store_open(directory, &budget, &store));
    CheckTotals totals = store_check(store, print_fault);
    store_close(store);
    printf("%zu tables, %zu segments, %" PRIu64 " bytes checked: %zu faults\n", totals.table_count,
           totals.segment_count, totals.stored_bytes, totals.fault_count);
    fflush(stdout);
    return totals.fault_count == 0 ? OK : fail(ER_TABLE_CORRUPT, "'%s' is damaged", directory);
}
