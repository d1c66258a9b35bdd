/* Where the shell's statements run: in this process, or on a server. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "engine/session.h"

typedef struct Backend {
    /* As session_execute(), but a number may come as its text. */
    MUST_CHECK Status (*execute)(void *context, Bytes sql, const Responder *responder);
    void (*cancel)(void *context);          /* Safe from any thread. */
    const char *(*database)(void *context); /* Gives NULL if there is none. */
    void *context;
} Backend;
