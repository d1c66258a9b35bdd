/* The kernels of words.h that read or write one integer layout. */

static void TYPED(widen)(const void *source, size_t row_count, int64_t *restrict out) {
    const VALUE *values = source;
    for (size_t row = 0; row < row_count; row++) {
        out[row] = (int64_t)values[row];
    }
}

static void TYPED(pack)(const void *source, const uint8_t *nulls, size_t row_count, int64_t low,
                        unsigned shift, uint64_t *restrict words) {
    const VALUE *values = source;
    for (size_t row = 0; row < row_count; row++) {
        uint64_t kept = nulls != NULL ? (uint64_t)nulls[row] - 1 : UINT64_MAX;
        words[row] |= (((uint64_t)values[row] - (uint64_t)low) << shift) & kept;
    }
}

static void TYPED(add_digit)(const void *source, const uint8_t *nulls, size_t row_count,
                             int64_t low, uint32_t radix, uint32_t *restrict codes) {
    const VALUE *values = source;
    for (size_t row = 0; row < row_count; row++) {
        uint32_t digit = (uint32_t)values[row] - (uint32_t)low;
        codes[row] = (codes[row] * radix) + (nulls != NULL && nulls[row] ? radix - 1 : digit);
    }
}

static void TYPED(unpack)(const uint64_t *words, size_t stride, size_t row_count, int64_t low,
                          unsigned shift, uint64_t mask, void *restrict out) {
    VALUE *values = out;
    for (size_t row = 0; row < row_count; row++) {
        values[row] = (VALUE)((uint64_t)low + ((words[row * stride] >> shift) & mask));
    }
}

static size_t TYPED(select_members)(const void *source, size_t row_count, const WordSet *set,
                                    uint32_t *selection) {
    const VALUE *values = source;
    size_t count = 0;
    for (size_t first = 0; first < row_count; first += MEMBER_BLOCK_ROWS) {
        size_t block_rows = LESSER(row_count - first, MEMBER_BLOCK_ROWS);
        int64_t block[MEMBER_BLOCK_ROWS];
        TYPED(widen)(values + first, block_rows, block);
        count += select_block_members(block, block_rows, (uint32_t)first, *set, selection + count);
    }
    return count;
}
