/* Turns SIGINT, SIGTERM and SIGHUP into the cancelling of the running statement. They also cut
 * short a read of the terminal. There is one watch for the process. */
#pragma once
#include "base/status.h"
#include "cli/backend.h"

#include <stdbool.h>

MUST_CHECK Status interrupt_watch(const Backend *backend);
void interrupt_unwatch(void);
/* Fails if a signal has come. */
MUST_CHECK Status interrupt_check(void);
/* Waits until there is something to read. Returns false if a signal has come, or comes first. */
bool interrupt_await_input(int descriptor);
/* Forgets a SIGINT. Returns false if a signal has come that must end the program. */
bool interrupt_dismiss(void);
