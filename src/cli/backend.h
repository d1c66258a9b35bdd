/* Where the shell's statements run: in this process, or on a server. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "engine/session.h"

#include <stdbool.h>

typedef struct Backend {
    /* As session_execute(). */
    MUST_CHECK Status (*execute)(void *context, Bytes sql, const Responder *responder);
    void (*cancel)(void *context);          /* Safe from any thread. */
    const char *(*database)(void *context); /* Gives NULL if there is none. */
    Progress (*progress)(void *context);    /* For one other thread. */
    bool answers_in_text;                   /* Whatever the types of the columns. */
    void *context;
} Backend;
