#include "base/arena.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/remote.h"
#include "cli/shell/formats.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    EXIT_USAGE = 2,
    EXIT_NO_SERVER = 3,
    EXIT_INTERRUPTED = 128 + SIGINT,
};

typedef struct Command {
    const char *name;
    const char *operands; /* Or NULL. */
    Subcommand subcommand;
    MUST_CHECK Status (*run)(const Options *options);
    const char *summary;
    const char *details;
    const char *examples;
} Command;

/* clang-format off */
static const Command commands[] = {
    {.name = "serve", .subcommand = SUBCOMMAND_SERVE, .run = serve_run,
     .summary = "Serve MySQL clients, the HTTP API and the web console",
     .details = "It stays in the foreground, logs to standard error, and stops on SIGTERM or\n"
                "SIGINT. A new data directory has the user root, with no password.\n",
     .examples = "  dory serve --data dory-data\n"
                 "  dory serve --config /etc/dory/dory.conf --memory-limit 8G\n"},
    {.name = "sql", .subcommand = SUBCOMMAND_SQL, .run = shell_run,
     .summary = "Run SQL in a shell or from a script, with no server or on one",
     .details = "At a terminal it is a shell, in which `help` lists the keys. Otherwise it runs\n"
                "standard input, and stops at the first error. It runs the engine itself, unless\n"
                "--host, --port or --user names a server.\n",
     .examples = "  dory sql --port 9030\n"
                 "  dory sql -e \"SELECT count(*) FROM 'sales.parquet'\"\n"
                 "  dory sql --data dory-data --format csv < report.sql > report.csv\n"},
    {.name = "load", .operands = "FILE... --table DB.TABLE ", .subcommand = SUBCOMMAND_LOAD,
     .run = load_run,
     .summary = "Load CSV, JSON, Parquet, ORC or Arrow files into a table",
     .details = "It creates the table if need be. It works out the format, the layout and the\n"
                "types, and where a file could be read in two ways it names the option to give.\n"
                "A FILE of - is standard input.\n",
     .examples = "  dory load sales.csv --table shop.sales\n"
                 "  dory load 2026/*.parquet --table shop.sales --data dory-data\n"},
    {.name = "check", .subcommand = SUBCOMMAND_CHECK, .run = check_run,
     .summary = "Verify every checksum and reference of a data directory",
     .details = "It lists what is damaged or missing, and fails if anything is.\n",
     .examples = "  dory check --data dory-data\n"},
};
/* clang-format on */

static void describe_commands(FILE *out) {
    fputs("Usage: dory COMMAND [OPTION]...\n"
          "A real-time analytical database that speaks Apache Doris's SQL.\n\nCommands:\n",
          out);
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        fprintf(out, "  %-8s%s\n", commands[index].name, commands[index].summary);
    }
    fputs("\n`dory COMMAND --help` lists its options, and `dory --version` gives the version.\n",
          out);
}

static bool is_client(const Command *command) {
    return command->subcommand == SUBCOMMAND_SQL || command->subcommand == SUBCOMMAND_LOAD;
}

static void describe_command(const Command *command) {
    printf("Usage: dory %s %s[OPTION]...\n%s.\n\n%s\nOptions:\n", command->name,
           command->operands != NULL ? command->operands : "", command->summary, command->details);
    options_describe(command->subcommand, stdout);
    printf("\nExamples:\n%s\nExit status:\n  0 for success, 1 for an error, 2 for bad usage%s.\n",
           command->examples,
           is_client(command) ? ", 3 if the server cannot be\n"
                                "  reached or refuses the login, and 130 if interrupted"
                              : "");
}

static int exit_status_of(const Command *command, Status status) {
    bool is_refused = status == ER_ACCESS_DENIED || status == ER_ACCOUNT_LOCKED ||
                      status == ER_SECURE_TRANSPORT_REQUIRED || status == ER_CON_COUNT_ERROR;
    if (is_client(command) && (is_refused || remote_is_unreachable(status))) {
        return EXIT_NO_SERVER;
    }
    return interrupt_check() != OK ? EXIT_INTERRUPTED : EXIT_FAILURE;
}

static void prepare_process(void) {
    /* A closed pipe or an oversized file is an error for the call that meets it. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static int run_command(const Command *command, char *const *words) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Options options;
    if (options_parse(command->subcommand, words, arena, &options) != OK) {
        fputs("dory: ", stderr);
        print_escaped(status_message(), stderr);
        fprintf(stderr, "\nTry `dory %s --help`.\n", command->name);
        return EXIT_USAGE;
    }
    if (options.wants_help) {
        describe_command(command);
        return EXIT_SUCCESS;
    }
    prepare_process();
    Status status = command->run(&options);
    if (status == OK) {
        return EXIT_SUCCESS;
    }
    print_error(status);
    return exit_status_of(command, status);
}

int main(int word_count, char **words) {
    const char *name = word_count > 1 ? words[1] : NULL;
    if (name == NULL) {
        describe_commands(stderr);
        return EXIT_USAGE;
    }
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(name, commands[index].name) == 0) {
            return run_command(&commands[index], words + 2);
        }
    }
    if (strcmp(name, "--version") == 0) {
        puts("dory " DORY_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        describe_commands(stdout);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "dory: Unknown command '%s'\n", name);
    describe_commands(stderr);
    return EXIT_USAGE;
}
