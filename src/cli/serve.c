/* `dory serve`. */
#include "base/log.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "engine/engine.h"
#include "server/server.h"

#include <signal.h>
#include <stddef.h>
#include <string.h>

Status serve_run(const Options *options) {
    /* Blocked from the start, so that a signal during start-up waits its turn. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    Engine *engine = NULL;
    TRY(engine_open(&options->engine, &engine));
    Server *server = NULL;
    Status status = server_open(engine, &options->server, &server);
    if (status == OK) {
        int received = 0;
        sigwait(&stops, &received);
        LOG_NOTICE(LOG_SERVER, "Stopping on SIG%s", sigabbrev_np(received));
        server_close(server);
    }
    engine_close(engine);
    return status;
}
