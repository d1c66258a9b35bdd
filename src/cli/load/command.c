/* `dory load`. Every file is examined and matched to the table before anything changes. Each is
 * then one load, which is all or nothing. */
#include "base/arena.h"
#include "base/clock.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/interrupt.h"
#include "cli/load/detect/source.h"
#include "cli/load/flags.h"
#include "cli/load/progress.h"
#include "cli/load/send/body.h"
#include "cli/load/send/sender.h"
#include "cli/load/table/columns.h"
#include "cli/load/table/target.h"
#include "cli/options.h"
#include "cli/remote.h"
#include "cli/shell/formats.h"
#include "engine/engine.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Command {
    const LoadFlags *flags;
    Arena *arena;
    const Backend *backend;
    Sender sender;
    Target target;
    Source *sources;
} Command;

MUST_CHECK static Status blame(const char *name, Status status) {
    progress_erase();
    return status == OK ? OK : fail(status, "%s: %s", name, status_message());
}

MUST_CHECK static Status examine_files(Command *command) {
    const LoadFlags *flags = command->flags;
    Target *target = &command->target;
    TablePlan plan = {0};
    command->sources = ARENA_ARRAY(command->arena, Source, flags->paths.count);
    for (size_t index = 0; index < flags->paths.count; index++) {
        const char *path = flags->paths.items[index];
        Source *source = &command->sources[index];
        TRY(blame(path, source_examine(path, flags, target, command->arena, source)));
        TRY(target->exists ? OK
                           : blame(path, table_plan_add(&plan, source, flags, command->arena)));
    }
    TRY(target->exists ? OK : table_plan_finish(&plan, flags, command->arena, target));
    for (size_t index = 0; index < flags->paths.count; index++) {
        Source *source = &command->sources[index];
        TRY(blame(source->name, columns_match(source, target, flags, command->arena)));
    }
    return target->columns.count > 0
               ? OK
               : fail(ER_WRONG_VALUE, "The files have no columns to create a table from");
}

MUST_CHECK static Status create_table(const Command *command) {
    const Target *target = &command->target;
    TRY(target_create(command->backend, target, command->arena));
    printf("Created %s (", command->flags->table);
    LIST_EACH (column, &target->columns) {
        fputs(column == target->columns.items ? "" : ", ", stdout);
        print_escaped(column->name, stdout);
        putchar(' ');
        print_escaped(column->type_name, stdout);
    }
    puts(")");
    return OK;
}

MUST_CHECK static Status load_file(const Command *command, const Source *source) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    int64_t started_ns = clock_now_ns();
    uint64_t row_count = 0;
    if (source->row_count > 0) {
        CLEANUP(body_free) Body body;
        body_open(&body, source, command->flags, arena);
        TRY(blame(source->name,
                  sender_load(&command->sender, &command->target, &body, arena, &row_count)));
    }
    printf("Loaded %" PRIu64 " row%s from %s into %s in %.2f s\n", row_count,
           row_count == 1 ? "" : "s", source->name, command->flags->table,
           (double)(clock_now_ns() - started_ns) / NS_PER_SECOND);
    fflush(stdout);
    return OK;
}

MUST_CHECK static Status load_files(Command *command) {
    const LoadFlags *flags = command->flags;
    TRY(target_describe(command->backend, flags->table, command->arena, &command->target));
    if (command->target.exists && flags->types != NULL) {
        progress_remark(flags->table, "the table exists, so --types is not used");
    }
    TRY(examine_files(command));
    TRY(command->target.exists ? OK : create_table(command));
    for (size_t index = 0; index < flags->paths.count; index++) {
        Status status = load_file(command, &command->sources[index]);
        if (status != OK && index > 0) {
            return fail(status, "%s. The files before it stay loaded", status_message());
        }
        TRY(status);
    }
    return OK;
}

MUST_CHECK static Status run_watched(Command *command) {
    TRY(interrupt_watch(command->backend));
    Status status = load_files(command);
    interrupt_unwatch();
    return status;
}

MUST_CHECK static Status run_on_server(Command *command, const Options *options) {
    Backend backend;
    Status status = remote_open(&options->remote, &backend);
    if (status != OK && !options_name_a_server(options)) {
        return fail(status, "%s. To load without a server, give --data DIR", status_message());
    }
    TRY(status);
    command->backend = &backend;
    RemoteOptions *remote = &command->sender.remote;
    *remote = *remote_options(&backend);
    remote->port = options->load.http_port;
    status =
        remote->port != 0 ? OK : server_find_http_port(&backend, command->arena, &remote->port);
    status = status == OK ? run_watched(command) : status;
    remote_close(&backend);
    return status;
}

Status load_run(const Options *options) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Command command = {.flags = &options->load, .arena = arena};
    if (options->engine.data_directory == NULL) {
        return run_on_server(&command, options);
    }
    CLEANUP(embedded_close) Embedded embedded = {0};
    TRY(embedded_open(&options->engine, &embedded));
    command.backend = &embedded.backend;
    command.sender.embedded = &embedded;
    return run_watched(&command);
}
