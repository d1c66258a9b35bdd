/* The command line. Parsing and help both follow from a table of flags and, for the settings of an
 * engine, from engine/config/config.h. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "cli/load/flags.h"
#include "cli/shell/formats.h"
#include "engine/engine.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum Subcommand {
    SUBCOMMAND_SERVE = 1 << 0,
    SUBCOMMAND_SQL = 1 << 1,
    SUBCOMMAND_CHECK = 1 << 2,
    SUBCOMMAND_LOAD = 1 << 3,
} Subcommand;

/* For `dory sql` or `dory load` as a client. It is one if any of these is given. */
typedef struct RemoteOptions {
    const char *host;
    uint16_t port;
    const char *user;
    const char *password;
    const char *tls_ca_path;
} RemoteOptions;

typedef struct Options {
    EngineOptions engine;
    RemoteOptions remote;
    LoadFlags load;
    const char *database;    /* Or NULL. */
    const Format *format;    /* Of answers, or NULL. */
    const char *config_path; /* Or NULL. */
    const char *script;      /* Or NULL. */
    bool shows_timing;
    bool only_checks_config;
    bool wants_help;
} Options;

/* `words` follow the subcommand, end with NULL, and are borrowed. What a file supplies lies in
 * `arena`. */
MUST_CHECK Status options_parse(Subcommand subcommand, char *const *words, Arena *arena,
                                Options *out);
bool options_name_a_server(const Options *options);
void options_describe(Subcommand subcommand, FILE *out);
