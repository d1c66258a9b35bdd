/* Runs an expression over one dictionary column once for each entry, and keeps the answers while
 * batches of that dictionary keep coming. NULL counts as one more entry, after the last.
 *
 * At first only the entries that rows use are computed. Once enough rows have passed to pay for
 * it the rest are too, and then a text result is itself a dictionary vector. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "expr/evaluator/step.h"
#include "expr/expr.h"
#include "kernel/scalar/logic.h"
#include "kernel/select.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    SMALL_DICTIONARY_ENTRIES = 2 * BATCH_ROWS,
    /* Rows to see for each entry of a large dictionary before computing all of them. */
    ROWS_TO_COMPLETE = 4,
    /* With more entries than this for each row seen, even clearing the cache would not pay. */
    ENTRIES_TO_BYPASS = 256,
};

typedef struct EntryCache {
    Step *step;      /* The expression again, in a scope of entries. */
    Vector *columns; /* That scope's inputs, of which one is used. */
    uint64_t dictionary_id;
    size_t rows_seen;
    bool is_started;
    bool is_complete;
    bool has_failed;       /* Some entry raises an error, so no unused one may be computed. */
    bool has_null_answers; /* Apart from the answer for NULL. */
    Column answers;
    Column is_known;
    Dictionary result;
    Column source; /* The step's rows of the column. */
    Column codes;
    Column missing;
    Column flat;
} EntryCache;

static EntryCache *cache_of(Step *step) {
    if (step->entry_cache == NULL) {
        Scope *scope = step->scope;
        EntryCache *cache = ARENA_NEW(scope->arena, EntryCache);
        cache->step = scope_step(scope_create(scope), step->expr);
        cache->columns = ARENA_ARRAY(scope->arena, Vector, step->input_index + 1);
        scope_own_column(scope, &cache->answers, step->output.layout);
        scope_own_column(scope, &cache->is_known, LAYOUT_I8);
        scope_own_column(scope, &cache->source, LAYOUT_STRING);
        scope_own_column(scope, &cache->codes, LAYOUT_I32);
        scope_own_column(scope, &cache->missing, LAYOUT_I32);
        scope_own_column(scope, &cache->flat, step->output.layout);
        step->entry_cache = cache;
    }
    return step->entry_cache;
}

static Status start(EntryCache *cache, const Dictionary *dictionary) {
    size_t count = (size_t)dictionary->count + 1;
    cache->is_started = false;
    TRY(column_prepare(&cache->answers, count));
    TRY(column_enable_nulls(&cache->answers));
    TRY(buffer_fill_zeros(&cache->is_known.values, count));
    cache->has_null_answers = false;
    cache->is_started = true;
    return OK;
}

/* Computes the answers for `codes` from the values `rows` of `input`. */
static Status compute(EntryCache *cache, Vector input, const uint32_t *rows, const uint32_t *codes,
                      size_t count) {
    cache->columns[cache->step->input_index] = input;
    scope_enter(cache->step->scope, cache->columns, rows, count);
    TRY(query_check_cancelled(cache->step->scope->query));
    TRY(step_run(cache->step));
    Vector answers;
    TRY(vector_flatten(&cache->step->result, count, &cache->flat, &answers));
    const LogicKernels *kernels = logic_kernels();
    void *kept = cache->answers.values.data;
    kernels->scatter[__builtin_ctzl(layout_bytes(answers.layout))](answers.values, codes, count,
                                                                   kept);
    if (answers.nulls != NULL) {
        kernels->scatter[0](answers.nulls, codes, count, cache->answers.nulls.data);
        cache->has_null_answers |= input.nulls == NULL && memchr(answers.nulls, 1, count) != NULL;
    }
    for (size_t index = 0; answers.layout == LAYOUT_STRING && index < count; index++) {
        TRY(string_heap_keep(&cache->answers.heap, (StringView *)kept + codes[index]));
    }
    return OK;
}

/* Computes those of `codes` that are not yet known. After an error the cache must start anew. */
static Status learn(EntryCache *cache, const Dictionary *dictionary, const uint32_t *codes,
                    size_t code_count) {
    TRY(column_prepare(&cache->missing, code_count + 1));
    uint32_t *missing = (uint32_t *)cache->missing.values.data;
    uint8_t *is_known = cache->is_known.values.data;
    uint32_t null_code = dictionary->count;
    bool knew_null = is_known[null_code];
    size_t count = 0;
    for (size_t index = 0; index < code_count; index++) {
        uint32_t code = codes[index];
        missing[count] = code;
        count += (is_known[code] == 0) & (code != null_code);
        is_known[code] = 1;
    }
    if (is_known[null_code] && !knew_null) {
        TRY(compute(cache, vector_null(LAYOUT_STRING), NULL, &null_code, 1));
    }
    Vector entries = {.layout = LAYOUT_STRING, .values = dictionary->entries};
    return count > 0 ? compute(cache, entries, missing, missing, count) : OK;
}

