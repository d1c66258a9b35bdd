/* A connection to a server, through MariaDB Connector/C, which is loaded on first use. */
#pragma once
#include "base/status.h"
#include "cli/backend.h"
#include "cli/options.h"

#include <stdbool.h>

/* Borrows the texts of `options`. */
MUST_CHECK Status remote_open(const RemoteOptions *options, Backend *out);
/* Those that it connected with, defaults filled in. */
const RemoteOptions *remote_options(const Backend *backend);
/* Starts a new session in place of one that was lost. A failure leaves the old one. */
MUST_CHECK Status remote_reconnect(const Backend *backend);
/* Whether the error is the client's own: the server was not reached, or was lost. */
bool remote_is_unreachable(Status status);
void remote_close(Backend *backend);
