/* The rows that incremental views were last computed from, held so that the change feed can be read
 * whatever compaction does meanwhile. They live in memory. After a restart each is worked out again
 * from the catalog, and a view whose baseline is lost is rebuilt. Safe from any thread. */
#pragma once
#include "base/query.h"
#include "base/sorted_list.h"
#include "base/thread.h"
#include "table/store.h"
#include "view/record.h"

#include <stdint.h>

/* Start with `store` and zeros. */
typedef struct Baselines {
    Store *store;
    Mutex lock; /* Guards the rest. Taken before the store's locks. */
    SortedList held;
} Baselines;

void baselines_free(Baselines *baselines);
/* For each input, its rows as of the record's cursors, under the definition of its snapshot in
 * `now`; or NULL if they are lost. They last as long as the query. */
Snapshot **baselines_find(Baselines *baselines, Query *query, uint64_t view_id,
                          const ViewRecord *record, Snapshot *const *now);
/* Holds `now` for a record that is about to be committed. */
void baselines_offer(Baselines *baselines, uint64_t view_id, const ViewRecord *record,
                     Snapshot *const *now);
/* Lets go of all that is held for the view, but for the record with that stamp or a later one. */
void baselines_forget(Baselines *baselines, uint64_t view_id, uint64_t stamp);
void baselines_forget_all(Baselines *baselines);
/* Moves them to a table's new segments where its rows are the same, and gives up any that keep too
 * many old ones on disk. */
void baselines_follow(Baselines *baselines, const Snapshot *table);
