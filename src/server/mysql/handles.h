/* The COM_STMT commands. Each takes its request after the command's byte, and queues its reply
 * unless that is an error. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "server/mysql/conversation.h"

MUST_CHECK Status handle_prepare(Conversation *conversation, Reader *request);
/* A request for a cursor is declined, as the protocol allows: the rows stream at once. */
MUST_CHECK Status handle_execute(Conversation *conversation, Reader *request);
MUST_CHECK Status handle_fetch(Conversation *conversation, Reader *request);
MUST_CHECK Status handle_reset(Conversation *conversation, Reader *request);
/* These two have no reply, and so never fail. */
MUST_CHECK Status handle_take_long_data(Conversation *conversation, Reader *request);
MUST_CHECK Status handle_close(Conversation *conversation, Reader *request);

void handles_close_all(Conversation *conversation);
