/* What SHOW WARNINGS lists: the warnings, and the error, of a session's last statement. All zeros
 * is none. */
#pragma once
#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>

typedef struct Warning {
    bool is_error;
    Status code;
    const char *message;
} Warning;

typedef struct Warnings {
    Arena *arena; /* NULL while there are none. */
    LIST(Warning) kept;
} Warnings;

/* Copies the message. One that is there already is left out, as are all after the first 64. */
void warnings_add(Warnings *warnings, Warning warning);
/* Keeps this thread's message as the error, unless `status` is OK, and returns `status`. */
MUST_CHECK Status warnings_note_failure(Warnings *warnings, Status status);
void warnings_clear(Warnings *warnings);
