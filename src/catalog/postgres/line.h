/* One connection to PostgreSQL. It connects when it is first used and after a failure, and serves
 * one statement at a time, from any thread. Values travel in binary. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What our own functions raise. */
#define SQL_STATE_CONFLICT "DY001"

enum {
    PARAMETERS_MAX = 10
};

/* Start with `url`, `timeout_ms` and zeros. */
typedef struct Line {
    const char *url;
    atomic_int_fast64_t timeout_ms; /* For which no byte may move. Any thread may lower it. */
    Mutex lock;                     /* Guards `handle`, and is held through a statement. */
    struct pg_conn *handle;
} Line;

/* A statement with its parameters, and then its rows. Start with `sql`, `arena` and zeros. */
typedef struct Call {
    const char *sql;
    Arena *arena; /* The rows last as long as this. */
    int count;
    unsigned types[PARAMETERS_MAX];
    const char *values[PARAMETERS_MAX];
    int lengths[PARAMETERS_MAX];
    bool was_sent; /* So after a failure it may have had its effect. */
    struct pg_result *result;
} Call;

/* These add a bigint, a bytea that they borrow, and a bigint[] that has rows of `width` unless that
 * is zero. */
void call_add_number(Call *call, uint64_t number);
void call_add_bytes(Call *call, Bytes bytes);
void call_add_numbers(Call *call, const uint64_t *numbers, size_t count, size_t width);

/* ER_WRITE_CONFLICT for SQL_STATE_CONFLICT. */
MUST_CHECK Status line_run(Line *line, Call *call);
void line_hang_up(Line *line);

size_t call_row_count(const Call *call);
/* NULL reads as zero and as nothing. Any number must be a bigint. */
uint64_t call_number(const Call *call, size_t row, int column);
Bytes call_bytes(const Call *call, size_t row, int column);
/* It lasts as long as the rows. */
const char *call_text(const Call *call, size_t row, int column);
