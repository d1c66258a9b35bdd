/* The index of one integer key with a bitmap. Nothing is hashed or compared, and keys that come in
 * order are looked up in order. */
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "exec/join/join_index.h"
#include "exec/join/join_table.h"
#include "exec/join/key_set.h"
#include "exec/join/shape.h"
#include "kernel/members.h"
#include "kernel/select.h"
#include "kernel/words.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    /* Heads are indexed by position if that takes no more than this many for each row. */
    POSITIONS_PER_ROW = 4,
    TASK_ROWS = 32 * BATCH_ROWS,
};

static size_t drop_nulls(const Vector *key, uint32_t *rows, size_t count) {
    size_t kept_count = 0;
    for (size_t index = 0; index < count; index++) {
        rows[kept_count] = rows[index];
        kept_count += !vector_is_null(key, rows[index]);
    }
    return kept_count;
}

/* Lists the rows whose key is in the bitmap and, if there are heads, the place of each one's. */
static size_t locate(const JoinTable *table, const Vector *key, size_t row_count, uint32_t *rows,
                     uint32_t *places) {
    const MemberKernels *kernels = member_kernels();
    const WordSet *set = &table->bitmap;
    int64_t values[BATCH_ROWS];
    if (key->form == VECTOR_FLAT) {
        word_kernels()->widen[key->layout](key->values, row_count, values);
    }
    for (size_t row = 0; key->form == VECTOR_CONSTANT && row < row_count; row++) {
        values[row] = (int64_t)vector_integer(key, 0);
    }
    size_t count = key->form == VECTOR_FLAT
                       ? kernels->select[key->layout](key->values, row_count, set, rows)
                       : kernels->select[LAYOUT_I64](values, row_count, set, rows);
    if (key->nulls != NULL) {
        count = drop_nulls(key, rows, count);
    }
    if (table->heads != NULL) {
        kernels->place(values, rows, count, set, table->ranks, places);
    }
    return count;
}

MUST_CHECK static Status link_rows(void *context, size_t slot, size_t task) {
    (void)slot;
    JoinTable *table = context;
    size_t end = LESSER((task + 1) * TASK_ROWS, table->rows.row_count);
    for (size_t first = task * TASK_ROWS; first < end; first += BATCH_ROWS) {
        Vector key = vector_from(table->keys, first);
        Selection rows;
        Selection places;
        size_t count = locate(table, &key, LESSER(end - first, BATCH_ROWS), rows, places);
        for (size_t index = 0; index < count; index++) {
            uint32_t row = (uint32_t)first + rows[index];
            if (table->next != NULL) {
                table->next[row] = table->heads[places[index]];
            }
            table->heads[places[index]] = row;
        }
    }
    return OK;
}

Status dense_index_build(Operator *op, JoinTable *table) {
    if (!join_visits_matches(table->shape)) {
        return OK;
    }
    const WordSet *set = &table->bitmap;
    size_t row_count = table->rows.row_count;
    uint32_t *ranks = NULL;
    TRY(join_allocate_rows(op, key_set_words(set), &ranks));
    size_t key_count = member_kernels()->count_ranks(set->bits, key_set_words(set), ranks);
    table->ranks = set->span / POSITIONS_PER_ROW < row_count ? NULL : ranks;
    size_t head_count = table->ranks != NULL ? key_count : set->span + 1;
    TRY(join_allocate_rows(op, head_count, &table->heads));
    size_t task_count = (row_count + TASK_ROWS - 1) / TASK_ROWS;
    if (key_count == row_count) {
        return operator_run_tasks(op, NULL, task_count, link_rows, table);
    }
    TRY(join_allocate_rows(op, row_count, &table->next));
    for (size_t place = 0; place < head_count; place++) {
        table->heads[place] = NO_ROW;
    }
    for (size_t task = 0; task < task_count; task++) {
        TRY(query_check_cancelled(op->query));
        TRY(link_rows(table, 0, task));
    }
    return OK;
}

size_t dense_index_find(const JoinTable *table, const Batch *probe, uint32_t *rows,
                        uint32_t *heads) {
    Selection places;
    size_t count = locate(table, &probe->columns[0], probe->row_count, rows, places);
    if (table->heads != NULL) {
        gather_values(table->heads, sizeof *heads, places, count, heads);
    }
    return count;
}
