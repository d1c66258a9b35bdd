/* Queries that the shell makes for its own ends. */
#pragma once
#include "base/arena.h"
#include "cli/backend.h"

#include <stddef.h>

typedef LIST(const char *) Words;

/* Adds the texts of one column of the answer. A query that fails adds nothing more. */
void lookup_column(const Backend *backend, const char *sql, size_t column, Arena *arena,
                   Words *out);
/* In backticks, if it needs them. */
const char *name_as_written(const char *name, Arena *arena);
