#include "exec/window/marks.h"

#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "exec/flow/operator.h"
#include "exec/flow/scratch.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_WORDS = BATCH_ROWS / 64
};

Status marks_open(Operator *op, size_t row_count, Marks *out) {
    size_t page_count = (row_count + BATCH_ROWS - 1) / BATCH_ROWS;
    size_t word_count = page_count * PAGE_WORDS;
    Buffer *memory = scratch_buffer(op->arena, op->query->budget);
    TRY(buffer_fill_zeros(memory,
                          (word_count * sizeof(uint64_t)) + ((page_count + 1) * sizeof(size_t))));
    uint64_t *words = (uint64_t *)memory->data;
    *out = (Marks){row_count, page_count, words, (size_t *)(words + word_count)};
    return OK;
}

static size_t rows_of_page(const Marks *marks, size_t page) {
    return LESSER(marks->row_count - (page * BATCH_ROWS), BATCH_ROWS);
}

void marks_set_page(const Marks *marks, size_t page, const uint8_t *flags) {
    size_t row_count = rows_of_page(marks, page);
    size_t marked_count = 0;
    for (size_t first = 0; first < row_count; first += 64) {
        uint64_t word = 0;
        for (size_t bit = 0; bit < LESSER(row_count - first, 64); bit++) {
            word |= (uint64_t)flags[first + bit] << bit;
        }
        marks->words[(page * PAGE_WORDS) + (first / 64)] = word;
        marked_count += (size_t)__builtin_popcountll(word);
    }
    marks->counts_before[page + 1] = marked_count;
}

void marks_seal(const Marks *marks) {
    for (size_t page = 0; page < marks->page_count; page++) {
        marks->counts_before[page + 1] += marks->counts_before[page];
    }
}

size_t marks_before(const Marks *marks, size_t row) {
    size_t count = marks->counts_before[row / BATCH_ROWS];
    for (size_t word = row / BATCH_ROWS * PAGE_WORDS; word < row / 64; word++) {
        count += (size_t)__builtin_popcountll(marks->words[word]);
    }
    if (row % 64 != 0) {
        count += (size_t)__builtin_popcountll(marks->words[row / 64] << (64 - (row % 64)));
    }
    return count;
}

size_t marks_find(const Marks *marks, size_t number) {
    if (number >= marks->counts_before[marks->page_count]) {
        return marks->row_count;
    }
    size_t page = 0;
    for (size_t end = marks->page_count; end - page > 1;) {
        size_t middle = page + ((end - page) / 2);
        *(marks->counts_before[middle] <= number ? &page : &end) = middle;
    }
    number -= marks->counts_before[page];
    size_t word = page * PAGE_WORDS;
    for (; number >= (size_t)__builtin_popcountll(marks->words[word]); word++) {
        number -= (size_t)__builtin_popcountll(marks->words[word]);
    }
    uint64_t bits = marks->words[word];
    for (; number > 0; number--) {
        bits &= bits - 1;
    }
    return (word * 64) + (size_t)__builtin_ctzll(bits);
}

static bool is_marked(const Marks *marks, size_t row) {
    return (marks->words[row / 64] >> (row % 64) & 1) != 0;
}

void marks_runs(const Marks *marks, size_t page, size_t *starts, size_t *ends) {
    size_t first = page * BATCH_ROWS;
    size_t count = rows_of_page(marks, page);
    size_t start = page == 0 ? 0 : marks_find(marks, marks->counts_before[page] - 1);
    for (size_t index = 0; index < count; index++) {
        start = is_marked(marks, first + index) ? first + index : start;
        starts[index] = start;
    }
    size_t end = marks_find(marks, marks->counts_before[page + 1]);
    for (size_t index = count; index-- > 0;) {
        ends[index] = end;
        end = is_marked(marks, first + index) ? first + index : end;
    }
}
