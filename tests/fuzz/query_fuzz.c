/* Statements, run to their end in an empty database. This reaches the binder, the optimizer, the
 * executor, and all that functions parse: JSON and its paths, dates, patterns, URLs and the like.
 */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "engine/access/login.h"
#include "engine/access/password.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "function/reference.h"
#include "plan/plan.h"
#include "sql/lexer.h"
#include "support/fuzz.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MS = 100
};

typedef struct Script {
    int64_t deadline_ns;
    const ResultColumn *columns; /* Of the result under way, or NULL. */
    bool has_changed;
} Script;

static bool is_late(void *context) {
    return clock_now_ns() > ((const Script *)context)->deadline_ns;
}

static Status take_columns(void *context, const ResultColumn *columns, size_t column_count) {
    (void)column_count;
    ((Script *)context)->columns = columns;
    return OK;
}

static Status check_rows(void *context, const Batch *batch) {
    const Script *script = context;
    for (size_t index = 0; index < batch->column_count; index++) {
        fuzz_check_values(script->columns[index].type, &batch->columns[index], batch->row_count);
    }
    return OK;
}

static Status complete(void *context, const Completion *completion) {
    (void)completion;
    Script *script = context;
    script->has_changed |= script->columns == NULL;
    script->columns = NULL;
    return OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Engine *engine = fuzz_engine();
    Script script = {.deadline_ns = clock_now_ns() + (PATIENCE_MS * NS_PER_MS)};
    Client client = {
        .host = "127.0.0.1", .address = "127.0.0.1:1", .has_left = is_late, .context = &script};
    Session *session = NULL;
    ASSERT(session_open(engine, &client, &session) == OK);
    ASSERT(session_log_in(session, "guest", &(Proof){.kind = PROOF_PLAIN}) == OK);
    ASSERT(session_use(session, "db") == OK);
    Responder responder = {take_columns, check_rows, complete, &script};
    ASSERT(session_execute(session, bytes_at(data, size), &responder) == OK ||
           status_message()[0] != '\0');
    session_close(session);
    if (script.has_changed) {
        fuzz_administer("DROP DATABASE IF EXISTS db FORCE; CREATE DATABASE db; "
                        "SET PASSWORD FOR guest = PASSWORD('')");
    }
    return 0;
}

/* Nearly every change of a byte gives a syntax error, so most changes here are of whole tokens. */

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
/* Only libFuzzer has it, and only libFuzzer calls the above. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const char *const EDGES[] = {
    "NULL",
    "0",
    "1",
    "-1",
    "2",
    "38",
    "64",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "170141183460469231731687303715884105727",
    "(-170141183460469231731687303715884105727 - 1)",
    "0.5",
    "1e308",
    "-1e308",
    "5e-324",
    "0.99999999999999999999999999999999999999",
    "CAST('nan' AS DOUBLE)",
    "TRUE",
    "''",
    "' '",
    "'%'",
    "'é😀'",
    "x'ff00c3'",
    "'$'",
    "'$**.a[last]'",
    "'Asia/Kathmandu'",
    "repeat('ab', 3000)",
    "DATE '0000-01-01'",
    "DATE '9999-12-31'",
    "TIMESTAMP '9999-12-31 23:59:59.999999'",
    "[]",
    "[NULL]",
    "[[1], []]",
    "['a', NULL]",
    "map()",
    "{1: NULL}",
    "struct(1, 'a')",
    "CAST('{\"a\": [1, null]}' AS JSON)",
    "bitmap_empty()",
    "to_bitmap(1)",
    "hll_hash(1)",
    "(SELECT 1)",
    "(SELECT NULL)",
    "count(*)",
    "row_number() OVER ()",
};

static const char *const KINDS[][16] = {
    {"BOOLEAN", "TINYINT", "INT", "BIGINT", "LARGEINT", "FLOAT", "DOUBLE", "DECIMAL", "DATE",
     "DATETIME", "STRING", "VARCHAR", "JSON", "ARRAY<INT>", "DECIMAL(38, 38)", "DATETIME(6)"},
    {"+", "-", "*", "/", "%", "DIV", "=", "<>", "<=>", "<", ">=", "AND", "OR", "LIKE", "REGEXP"},
    {"LEFT", "RIGHT", "FULL", "INNER", "LEFT SEMI", "LEFT ANTI", "RIGHT SEMI", "RIGHT ANTI"},
    {"UNION", "INTERSECT", "EXCEPT"},
    {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"},
    {"ROWS", "RANGE"},
    {"PRECEDING", "FOLLOWING"},
    {"DUPLICATE", "UNIQUE", "AGGREGATE"},
};

typedef LIST(Token) Tokens;

static size_t pick(unsigned *seed, size_t count) {
    return (size_t)rand_r(seed) % count;
}

/* NULL unless the token is in one of KINDS. */
static const char *pick_of_its_kind(const Token *token, unsigned *seed) {
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        size_t count = 0;
        bool is_member = false;
        for (; count < COUNT_OF(KINDS[0]) && KINDS[kind][count] != NULL; count++) {
            is_member |= strcmp(KINDS[kind][count], token->spelling) == 0;
        }
        if (is_member) {
            return KINDS[kind][pick(seed, count)];
        }
    }
    return NULL;
}

