/* Fast hashes, with Doris's seeds. Each argument's hash is the seed of the next. */
#include "base/bytes.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/sketch/murmur.h"
#include "types/type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

enum {
    MURMUR_SEED = 104729
};

static Status eval_murmur(Call *call) {
    bool is_wide = call->function->result.id == TYPE_BIGINT;
    EACH_ROW (row, call) {
        uint64_t hash = is_wide ? 0 : MURMUR_SEED;
        for (size_t index = 0; call_has(call, index); index++) {
            Bytes text = call_text(call, index, row);
            hash = is_wide ? murmur3_64(text, hash) : murmur3_32(text, (uint32_t)hash);
        }
        call_put_integer(call, row, hash);
    }
    return OK;
}

static Status eval_xxhash(Call *call) {
    bool is_wide = call->function->result.id == TYPE_BIGINT;
    EACH_ROW (row, call) {
        uint64_t hash = 0;
        for (size_t index = 0; call_has(call, index); index++) {
            Bytes text = call_text(call, index, row);
            hash = is_wide ? XXH3_64bits_withSeed(text.data, text.length, hash)
                           : XXH32(text.data, text.length, (uint32_t)hash);
        }
        call_put_integer(call, row, hash);
    }
    return OK;
}

#define HASHES(type) .takes = {TAKES_TEXT}, .is_variadic = true, .result = (type)

const FunctionDef hash_functions[] = {
    {.name = "murmur_hash3_32",
     .help = "MurmurHash3 in 32 bits.",
     HASHES(TYPE_INT),
     .eval = eval_murmur},
    {.name = "murmur_hash3_64",
     .help = "MurmurHash3 in 64 bits.",
     HASHES(TYPE_BIGINT),
     .eval = eval_murmur},
    {.name = "xxhash_32", .help = "XXH32.", HASHES(TYPE_INT), .eval = eval_xxhash},
    {.name = "xxhash_64",
     .aliases = {"xxhash3_64"},
     .help = "XXH3 in 64 bits.",
     HASHES(TYPE_BIGINT),
     .eval = eval_xxhash},
    {0},
};
