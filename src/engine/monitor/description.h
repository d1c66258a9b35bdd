/* A statement as the logs and the list of processes show it. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"

#include <stdbool.h>

typedef struct Description {
    Bytes text; /* May borrow from the statement. */
    bool has_secret;
} Description;

/* One that is too long loses its comments and runs of spaces first, so padding hides nothing. If
 * it must still be cut, it ends in a comment that says so. */
Description description_of(Arena *arena, Bytes sql);
