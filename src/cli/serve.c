/* `dory serve`. */
#include "base/arena.h"
#include "base/log.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/scratch_directory.h"
#include "engine/engine.h"
#include "server/server.h"

#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* systemd starts what needs the server once it has heard this. A leading @ is an abstract name. */
static void announce_readiness(void) {
    static const char message[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (path == NULL || strlen(path) >= sizeof address.sun_path) {
        return;
    }
    size_t skipped = path[0] == '@';
    memcpy(address.sun_path + skipped, path + skipped, strlen(path) - skipped);
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender >= 0) {
        sendto(sender, message, strlen(message), MSG_DONTWAIT, (struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
        close(sender);
    }
}

Status serve_run(const Options *options) {
    if (options->only_checks_config) {
        TRY(server_check_options(&options->engine.network));
        puts("The configuration is valid.");
        return OK;
    }
    /* Blocked from the start, so that a signal during start-up waits its turn. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    EngineOptions engine_options = options->engine;
    if (engine_options.data_directory == NULL) {
        TRY(scratch_directory_create(arena, &engine_options.data_directory, &engine_options.files));
    }
    Engine *engine = NULL;
    TRY(engine_open(&engine_options, &engine));
    Server *server = NULL;
    Status status = server_open(engine, &options->engine.network, &server);
    if (status == OK) {
        announce_readiness();
        int received = 0;
        sigwait(&stops, &received);
        LOG_NOTICE(LOG_SERVER, "Stopping on SIG%s", sigabbrev_np(received));
        server_close(server);
    }
    engine_close(engine);
    return status;
}
