#include "cli/options.h"

#include "base/bytes.h"
#include "base/int128.h"
#include "base/settings.h"
#include "base/status.h"
#include "types/text_input.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    THREADS_MAX = 1024,
    MEMORY_BYTES_MIN = 16 << 20,
    EVERY_SUBCOMMAND = SUBCOMMAND_SERVE | SUBCOMMAND_SQL,
};

typedef struct Flag {
    const char *name;
    const char *short_name;
    const char *value_name;
    unsigned subcommands;
    MUST_CHECK Status (*read)(const char *text, void *field);
    size_t offset; /* Of its field in Options. */
    const char *initial;
    const char *help;
} Flag;

static Status read_text(const char *text, void *field) {
    *(const char **)field = text;
    return OK;
}

static Status read_number(const char *text, int lowest, int highest, Int128 *out) {
    if (!parse_integer(bytes_of(text), false, out) || *out < lowest || *out > highest) {
        return fail(ER_WRONG_VALUE, "'%s' is not a number from %d to %d", text, lowest, highest);
    }
    return OK;
}

static Status read_port(const char *text, void *field) {
    Int128 port = 0;
    TRY(read_number(text, 0, UINT16_MAX, &port));
    *(uint16_t *)field = (uint16_t)port;
    return OK;
}

static Status read_threads(const char *text, void *field) {
    Int128 count = 0;
    TRY(read_number(text, 1, THREADS_MAX, &count));
    *(size_t *)field = (size_t)count;
    return OK;
}

static Status read_memory(const char *text, void *field) {
    int64_t bytes = 0;
    TRY(settings_parse_bytes(text, &bytes));
    if (bytes < MEMORY_BYTES_MIN) {
        return fail(ER_WRONG_VALUE, "'%s' is less than the least that works, %dM", text,
                    MEMORY_BYTES_MIN >> 20);
    }
    *(size_t *)field = (size_t)bytes;
    return OK;
}

#define INTO(field, reader) .offset = offsetof(Options, field), .read = (reader)

static const Flag flags[] = {
    {.name = "--data",
     .value_name = "DIR",
     .subcommands = SUBCOMMAND_SERVE,
     INTO(engine.data_directory, read_text),
     .initial = "dory-data",
     .help = "The data directory, created if need be"},
    {.name = "--data",
     .value_name = "DIR",
     .subcommands = SUBCOMMAND_SQL,
     INTO(engine.data_directory, read_text),
     .help = "The data directory; without one, nothing is kept"},
    {.name = "--execute",
     .short_name = "-e",
     .value_name = "SQL",
     .subcommands = SUBCOMMAND_SQL,
     INTO(script, read_text),
     .help = "Run this instead of standard input"},
    {.name = "--bind",
     .value_name = "ADDRESS",
     .subcommands = SUBCOMMAND_SERVE,
     INTO(server.host, read_text),
     .initial = "127.0.0.1",
     .help = "Where to listen"},
    {.name = "--mysql-port",
     .value_name = "PORT",
     .subcommands = SUBCOMMAND_SERVE,
     INTO(server.mysql_port, read_port),
     .initial = "9030",
     .help = "For MySQL clients"},
    {.name = "--http-port",
     .value_name = "PORT",
     .subcommands = SUBCOMMAND_SERVE,
     INTO(server.http_port, read_port),
     .initial = "8030",
     .help = "For Stream Load and health checks"},
    {.name = "--threads",
     .value_name = "N",
     .subcommands = EVERY_SUBCOMMAND,
     INTO(engine.thread_count, read_threads),
     .help = "Threads for queries and loads (default: every processor)"},
    {.name = "--memory-limit",
     .value_name = "SIZE",
     .subcommands = EVERY_SUBCOMMAND,
     INTO(engine.memory_limit_bytes, read_memory),
     .help = "Such as 2G (default: most of the machine or the cgroup)"},
    {.name = "--verbose",
     .value_name = "LEVELS",
     .subcommands = EVERY_SUBCOMMAND,
     INTO(engine.verbose_log, read_text),
     .help = "Log more, such as all=events or exec=steps,load=detail"},
};

static Status set_flag(const Flag *flag, const char *text, Options *options) {
    Status status = flag->read(text, (char *)options + flag->offset);
    return status == OK ? OK : fail(status, "%s: %s", flag->name, status_message());
}

static const Flag *find_flag(Subcommand subcommand, Bytes name) {
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        bool is_named = bytes_equal(name, bytes_of(flag->name)) ||
                        (flag->short_name != NULL && bytes_equal(name, bytes_of(flag->short_name)));
        if (is_named && (flag->subcommands & subcommand) != 0) {
            return flag;
        }
    }
    return NULL;
}

Status options_parse(Subcommand subcommand, char *const *words, Options *out) {
    *out = (Options){0};
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (flag->initial != NULL && (flag->subcommands & subcommand) != 0) {
            TRY(set_flag(flag, flag->initial, out));
        }
    }
    for (; *words != NULL; words++) {
        const char *word = *words;
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            out->wants_help = true;
            return OK;
        }
        size_t length = strcspn(word, "=");
        const Flag *flag = find_flag(subcommand, bytes_at(word, length));
        if (flag == NULL) {
            return fail(ER_WRONG_ARGUMENTS, "Unknown option '%s'", word);
        }
        const char *text = word[length] == '=' ? word + length + 1 : *++words;
        if (text == NULL) {
            return fail(ER_WRONG_ARGUMENTS, "%s needs a value", word);
        }
        TRY(set_flag(flag, text, out));
    }
    return OK;
}

void options_describe(Subcommand subcommand, FILE *out) {
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if ((flag->subcommands & subcommand) == 0) {
            continue;
        }
        int width =
            flag->short_name != NULL ? fprintf(out, "  %s,", flag->short_name) : fprintf(out, " ");
        width += fprintf(out, " %s %s", flag->name, flag->value_name);
        fprintf(out, "%*s%s", 24 - width, "", flag->help);
        if (flag->initial != NULL) {
            fprintf(out, " (default: %s)", flag->initial);
        }
        fputc('\n', out);
    }
}
