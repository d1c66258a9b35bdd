/* The rows that an UPDATE or a DELETE has read and means to change. They are claimed with no lock,
 * and the commit fails if any has been changed since. A compaction changes no row, so while there
 * are claims on a table it leaves word of where its rows have gone. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "base/sorted_list.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/partition.h"
#include "segment/deletions.h"
#include "segment/segment.h"
#include "table/snapshot/definition.h"
#include "table/snapshot/slice.h"
#include "table/snapshot/snapshot.h"
#include "table/store.h"
#include "table/store_state.h"
#include "table/write/state.h"
#include "table/write/transaction.h"
#include "table/write/writer.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Of the memory limit, for the moves that one writer hears of. It conflicts with later ones. */
    MOVES_SHARE = 16,
    MOVE_BYTES_MIN = 8192, /* About what its arena takes. */
};

typedef struct MovedSegment {
    uint64_t id;
    uint32_t row_count;
    const uint32_t *origins; /* For an output: each row's place among all rows of the inputs. */
} MovedSegment;

/* What one compaction did. It holds no segment, so that it keeps no file. */
struct Move {
    atomic_size_t reference_count;
    Arena *arena; /* Holds this. */
    uint64_t partition_id;
    uint32_t input_rows;
    LIST(MovedSegment) inputs;
    LIST(MovedSegment) outputs;
};

/* Claimed rows, wherever they are by now. */
typedef struct Claim {
    uint64_t segment_id;
    Deletions *rows;
} Claim;

typedef struct ClaimSet {
    const SegmentHome *home;
    Arena *arena;
    SortedList claims; /* By segment. */
} ClaimSet;

static uint64_t id_of(const Segment *segment) {
    return segment_facts(segment)->id;
}

void claims_open(TableWriter *writer) {
    writer->move_arena = arena_create(NULL);
    LOCK_GUARD(&writer->transaction->store->lock);
    sorted_list_insert(&writer->table->claimants, writer, order_by_address, writer);
}

static void move_release(Move *move) {
    if (--move->reference_count == 0) {
        arena_destroy(move->arena);
    }
}

void claims_close(TableWriter *writer) {
    mutex_lock(&writer->transaction->store->lock);
    sorted_list_remove(&writer->table->claimants, writer, order_by_address);
    mutex_unlock(&writer->transaction->store->lock);
    LIST_EACH (move, &writer->moves) {
        move_release(*move);
    }
    arena_destroy(writer->move_arena);
    for (size_t index = 0; index < writer->claims.count; index++) {
        deletions_release(((ClaimedRows *)writer->claims.items[index])->rows);
    }
    sorted_list_free(&writer->claims);
}

/* The segment of the writer's snapshot that has the address. */
static ClaimedRows locate(const Snapshot *snapshot, uint64_t address) {
    uint32_t number = 0;
    for (uint32_t end = (uint32_t)snapshot_partition_count(snapshot); end - number > 1;) {
        uint32_t middle = (number + end) / 2;
        *(snapshot->first_addresses[middle] <= address ? &number : &end) = middle;
    }
    const Partition *partition = snapshot->partitions[number];
    uint64_t row = address - snapshot->first_addresses[number];
    size_t position = 0;
    for (size_t end = partition->segment_count; end - position > 1;) {
        size_t middle = (position + end) / 2;
        *(partition->segments[middle].first_row <= row ? &position : &end) = middle;
    }
    const PlacedSegment *placed = &partition->segments[position];
    return (ClaimedRows){snapshot->first_addresses[number] + placed->first_row, number, placed,
                         NULL};
}

static ClaimedRows *claim_at(TableWriter *writer, uint64_t address) {
    ClaimedRows found = locate(writer->snapshot, address);
    ClaimedRows *claim =
        sorted_list_find(&writer->claims, &found.first_address, order_by_leading_number);
    if (claim == NULL) {
        found.rows = deletions_derive(writer->snapshot->home, placed_row_count(found.placed), NULL);
        claim = arena_copy(writer->arena, &found, sizeof found);
        sorted_list_insert(&writer->claims, &found.first_address, order_by_leading_number, claim);
    }
    return claim;
}

size_t table_writer_claim_rows(TableWriter *writer, const int64_t *addresses, size_t count,
                               uint32_t *fresh) {
    size_t fresh_count = 0;
    ClaimedRows *claim = NULL;
    LOCK_GUARD(&writer->lock);
    for (size_t index = 0; index < count; index++) {
        uint64_t address = (uint64_t)addresses[index];
        if (claim == NULL || address - claim->first_address >= claim->rows->row_count) {
            claim = claim_at(writer, address);
        }
        fresh[fresh_count] = (uint32_t)index;
        fresh_count += deletions_add(claim->rows, (uint32_t)(address - claim->first_address));
    }
    return fresh_count;
}

