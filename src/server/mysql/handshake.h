/* How a connection gets its user and its first database. The caller tells the client how that went,
 * and ends the connection after a failure. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "server/mysql/conversation.h"

/* The server's greeting, the switch to TLS if the client asks for it, and the login. */
MUST_CHECK Status handshake_run(Conversation *conversation);
/* COM_CHANGE_USER. */
MUST_CHECK Status handshake_change_user(Conversation *conversation, Reader *request);
