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

static void TYPED(mark_changes)(const void *source, size_t row_count, uint8_t *restrict changes) {
    const VALUE *values = source;
    for (size_t row = 1; row < row_count; row++) {
        changes[row] |= values[row] != values[row - 1];
    }
}
