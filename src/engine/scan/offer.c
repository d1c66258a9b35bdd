/* Cutting a query into splits. The cuts only balance the work: wherever they fall, every row is in
 * one split. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/current_query.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "connector/table/relation.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/engine.h"
#include "engine/scan/permit.h"
#include "engine/scan/scan.h"
#include "engine/scan/split.h"
#include "engine/session.h"
#include "engine/state.h"
#include "plan/plan.h"
#include "segment/footer.h"
#include "sql/privilege.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/snapshot/statistics.h"
#include "table/store.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    SPLITS_MAX = 1024,
    SPLITS_PER_NODE = 4,
    SMALL_SPLIT_ROWS = GROUP_ROWS / 4,
    LARGE_SPLIT_ROWS = 32 * GROUP_ROWS,
    SQL_BYTES_MAX = 1 << 20,
    LIFE_SECONDS_MIN = 3600,
    LIFE_SECONDS_MAX = 24 * 3600,
    US_PER_SECOND = 1000000,
};

/* The partitions that the filters leave. NULL if the plan reads none. */
static const TableSlice *find_slice(const PlanNode *node) {
    while (node->children.count > 0) {
        node = node->children.items[0];
    }
    return node->kind == PLAN_SCAN ? relation_slice(node->scan.relation) : NULL;
}

static size_t count_splits(uint64_t row_count, size_t node_count) {
    size_t to_keep_busy = LESSER(row_count / SMALL_SPLIT_ROWS, node_count * SPLITS_PER_NODE);
    size_t count = GREATER(to_keep_busy, row_count / LARGE_SPLIT_ROWS);
    return GREATER(LESSER(count, SPLITS_MAX), 1);
}

/* Each split gets as many of the stored rows, of which some may be deleted. */
static void cut_by_address(SlicedSegmentList segments, size_t split_count, Arena *arena,
                           CutList *out) {
    uint64_t total = 0;
    LIST_EACH (segment, &segments) {
        total += placed_row_count(segment->placed);
    }
    uint64_t split_rows = (total + split_count - 1) / split_count;
    uint64_t row = split_rows; /* Of the next cut, counted from the segment's first. */
    LIST_EACH (segment, &segments) {
        for (; row < placed_row_count(segment->placed); row += split_rows) {
            LIST_PUSH(arena, out, {.integer = segment->first_address + row});
        }
        row -= placed_row_count(segment->placed);
    }
}

static int compare_keys(const void *left, const void *right, void *layout) {
    return value_compare(*(Layout *)layout, left, right);
}

MUST_CHECK static Status cut_by_key(const TableSlice *slice, SlicedSegmentList segments,
                                    size_t split_count, Arena *arena, CutList *out) {
    Vector sample;
    size_t sample_rows = 0;
    TRY(slice_sample(slice, segments, split_column(slice->snapshot), arena, &sample, &sample_rows));
    CutList keys = {0};
    for (size_t row = 0; row < sample_rows; row++) {
        if (!vector_is_null(&sample, row)) {
            LIST_PUSH(arena, &keys, vector_value(&sample, row));
        }
    }
    if (keys.count == 0) {
        return OK;
    }
    qsort_r(keys.items, keys.count, sizeof *keys.items, compare_keys, &sample.layout);
    const Value *last = keys.items;
    for (size_t split = 1; split < split_count; split++) {
        const Value *key = &keys.items[split * keys.count / split_count];
        if (value_compare(sample.layout, last, key) < 0) {
            LIST_PUSH(arena, out, *key);
            last = key;
        }
    }
    return OK;
}

MUST_CHECK static Status find_cuts(const Plan *plan, size_t node_count, CutList *out) {
    Arena *arena = plan->query->arena;
    const TableSlice *slice = find_slice(plan->root);
    size_t split_count = slice != NULL ? count_splits(slice_row_count(slice), node_count) : 1;
    if (split_count == 1) {
        return OK;
    }
    SlicedSegmentList segments = slice_segments(slice, arena);
    if (split_column(slice->snapshot) < snapshot_schema(slice->snapshot)->column_count) {
        return cut_by_key(slice, segments, split_count, arena, out);
    }
    cut_by_address(segments, split_count, arena, out);
    return OK;
}

MUST_CHECK static Status offer(Session *session, Permit *permit, size_t node_count, Arena *arena,
                               ScanOffer *out) {
    Query *query = session->query;
    CURRENT_QUERY(query);
    Store *store = session->engine->store;
    TRY(access_require(session, PRIVILEGE_SELECT, permit->table.database, permit->table.name));
    TRY(store_pin(store, query, permit->table, &permit->snapshot));
    if (snapshot_schema(permit->snapshot)->model == MODEL_VIEW) {
        return fail(ER_WRONG_OBJECT, "'%s' is a view, and only a table can be split into scans",
                    permit->table.name);
    }
    const Principal *user = session->identity.user;
    permit->user = user->name;
    permit->user_host = user->host;
    permit->user_serial = user->serial;
    permit->settings = session->settings;
    permit->planned_us = query->started_wall_us;
    SplitPlanner planner;
    Plan *plan = NULL;
    TRY(split_planner_open(&planner, session, permit));
    TRY(split_plan(&planner, &plan));
    TRY(find_cuts(plan, node_count, &permit->cuts));
    int64_t life_seconds = GREATER(query->settings->query_timeout_seconds, LIFE_SECONDS_MIN);
    *out = (ScanOffer){.split_count = permit->cuts.count + 1,
                       .table_id = snapshot_table_id(permit->snapshot)};
    return permit_issue(store, permit, LESSER(life_seconds, LIFE_SECONDS_MAX) * US_PER_SECOND,
                        arena, &out->token);
}

Status scan_offer(Session *session, TableName table, Bytes sql, size_t node_count, Arena *arena,
                  ScanOffer *out) {
    if (sql.length > SQL_BYTES_MAX) {
        return fail(ER_WRONG_ARGUMENTS, "The query of a scan may have %d MB", SQL_BYTES_MAX >> 20);
    }
    Query *query = NULL;
    TRY(session_begin_query(session, bytes_of(""), &query));
    Status status = offer(session, &(Permit){.table = table, .sql = sql}, node_count, arena, out);
    session_end_query(session);
    return status;
}
