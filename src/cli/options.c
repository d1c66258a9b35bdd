#include "cli/options.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "cli/load/flags.h"
#include "cli/shell/formats.h"
#include "engine/config/config.h"
#include "engine/engine.h"
#include "format/infer/layout/head.h"
#include "types/text_input.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    CLIENT_SUBCOMMANDS = SUBCOMMAND_SQL | SUBCOMMAND_LOAD,
    SKIPPED_LINES_MAX = 1000000,
    HELP_INDENT = 26,
    HELP_COLUMNS = 80,
};

typedef struct Flag {
    const char *name;
    const char *short_name;
    const char *value_name; /* NULL for a switch. */
    unsigned subcommands;
    /* NULL if it is the config item of that name, which then supplies all the rest. */
    MUST_CHECK Status (*read)(const char *text, void *field);
    size_t offset; /* Of its field in Options. */
    const char *initial;
    const char *help;
    const ConfigItem *item;
} Flag;
typedef LIST(Flag) FlagList;

static Status read_text(const char *text, void *field) {
    return option_read(OPTION_TEXT, 0, text, field);
}

static Status read_switch(const char *text, void *field) {
    return option_read(OPTION_SWITCH, 0, text, field);
}

static Status read_port(const char *text, void *field) {
    return option_read(OPTION_PORT, 0, text, field);
}

static Status read_given_count(const char *text, void *field) {
    Int128 count = 0;
    if (!parse_integer(bytes_of(text), false, &count) || count < 0 || count > SKIPPED_LINES_MAX) {
        return fail(ER_WRONG_VALUE, "'%s' is not a number from 0 to %d", text, SKIPPED_LINES_MAX);
    }
    *(GivenCount *)field = (GivenCount){.is_given = true, .value = (uint64_t)count};
    return OK;
}

static Status read_format(const char *text, void *field) {
    return format_find(text, field);
}

#define INTO(field, reader) .offset = offsetof(Options, field), .read = (reader)

/* clang-format off */
static const Flag flags[] = {
#include "cli/load/flags.inc"
    {.name = "--config", .value_name = "FILE", .subcommands = SUBCOMMAND_SERVE,
     INTO(config_path, read_text),
     .help = "Any of the options below, as lines such as `memory_limit = 2G`; the command line wins"},
    {.name = "--check-config", .subcommands = SUBCOMMAND_SERVE, INTO(only_checks_config, read_switch),
     .help = "Only check the options and the config file"},
    {.name = "--data", .value_name = "DIR", .subcommands = SUBCOMMAND_SQL,
     INTO(engine.data_directory, read_text),
     .help = "The data directory; without one, nothing is kept"},
    {.name = "--data", .value_name = "DIR", .subcommands = SUBCOMMAND_CHECK,
     INTO(engine.data_directory, read_text), .initial = "dory-data",
     .help = "The data directory, which no server may be using"},
    {.name = "--execute", .short_name = "-e", .value_name = "SQL", .subcommands = SUBCOMMAND_SQL,
     INTO(script, read_text), .help = "Run this instead of standard input"},
    {.name = "--database", .short_name = "-D", .value_name = "NAME", .subcommands = SUBCOMMAND_SQL,
     INTO(database, read_text), .help = "The database to start in"},
    {.name = "--format", .value_name = "NAME", .subcommands = SUBCOMMAND_SQL,
     INTO(format, read_format),
     .help = "table, vertical, tsv, csv, json or jsonl (default: table on a terminal, otherwise tsv)"},
    {.name = "--timing", .subcommands = SUBCOMMAND_SQL, INTO(shows_timing, read_switch),
     .help = "With a format for programs, print counts and times on standard error"},
    {.name = "--host", .value_name = "HOST", .subcommands = CLIENT_SUBCOMMANDS,
     INTO(remote.host, read_text),
     .help = "Talk to the server there (127.0.0.1 if only a port or user is given)"},
    {.name = "--port", .value_name = "PORT", .subcommands = CLIENT_SUBCOMMANDS,
     INTO(remote.port, read_port), .help = "The server's MySQL port (default: 9030)"},
    {.name = "--user", .value_name = "NAME", .subcommands = CLIENT_SUBCOMMANDS,
     INTO(remote.user, read_text), .help = "Who to log in as (default: root)"},
    {.name = "--password", .value_name = "TEXT", .subcommands = CLIENT_SUBCOMMANDS,
     INTO(remote.password, read_text),
     .help = "The password; DORY_PASSWORD keeps it off the command line"},
    {.name = "--tls-ca", .value_name = "FILE", .subcommands = CLIENT_SUBCOMMANDS,
     INTO(remote.tls_ca_path, read_text),
     .help = "Use TLS, and trust only the certificates in this PEM file"},
    {.name = "--threads", .subcommands = CLIENT_SUBCOMMANDS},
    {.name = "--memory-limit", .subcommands = CLIENT_SUBCOMMANDS},
    {.name = "--file-root", .subcommands = SUBCOMMAND_SQL},
    {.name = "--file-cache-size", .subcommands = SUBCOMMAND_SQL},
    {.name = "--verbose", .subcommands = SUBCOMMAND_SQL},
};
/* clang-format on */

