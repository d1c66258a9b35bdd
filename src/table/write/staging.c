#include "table/write/staging.h"

#include "base/bytes.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/shelf.h"
#include "segment/segment.h"
#include "segment/stored.h"
#include "segment/writer.h"
#include "table/store.h"
#include "table/store_state.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* One segment on its way out. */
typedef struct Destination {
    SegmentHome *home;
    SegmentFacts facts;
    NewFile *file;
    Segment *segment; /* Set by the last piece. */
} Destination;

static void join_syncer(Staging *staging) {
    thread_join(staging->syncer);
    staging->syncer = NULL;
}

void staging_free(Staging *staging) {
    join_syncer(staging);
    for (size_t index = 0; index < UNSYNCED_FILES_MAX; index++) {
        new_file_close(&staging->unsynced[index]);
    }
}

static bool reserve_image(Destination *destination, size_t size_bytes) {
    if (destination->facts.row_count > IMAGE_ROWS_MAX || size_bytes > IMAGE_BYTES_MAX) {
        return false;
    }
    atomic_size_t *total_bytes = &destination->home->image_bytes;
    if (atomic_fetch_add(total_bytes, size_bytes) + size_bytes > TOTAL_IMAGE_BYTES_MAX) {
        *total_bytes -= size_bytes;
        return false;
    }
    return true;
}

MUST_CHECK static Status write_to_file(Destination *destination, Bytes piece, bool is_last) {
    const Shelf *shelf = destination->home->shelf;
    if (destination->file == NULL) {
        SegmentName name = segment_name(destination->facts.id, FILE_OF_SEGMENT);
        TRY(shelf->create(shelf, name.text, &destination->file));
    }
    TRY(shelf->append(destination->file, piece));
    return is_last ? shelf->finish(destination->file) : OK;
}

MUST_CHECK static Status take_piece(void *context, Bytes piece, bool is_last) {
    Destination *destination = context;
    SegmentFacts *facts = &destination->facts;
    if (is_last && destination->file == NULL && reserve_image(destination, piece.length)) {
        facts->image = piece;
    } else {
        TRY(write_to_file(destination, piece, is_last));
    }
    facts->size_bytes += piece.length;
    if (is_last) {
        destination->segment = segment_open(destination->home, facts);
        segment_set_fate(destination->segment, FATE_REMOVED);
    }
    return OK;
}

/* Returns the file whose place among the unsynced ones it took, or NULL. */
static NewFile *keep_unsynced(Staging *staging, NewFile *file) {
    LOCK_GUARD(&staging->lock);
    NewFile **place = &staging->unsynced[staging->file_count++ % UNSYNCED_FILES_MAX];
    NewFile *oldest = *place;
    *place = file;
    return oldest;
}

/* The file may be an earlier statement's, so a failure dooms the whole transaction. */
MUST_CHECK static Status sync_and_close(Staging *staging, NewFile **file) {
    Status status = *file != NULL ? (*file)->shelf->sync(*file) : OK;
    new_file_close(file);
    LOCK_GUARD(&staging->lock);
    failure_keep(&staging->lost_sync, status);
    return status;
}

static void run_syncer(void *context) {
    Staging *staging = context;
    NewFile *file = staging->syncing;
    Status kept_for_the_commit = sync_and_close(staging, &file);
    (void)kept_for_the_commit;
    LOCK_GUARD(&staging->lock);
    staging->syncing = NULL;
}

/* Returns whether the thread has taken the file. */
static bool sync_early(Staging *staging, NewFile *file) {
    LOCK_GUARD(&staging->lock);
    if (staging->syncing != NULL) {
        return false;
    }
    join_syncer(staging);
    staging->syncing = file;
    if (thread_start("dory-sync", run_syncer, staging, &staging->syncer) != OK) {
        staging->syncing = NULL;
    }
    return staging->syncing != NULL;
}

static Destination new_destination(Staging *staging, uint64_t row_count) {
    return (Destination){
        &staging->store->home,
        .facts = {.id = store_new_segment_id(staging->store), .row_count = row_count}};
}

/* `status` is that of the writing. */
MUST_CHECK static Status hand_over(Staging *staging, Destination *destination, Status status,
                                   Segment **out) {
    if (status != OK) {
        new_file_close(&destination->file);
        return status;
    }
    const SegmentFacts *facts = &destination->facts;
    LOG_VERBOSE(LOG_TABLE, VERBOSE_STEPS,
                "Wrote segment %016" PRIx64 ": %" PRIu64 " rows, %" PRIu64 " bytes", facts->id,
                facts->row_count, facts->size_bytes);
    if (destination->file != NULL) {
        bool is_taken =
            facts->size_bytes >= EARLY_SYNC_BYTES_MIN && sync_early(staging, destination->file);
        NewFile *oldest = keep_unsynced(staging, is_taken ? NULL : destination->file);
        status = sync_and_close(staging, &oldest);
    }
    if (status != OK) {
        segment_release(destination->segment);
        return status;
    }
    *out = destination->segment;
    return OK;
}

Status staging_write(Staging *staging, const Query *query, const SegmentInput *input,
                     Segment **out) {
    Destination destination = new_destination(staging, input->row_count);
    SegmentFacts *facts = &destination.facts;
    SegmentSink sink = {take_piece, &destination};
    Status status = segment_write(query, facts->id, input, sink, &facts->fingerprint);
    return hand_over(staging, &destination, status, out);
}

Status staging_copy(Staging *staging, const Query *query, const StoredSegment *original,
                    Segment **out) {
    Destination destination = new_destination(staging, original->facts->row_count);
    SegmentFacts *facts = &destination.facts;
    SegmentSink sink = {take_piece, &destination};
    Status status = stored_copy(query, original, facts->id, sink, &facts->fingerprint);
    return hand_over(staging, &destination, status, out);
}

Status staging_sync(Staging *staging) {
    join_syncer(staging);
    TRY(failure_raise(&staging->lost_sync));
    if (staging->file_count == 0) {
        return OK;
    }
    for (size_t index = 0; index < UNSYNCED_FILES_MAX; index++) {
        TRY(sync_and_close(staging, &staging->unsynced[index]));
    }
    staging->file_count = 0;
    const Shelf *shelf = staging->store->home.shelf;
    return shelf->sync_names(shelf);
}