static Move *describe_move(const TableWriter *compaction) {
    const TableSlice *target = &compaction->options.target;
    const Partition *partition = compaction->snapshot->partitions[target->partitions[0]];
    Arena *arena = arena_create(compaction->snapshot->home->budget);
    Move *move = ARENA_NEW(arena, Move);
    move->reference_count = 1;
    move->arena = arena;
    move->partition_id = table_writer_partition(compaction, target->partitions[0])->id;
    for (size_t index = 0; index < target->segment_count; index++) {
        const PlacedSegment *placed = &partition->segments[target->first_segment + index];
        MovedSegment input = {id_of(placed->segment), .row_count = placed_row_count(placed)};
        LIST_PUSH(arena, &move->inputs, input);
        move->input_rows += input.row_count;
    }
    const StagedRowset *rowset = compaction->rowsets.items[0];
    LIST_EACH (staged, &rowset->segments) {
        const Buffer *origins = &staged->origins;
        LIST_PUSH(arena, &move->outputs,
                  {id_of(staged->segment), origins->size / sizeof(uint32_t),
                   arena_copy(arena, origins->data, origins->size)});
    }
    return move;
}

static bool has_claimants(Store *store, const Table *table) {
    LOCK_GUARD(&store->lock);
    return table->claimants.count > 0;
}

/* If the compaction then fails to commit, claims that follow it find no segment, and conflict. */
void claims_note_move(const TableWriter *compaction) {
    Store *store = compaction->transaction->store;
    const Table *table = compaction->table;
    if (compaction->rowsets.count == 0 || !has_claimants(store, table)) {
        return;
    }
    Move *move = describe_move(compaction);
    size_t size_bytes = (move->input_rows * sizeof(uint32_t)) + MOVE_BYTES_MIN;
    mutex_lock(&store->lock);
    for (size_t index = 0; index < table->claimants.count; index++) {
        TableWriter *writer = table->claimants.items[index];
        if (writer->move_bytes + size_bytes <= budget_limit(store->home.budget) / MOVES_SHARE) {
            writer->move_bytes += size_bytes;
            move->reference_count++;
            LIST_PUSH(writer->move_arena, &writer->moves, move);
        }
    }
    mutex_unlock(&store->lock);
    move_release(move);
}

static void release_rows(void *rows) {
    deletions_release(rows);
}

static Deletions *create_rows(const ClaimSet *set, uint64_t row_count) {
    Deletions *rows = deletions_derive(set->home, row_count, NULL);
    arena_defer(set->arena, release_rows, rows);
    return rows;
}

static void claim_set_add(ClaimSet *set, Claim claim) {
    sorted_list_insert(&set->claims, &claim.segment_id, order_by_leading_number,
                       arena_copy(set->arena, &claim, sizeof claim));
}

static void claim_set_free(ClaimSet *set) {
    sorted_list_free(&set->claims);
    arena_destroy(set->arena);
}

MUST_CHECK static Status fail_as_changed(void) {
    return fail(ER_WRITE_CONFLICT, "Another statement has changed the same rows");
}

/* Takes the claims on the move's inputs out of the set, and gives them as origins, or NULL. */
static Deletions *take_origins(ClaimSet *set, const Move *move) {
    Deletions *origins = NULL;
    uint32_t first = 0;
    LIST_EACH (input, &move->inputs) {
        const Claim *claim = sorted_list_find(&set->claims, &input->id, order_by_leading_number);
        if (claim != NULL) {
            origins = origins != NULL ? origins : create_rows(set, move->input_rows);
            for (uint32_t row = 0; row < input->row_count; row++) {
                if (deletions_have(claim->rows, row)) {
                    deletions_add(origins, first + row);
                }
            }
            sorted_list_remove(&set->claims, &input->id, order_by_leading_number);
        }
        first += input->row_count;
    }
    return origins;
}

/* A row that the compaction left out had been deleted. */
MUST_CHECK static Status follow_move(ClaimSet *set, const Move *move) {
    const Deletions *origins = take_origins(set, move);
    if (origins == NULL) {
        return OK;
    }
    uint64_t found_count = 0;
    LIST_EACH (output, &move->outputs) {
        Deletions *rows = create_rows(set, output->row_count);
        for (uint32_t row = 0; row < output->row_count; row++) {
            if (deletions_have(origins, output->origins[row])) {
                deletions_add(rows, row);
            }
        }
        if (deletions_count(rows) > 0) {
            claim_set_add(set, (Claim){output->id, rows});
        }
        found_count += deletions_count(rows);
    }
    return found_count == deletions_count(origins) ? OK : fail_as_changed();
}

Status claims_apply(const TableWriter *writer, size_t first, size_t end, PartitionEdit *edit) {
    CLEANUP(claim_set_free) ClaimSet set = {edit->snapshot->home, .arena = arena_create(NULL)};
    for (size_t index = first; index < end; index++) {
        const ClaimedRows *claimed = writer->claims.items[index];
        claim_set_add(&set, (Claim){id_of(claimed->placed->segment), claimed->rows});
    }
    uint64_t partition_id = edit->snapshot->table->partitions[edit->number].id;
    LIST_EACH (move, &writer->moves) {
        TRY((*move)->partition_id == partition_id ? follow_move(&set, *move) : OK);
    }
    size_t found_count = 0;
    for (size_t position = 0; position < edit->segments.count; position++) {
        const PlacedSegment *placed = &edit->segments.items[position];
        uint64_t id = id_of(placed->segment);
        const Claim *claim = sorted_list_find(&set.claims, &id, order_by_leading_number);
        if (claim == NULL || deletions_intersect(placed->deletions, claim->rows)) {
            continue;
        }
        found_count++;
        if (writer->options.claims == CLAIM_TO_DELETE) {
            deletions_add_all(partition_edit_deletions(edit, position), claim->rows);
        }
    }
    return found_count == set.claims.count ? OK : fail_as_changed();
}