static Flag flag_of_item(const ConfigItem *item, Arena *arena) {
    char *name = arena_printf(arena, "--%s", item->name);
    for (char *gap = strchr(name, '_'); gap != NULL; gap = strchr(gap, '_')) {
        *gap = '-';
    }
    bool is_verbose = strcmp(item->name, "verbose_log") == 0;
    bool has_initial = item->initial != NULL && item->initial[0] != '\0';
    return (Flag){.name = is_verbose ? "--verbose" : name,
                  .value_name = item->value_name,
                  .initial = has_initial ? item->initial : NULL,
                  .help = arena_printf(arena, "%.*s", (int)strlen(item->help) - 1, item->help),
                  .item = item};
}

static FlagList flags_of(Subcommand subcommand, Arena *arena) {
    FlagList list = {0};
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if ((flag->subcommands & subcommand) != 0) {
            const char *bare = flag->name + strlen("--");
            LIST_PUSH(arena, &list,
                      flag->read != NULL ? *flag
                                         : flag_of_item(config_find(bytes_of(bare), arena), arena));
        }
    }
    if (subcommand == SUBCOMMAND_SERVE) {
        ConfigItems items = config_items(arena);
        LIST_EACH (item, &items) {
            LIST_PUSH(arena, &list, flag_of_item(item, arena));
        }
    }
    return list;
}

MUST_CHECK static Status set_flag(const Flag *flag, const char *text, Arena *arena,
                                  Options *options) {
    Status status = flag->item != NULL ? config_set(flag->item, text, arena, &options->engine)
                                       : flag->read(text, (char *)options + flag->offset);
    return status == OK ? OK : fail(status, "%s: %s", flag->name, status_message());
}

static const Flag *find_flag(const FlagList *known, Bytes name) {
    LIST_EACH (flag, known) {
        if (bytes_equal(name, bytes_of(flag->name)) ||
            (flag->short_name != NULL && bytes_equal(name, bytes_of(flag->short_name)))) {
            return flag;
        }
    }
    return NULL;
}

MUST_CHECK static Status read_words(Subcommand subcommand, const FlagList *known,
                                    char *const *words, Arena *arena, Options *out) {
    for (; *words != NULL; words++) {
        const char *word = *words;
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            out->wants_help = true;
            return OK;
        }
        if (subcommand == SUBCOMMAND_LOAD && (word[0] != '-' || word[1] == '\0')) {
            LIST_PUSH(arena, &out->load.paths, word);
            continue;
        }
        Bytes name = bytes_at(word, strcspn(word, "="));
        const Flag *flag = find_flag(known, name);
        if (flag == NULL) {
            return fail(ER_WRONG_ARGUMENTS, "Unknown option '%.*s'", BYTES_FORMAT(name));
        }
        const char *text = word + name.length + 1;
        if (word[name.length] != '=') {
            text = flag->value_name != NULL ? *++words : "true";
        }
        if (text == NULL) {
            return fail(ER_WRONG_ARGUMENTS, "%s needs a value", word);
        }
        TRY(set_flag(flag, text, arena, out));
    }
    return OK;
}

