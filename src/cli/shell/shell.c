/* `dory sql`. A script stops at its first error, and the shell carries on. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/remote.h"
#include "cli/scratch_directory.h"
#include "cli/shell/editor.h"
#include "cli/shell/formats.h"
#include "cli/shell/lookup.h"
#include "cli/shell/meter.h"
#include "cli/shell/printer.h"
#include "engine/engine.h"
#include "sql/lexer.h"
#include "types/text_input.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help_text[] =
    "End a statement with ; to run it, or with \\G to see each column on a line.\n"
    "\n"
    "  Tab          completes keywords, functions, databases, tables and columns\n"
    "  Up, Ctrl-R   go through the history, and search it\n"
    "  Ctrl-C       cancels the statement that runs, or that is being typed\n"
    "  \\f NAME      prints answers as table, vertical, tsv, csv, json or jsonl\n"
    "  exit         leaves, as Ctrl-D does\n";

typedef struct Shell {
    const Backend *backend;
    bool is_remote;
    PrintStyle style;
    Editor *editor; /* NULL for a script. */
} Shell;

static bool is_blank(Bytes sql) {
    Lexer lexer = lexer_over(sql);
    Token token = lexer_next(&lexer);
    while (token.kind == TOKEN_SYMBOL && token.spelling[0] == ';') {
        token = lexer_next(&lexer);
    }
    return token.kind == TOKEN_END;
}

static Status run_sql(const Shell *shell, Bytes sql) {
    TRY(interrupt_check());
    return is_blank(sql) ? OK : print_answers(shell->backend, sql, shell->style);
}

/* Adds a line to `pending`, and says whether it ends a statement. */
static Status add_line(Buffer *pending, Bytes line, bool *is_complete) {
    TRY(buffer_append(pending, line.data, line.length));
    *is_complete =
        memchr(line.data, ';', line.length) != NULL && sql_is_complete(buffer_bytes(pending));
    return OK;
}

static void free_line(char **line) {
    free(*line);
}

static Status run_standard_input(const Shell *shell) {
    CLEANUP(buffer_free) Buffer pending = {0};
    CLEANUP(free_line) char *line = NULL;
    size_t capacity = 0;
    size_t line_number = 0;
    size_t first_line_number = 1;
    for (bool is_at_end = false; !is_at_end;) {
        ssize_t length = getline(&line, &capacity, stdin);
        TRY(interrupt_check());
        if (ferror(stdin)) {
            return fail(ER_ERROR_ON_READ, "Cannot read standard input: %s", strerror(errno));
        }
        is_at_end = length < 0;
        bool is_complete = pending.size > 0;
        if (!is_at_end) {
            line_number++;
            TRY(add_line(&pending, bytes_at(line, (size_t)length), &is_complete));
        }
        if (is_complete) {
            Status status = run_sql(shell, buffer_bytes(&pending));
            if (status != OK) {
                return fail(status, "%s (in the SQL that starts on line %zu)", status_message(),
                            first_line_number);
            }
            pending.size = 0;
            first_line_number = line_number + 1;
        }
    }
    return OK;
}

static void report(Status status) {
    if (status != OK) {
        print_error(status);
        fputc('\n', stderr);
    }
}

static Bytes bare_command(const char *line) {
    Bytes text = text_without_spaces(bytes_of(line));
    text.length -= text.length > 0 && text.data[text.length - 1] == ';';
    return text;
}

static bool is_farewell(Bytes command) {
    return bytes_equal_text_nocase(command, "exit") || bytes_equal_text_nocase(command, "quit") ||
           bytes_equal_text_nocase(command, "\\q");
}

/* Returns whether it is one of the shell's own commands. */
static bool obey(Shell *shell, Bytes command, Arena *arena) {
    const char *text = arena_text(arena, command);
    size_t verb_length = strcspn(text, " ");
    if (bytes_equal(bytes_at(text, verb_length), bytes_of("\\f"))) {
        const char *name = text + verb_length + strspn(text + verb_length, " ");
        report(format_find(name, &shell->style.format));
        return true;
    }
    if (text[0] == '\\' || bytes_equal_text_nocase(command, "help")) {
        puts(help_text);
        return true;
    }
    return false;
}

/* Nothing is sent again: the statement may have been carried out. */
static void reconnect(const Shell *shell) {
    Status status = remote_reconnect(shell->backend);
    report(status);
    if (status == OK) {
        fputs("Connected again, in a new session with no database, variables or transaction.\n\n",
              stderr);
    }
}

/* The statement, if it ends in `\G`, and otherwise nothing. */
static Bytes vertical_statement(Bytes typed, Arena *arena) {
    size_t length = typed.length - LESSER(typed.length, strlen("\\G"));
    if (!bytes_equal(bytes_at(typed.data + length, typed.length - length), bytes_of("\\G"))) {
        return (Bytes){0};
    }
    Bytes sql = bytes_of(arena_printf(arena, "%.*s;", (int)length, (const char *)typed.data));
    return sql_is_complete(sql) ? sql : (Bytes){0};
}

