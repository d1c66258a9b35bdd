/* The start of a connection: the server's greeting, and the client's answer to it. */
#pragma once
#include "base/status.h"
#include "engine/session.h"
#include "server/mysql/wire.h"

#include <stdbool.h>

/* Logs the session in and selects its database. The caller tells the client how that went. */
MUST_CHECK Status handshake_run(Wire *wire, Session *session, bool *allows_several_statements);
