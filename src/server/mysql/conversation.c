#include "server/mysql/conversation.h"

#include "base/settings.h"
#include "base/status.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "server/mysql/columns.h"
#include "server/mysql/reply.h"
#include "server/mysql/rows.h"
#include "server/mysql/wire.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>

SessionState conversation_state(const Conversation *conversation) {
    const Session *session = conversation->session;
    return (SessionState){.flags =
                              (session_settings(session)->autocommit ? SERVER_AUTOCOMMIT : 0) |
                              (session_is_in_transaction(session) ? SERVER_IN_TRANSACTION : 0)};
}

static Status send_columns(void *context, const ResultColumn *columns, size_t column_count) {
    Conversation *conversation = context;
    conversation->columns = columns;
    TRY(reply_column_count(&conversation->wire, column_count));
    return reply_columns(&conversation->wire, columns, column_count,
                         conversation_state(conversation));
}

static Status send_rows(void *context, const Batch *batch) {
    Conversation *conversation = context;
    /* A client that stops reading must not keep a cancelled query, and its memory, alive. */
    conversation->wire.query = session_query(conversation->session);
    Status status =
        reply_rows(&conversation->wire, conversation->row_format, conversation->columns, batch);
    conversation->wire.query = NULL;
    return status;
}

static Status send_completion(void *context, const Completion *completion) {
    Conversation *conversation = context;
    Wire *wire = &conversation->wire;
    SessionState state = conversation_state(conversation);
    state.flags |= completion->has_more ? SERVER_MORE_RESULTS : 0;
    state.warning_count = completion->warning_count;
    bool has_rows = conversation->columns != NULL;
    conversation->columns = NULL;
    TRY(has_rows ? reply_end(wire, state)
                 : reply_ok(wire, completion->affected_rows, state, completion->info));
    /* The client need not wait while the statement cleans up. */
    return wire_flush(wire);
}

Responder conversation_responder(Conversation *conversation, RowFormat format) {
    conversation->columns = NULL;
    conversation->row_format = format;
    return (Responder){.columns = send_columns,
                       .rows = send_rows,
                       .complete = send_completion,
                       .context = conversation};
}
