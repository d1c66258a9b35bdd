/* Turns SIGINT, SIGTERM and SIGHUP into the cancelling of a session's statement. They also cut
 * short a read of the terminal. There is one watch for the process. */
#pragma once
#include "base/status.h"
#include "engine/session.h"

#include <stdbool.h>

MUST_CHECK Status interrupt_watch(Session *session);
void interrupt_unwatch(void);
/* Fails if a signal has come. */
MUST_CHECK Status interrupt_check(void);
/* Forgets a SIGINT. Returns false if a signal has come that must end the program. */
bool interrupt_dismiss(void);
