/* The command line. Each flag is one row of a table, from which parsing and help both follow. */
#pragma once
#include "base/status.h"
#include "engine/engine.h"
#include "server/server.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum Subcommand {
    SUBCOMMAND_SERVE = 1 << 0,
    SUBCOMMAND_SQL = 1 << 1,
} Subcommand;

typedef struct Options {
    EngineOptions engine;
    ServerOptions server;
    const char *script; /* Or NULL. */
    bool wants_help;
} Options;

/* `words` follow the subcommand, end with NULL, and are borrowed. */
MUST_CHECK Status options_parse(Subcommand subcommand, char *const *words, Options *out);
void options_describe(Subcommand subcommand, FILE *out);