bool options_name_a_server(const Options *options) {
    const RemoteOptions *remote = &options->remote;
    return remote->host != NULL || remote->port != 0 || remote->user != NULL ||
           remote->password != NULL || remote->tls_ca_path != NULL;
}

static Status check_combination(const Options *options) {
    const NetworkOptions *server = &options->engine.network;
    if ((server->tls_certificate_path == NULL) != (server->tls_key_path == NULL)) {
        return fail(ER_WRONG_ARGUMENTS, "--tls-cert and --tls-key go together");
    }
    if (server->requires_tls && server->tls_certificate_path == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "--require-tls needs --tls-cert and --tls-key");
    }
    if ((options->engine.catalog_url == NULL) != (options->engine.storage_url == NULL)) {
        return fail(ER_WRONG_ARGUMENTS, "--catalog and --storage go together");
    }
    if (options_name_a_server(options) && options->engine.data_directory != NULL) {
        return fail(ER_WRONG_ARGUMENTS, "Give either --data, or a server to talk to");
    }
    return OK;
}

Status options_parse(Subcommand subcommand, char *const *words, Arena *arena, Options *out) {
    *out = (Options){0};
    FlagList known = flags_of(subcommand, arena);
    LIST_EACH (flag, &known) {
        /* A variable that nobody names keeps what SET GLOBAL gave it. */
        if (flag->initial != NULL && (flag->item == NULL || flag->item->variable == NULL)) {
            TRY(set_flag(flag, flag->initial, arena, out));
        }
    }
    const char *usual_directory = out->engine.data_directory;
    TRY(read_words(subcommand, &known, words, arena, out));
    if (out->wants_help) {
        return OK;
    }
    if (out->config_path != NULL) {
        TRY(config_read_file(out->config_path, arena, &out->engine));
        /* Once more, so that the command line wins. */
        TRY(read_words(subcommand, &known, words, arena, out));
    }
    /* A node of a cluster keeps only a cache, and several may start in one folder. */
    if (out->engine.catalog_url != NULL && out->engine.data_directory == usual_directory) {
        out->engine.data_directory = NULL;
    }
    TRY(subcommand == SUBCOMMAND_LOAD ? load_flags_check(&out->load) : OK);
    return check_combination(out);
}

/* `column` is where the line has got to. */
static void print_wrapped(const char *text, int column, FILE *out) {
    if (column >= HELP_INDENT - 1) {
        column = HELP_COLUMNS;
    }
    while (*text != '\0') {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > HELP_COLUMNS) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", GREATER(HELP_INDENT - column, 1), "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

void options_describe(Subcommand subcommand, FILE *out) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    FlagList known = flags_of(subcommand, arena);
    bool is_among_variables = false;
    LIST_EACH (flag, &known) {
        if (subcommand == SUBCOMMAND_SERVE && !is_among_variables && flag->item != NULL &&
            flag->item->variable != NULL) {
            fputs("\nADMIN SET FRONTEND CONFIG can also change these while the server runs:\n",
                  out);
            is_among_variables = true;
        }
        int width =
            flag->short_name != NULL ? fprintf(out, "  %s,", flag->short_name) : fprintf(out, " ");
        width += fprintf(out, " %s", flag->name);
        width += flag->value_name != NULL ? fprintf(out, " %s", flag->value_name) : 0;
        bool shows_initial = flag->initial != NULL && strcmp(flag->initial, "false") != 0;
        print_wrapped(shows_initial
                          ? arena_printf(arena, "%s (default: %s)", flag->help, flag->initial)
                          : flag->help,
                      width, out);
    }
}
