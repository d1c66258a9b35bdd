/* The statements of earlier shells, in ~/.dory_history or the file that DORY_HISTORY names. Shells
 * append to it, so several can run at once. One that cannot do so goes without. */
#pragma once
#include "base/arena.h"
#include "cli/shell/lookup.h"

enum {
    HISTORY_ENTRIES = 1000
};

/* The latest, oldest first. */
Words history_load(Arena *arena);
/* Leaves out a statement that may hold a password. */
void history_save(const char *statement);
