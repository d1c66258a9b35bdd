#include "exec/scan/zone.h"

#include "base/int128.h"
#include "base/status.h"
#include "connector/connector.h"
#include "expr/expr.h"
#include "kernel/members.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SEARCHED_WORDS_MAX = 4096
};

Verdict zone_judge_set(const WordSet *set, Bounds bounds) {
    if (bounds.only_nulls || !bounds.has_range) {
        return bounds.only_nulls ? VERDICT_NEVER : VERDICT_MAYBE;
    }
    Int128 first = bounds.low.integer - set->low;
    Int128 last = bounds.high.integer - set->low;
    if (last < 0 || first > set->span) {
        return VERDICT_NEVER;
    }
    if (set->bits == NULL) {
        return first >= 0 && last <= set->span ? VERDICT_ALWAYS : VERDICT_MAYBE;
    }
    uint64_t first_word = (uint64_t)GREATER(first, 0) / 64;
    uint64_t last_word = (uint64_t)LESSER(last, set->span) / 64;
    if (set->bloom_shift != 0 || last_word - first_word > SEARCHED_WORDS_MAX) {
        return VERDICT_MAYBE;
    }
    for (uint64_t word = first_word; word <= last_word; word++) {
        if (set->bits[word] != 0) {
            return VERDICT_MAYBE;
        }
    }
    return VERDICT_NEVER;
}

bool filter_as_range(const Expr *filter, RangeTest *out) {
    if (!expr_compares_column_to_constant(filter)) {
        return false;
    }
    Comparison comparison = filter->comparison;
    Value constant = filter->operands[1]->value;
    *out = (RangeTest){
        .low = constant, .high = constant, .is_negated = comparison == COMPARE_NOT_EQUAL};
    if (comparison < COMPARE_LESS || comparison == COMPARE_NULL_SAFE_EQUAL) {
        return true;
    }
    if (type_layout(filter->operands[0]->type) > LAYOUT_I64) {
        return false;
    }
    if (comparison == COMPARE_LESS || comparison == COMPARE_LESS_EQUAL) {
        out->low.integer = INT64_MIN;
        out->high.integer -= comparison == COMPARE_LESS;
    } else {
        out->low.integer += comparison == COMPARE_GREATER;
        out->high.integer = INT64_MAX;
    }
    return out->low.integer <= out->high.integer;
}
