/* What a word of SQL that is being typed may turn out to be. Names come from the backend each time,
 * so they are never stale. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "cli/backend.h"
#include "cli/shell/lookup.h"

#include <stddef.h>

/* Sorted, and each once. The word lies in `sql` from `start` up to `cursor`, and may be empty. */
Words complete_word(const Backend *backend, Bytes sql, size_t start, size_t cursor, Arena *arena);