/* Adds a line to `pending`, and runs and empties that if it is complete. */
static Status take_line(const Shell *shell, const char *line, Buffer *pending, Arena *arena) {
    bool is_complete = false;
    TRY(add_line(pending, bytes_of(line), &is_complete));
    Bytes typed = text_without_spaces(buffer_bytes(pending));
    Bytes vertical = vertical_statement(bare_command(arena_text(arena, typed)), arena);
    if (!is_complete && vertical.length == 0) {
        pending->size = is_blank(typed) ? 0 : pending->size;
        return OK;
    }
    editor_remember(shell->editor, arena_text(arena, typed));
    Shell chosen = *shell;
    chosen.style.format = vertical.length > 0 ? &vertical_format : shell->style.format;
    Status status = run_sql(&chosen, vertical.length > 0 ? vertical : typed);
    report(status);
    if (shell->is_remote && remote_is_unreachable(status)) {
        reconnect(shell);
    }
    pending->size = 0;
    return OK;
}

static Status run_terminal(Shell *shell) {
    CLEANUP(buffer_free) Buffer pending = {0};
    while (interrupt_dismiss()) {
        CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
        const char *database = shell->backend->database(shell->backend->context);
        const char *place = database != NULL ? database : "dory";
        const char *prompt = pending.size == 0
                                 ? arena_printf(arena, "%s> ", place)
                                 : arena_printf(arena, "%*s> ", (int)strlen(place), "-");
        const char *line = editor_read(shell->editor, prompt, buffer_bytes(&pending));
        if (line == NULL) {
            putchar('\n');
            if (interrupt_check() == OK) {
                break;
            }
            pending.size = 0;
        } else if (pending.size == 0 && is_farewell(bare_command(line))) {
            break;
        } else if (pending.size > 0 || !obey(shell, bare_command(line), arena)) {
            TRY(take_line(shell, line, &pending, arena));
        }
    }
    return OK;
}

/* `name` may be `catalog.database`. */
static Status enter_database(const Backend *backend, const char *name) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *written = strchr(name, '.') != NULL ? name : name_as_written(name, arena);
    return print_answers(backend, bytes_of(arena_printf(arena, "USE %s", written)),
                         (PrintStyle){.format = &tsv_format});
}

static Status run_input(Shell *shell, const Options *options) {
    TRY(options->database != NULL ? enter_database(shell->backend, options->database) : OK);
    if (options->script != NULL) {
        return run_sql(shell, bytes_of(options->script));
    }
    if (!isatty(STDIN_FILENO)) {
        return run_standard_input(shell);
    }
    TRY(editor_open(shell->backend, &shell->editor));
    bool is_scratch = options->engine.data_directory == NULL && !shell->is_remote;
    printf("Dory " DORY_VERSION ". End a statement with a semicolon. `help` lists the keys.\n%s\n",
           is_scratch ? "Without --data DIR, nothing is kept.\n" : "");
    Status status = run_terminal(shell);
    editor_close(shell->editor);
    return status;
}

static Status run_watched(const Backend *backend, const Options *options) {
    const Format *usual = isatty(STDOUT_FILENO) ? &table_format : &tsv_format;
    TRY(interrupt_watch(backend));
    Shell shell = {.backend = backend,
                   .is_remote = options_name_a_server(options),
                   .style = {.format = options->format != NULL ? options->format : usual,
                             .shows_timing = options->shows_timing,
                             .meter = meter_open(backend)}};
    Status status = run_input(&shell, options);
    meter_close(shell.style.meter);
    interrupt_unwatch();
    return status;
}

static Status run_here(const Options *options) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    EngineOptions engine_options = options->engine;
    engine_options.is_private = true;
    if (engine_options.data_directory == NULL) {
        TRY(scratch_directory_create(arena, &engine_options.data_directory, &engine_options.files));
    }
    CLEANUP(embedded_close) Embedded embedded = {0};
    TRY(embedded_open(&engine_options, &embedded));
    return run_watched(&embedded.backend, options);
}

/* Asks for the password at the terminal, if one is needed and none was given. */
static Status log_in(RemoteOptions options, Backend *out) {
    Status status = remote_open(&options, out);
    bool has_password = options.password != NULL || getenv("DORY_PASSWORD") != NULL;
    if (status != ER_ACCESS_DENIED || has_password || !isatty(STDIN_FILENO)) {
        return status;
    }
    options.password = getpass("Password: ");
    return remote_open(&options, out);
}

Status shell_run(const Options *options) {
    if (!options_name_a_server(options)) {
        return run_here(options);
    }
    Backend backend;
    TRY(log_in(options->remote, &backend));
    Status status = run_watched(&backend, options);
    remote_close(&backend);
    return status;
}