static Status complete(EntryCache *cache, const Dictionary *dictionary) {
    TRY(column_prepare(&cache->codes, BATCH_ROWS));
    uint32_t *codes = (uint32_t *)cache->codes.values.data;
    size_t total = (size_t)dictionary->count + 1;
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = LESSER(total - first, BATCH_ROWS);
        for (size_t index = 0; index < count; index++) {
            codes[index] = (uint32_t)(first + index);
        }
        TRY(learn(cache, dictionary, codes, count));
    }
    cache->is_complete = true;
    cache->result = (Dictionary){
        .id = dictionary_new_id(),
        .count = (uint32_t)total,
        .entries = (const StringView *)cache->answers.values.data,
    };
    return OK;
}

/* The entry of each row, NULL included. */
static Status codes_of(EntryCache *cache, const Vector *source, size_t row_count,
                       const uint32_t **out) {
    *out = source->values;
    if (source->nulls != NULL) {
        TRY(column_prepare(&cache->codes, row_count));
        *out = memcpy(cache->codes.values.data, source->values, row_count * sizeof(uint32_t));
        logic_kernels()->blend[2](source->nulls, &source->dictionary->count, true, row_count,
                                  cache->codes.values.data);
    }
    return OK;
}

static Status answer(Step *step, EntryCache *cache, const Dictionary *dictionary) {
    const Scope *scope = step->scope;
    Vector source = scope->columns[step->input_index];
    if (scope->rows != NULL) {
        TRY(vector_gather(&source, scope->rows, scope->row_count, &cache->source, &source));
    }
    const uint32_t *codes = NULL;
    TRY(codes_of(cache, &source, scope->row_count, &codes));
    if (!cache->is_complete) {
        cache->is_started = false;
        TRY(learn(cache, dictionary, codes, scope->row_count));
        cache->is_started = true;
    }
    TRY(step_prepare(step, scope->row_count));
    if (cache->is_complete && step->output.layout == LAYOUT_STRING) {
        step->result.form = VECTOR_DICTIONARY;
        step->result.values = codes;
        step->result.dictionary = &cache->result;
    } else {
        gather_values(cache->answers.values.data, layout_bytes(step->output.layout), codes,
                      scope->row_count, step->output.values.data);
    }
    if (cache->has_null_answers) {
        gather_values(cache->answers.nulls.data, 1, codes, scope->row_count,
                      step->output.nulls.data);
        step->result.nulls = step->output.nulls.data;
    } else if (cache->answers.nulls.data[dictionary->count]) {
        step->result.nulls = source.nulls;
    }
    return OK;
}

Status run_by_entry(Step *step, bool *is_done) {
    const Dictionary *dictionary = step->scope->columns[step->input_index].dictionary;
    EntryCache *cache = cache_of(step);
    if (cache->dictionary_id != dictionary->id) {
        cache->dictionary_id = dictionary->id;
        cache->rows_seen = 0;
        cache->is_started = false;
        cache->is_complete = false;
        cache->has_failed = false;
    }
    cache->rows_seen += step->scope->row_count;
    size_t affordable = GREATER(cache->rows_seen / ROWS_TO_COMPLETE,
                                LESSER(2 * cache->rows_seen, SMALL_DICTIONARY_ENTRIES));
    if (!cache->is_complete && !cache->has_failed && dictionary->count <= affordable) {
        cache->has_failed = (!cache->is_started && start(cache, dictionary) != OK) ||
                            complete(cache, dictionary) != OK;
        cache->is_started = !cache->has_failed;
    }
    *is_done = cache->is_complete ||
               (step->expr->is_costly && dictionary->count / ENTRIES_TO_BYPASS <= cache->rows_seen);
    if (!*is_done) {
        return OK;
    }
    if (!cache->is_started && start(cache, dictionary) != OK) {
        /* There is no memory for the cache, and the rows can do without. */
        *is_done = false;
        return OK;
    }
    return answer(step, cache, dictionary);
}