static Bytes mutate_string(Bytes quoted, Arena *arena) {
    size_t capacity = quoted.length + 32;
    uint8_t *text = arena_extend(arena, quoted.data, quoted.length, capacity + 2, 1);
    size_t length = LLVMFuzzerMutate(text + 1, quoted.length - 2, capacity);
    text[1 + length] = text[0];
    return bytes_at(text, length + 2);
}

/* Empty if nothing suits the token. */
static Bytes pick_replacement(const Tokens *tokens, size_t index, Arena *arena, unsigned *seed) {
    static FunctionNameList functions;
    static Arena *lasting;
    if (lasting == NULL) {
        lasting = arena_create(NULL);
        functions = function_names(lasting);
    }
    const Token *token = &tokens->items[index];
    const Token *other = &tokens->items[pick(seed, tokens->count)];
    const char *sibling = pick_of_its_kind(token, seed);
    bool is_name = token->kind == TOKEN_WORD && !token_is_reserved(token);
    if (sibling != NULL) {
        return bytes_of(sibling);
    }
    if (is_name && index + 1 < tokens->count && token[1].spelling[0] == '(') {
        return bytes_of(functions.items[pick(seed, functions.count)].name);
    }
    if (token->kind == TOKEN_STRING && pick(seed, 2) == 0) {
        return mutate_string(token->text, arena);
    }
    if (!is_name && token->kind != TOKEN_STRING && token->kind != TOKEN_NUMBER) {
        return bytes_of("");
    }
    return other->kind == token->kind ? other->text : bytes_of(EDGES[pick(seed, COUNT_OF(EDGES))]);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Lexer lexer = lexer_over(bytes_at(arena_copy(arena, data, size), size));
    Tokens tokens = {0};
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
         token = lexer_next(&lexer)) {
        LIST_PUSH(arena, &tokens, token);
    }
    while (tokens.count > 0 && pick(&seed, 32) != 0) {
        /* The last statement is the one that the others prepare for. */
        size_t index = pick(&seed, tokens.count);
        index += pick(&seed, tokens.count - index);
        Bytes old = tokens.items[index].text;
        Bytes new = pick_replacement(&tokens, index, arena, &seed);
        if (new.length > 0 && size - old.length + new.length <= capacity) {
            size_t start = (size_t)(old.data - lexer.text.data);
            memcpy(mempcpy(data + start, new.data, new.length), old.data + old.length,
                   size - start - old.length);
            return size - old.length + new.length;
        }
    }
    return LLVMFuzzerMutate(data, size, capacity);
}
