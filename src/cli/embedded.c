#include "cli/embedded.h"

#include "base/bytes.h"
#include "base/status.h"
#include "cli/backend.h"
#include "engine/access/login.h"
#include "engine/engine.h"
#include "engine/session.h"

static Status execute(void *session, Bytes sql, const Responder *responder) {
    return session_execute(session, sql, responder);
}

static void cancel(void *session) {
    session_cancel(session);
}

static const char *find_database(void *session) {
    return session_database(session);
}

static Progress find_progress(void *session) {
    return session_progress(session);
}

Status embedded_open(const EngineOptions *options, Embedded *out) {
    TRY(engine_open(options, &out->engine));
    TRY(session_open(out->engine, &(Client){.address = "local", .host = "local"}, &out->session));
    session_log_in_as_owner(out->session);
    out->backend = (Backend){.execute = execute,
                             .cancel = cancel,
                             .database = find_database,
                             .progress = find_progress,
                             .context = out->session};
    return OK;
}

void embedded_close(Embedded *embedded) {
    session_close(embedded->session);
    engine_close(embedded->engine);
}
