/* One MySQL connection, as the files of this folder share it. */
#pragma once
#include "engine/session.h"
#include "plan/plan.h"
#include "server/mysql/reply.h"
#include "server/mysql/rows.h"
#include "server/mysql/wire.h"
#include "server/site.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CHALLENGE_BYTES = 20,
    COMMAND_BYTES_MAX = 1 << 30,
};

typedef struct Conversation {
    Wire wire;
    const Site *site;
    Session *session;
    uint32_t capabilities; /* As the client asked. */
    char challenge[CHALLENGE_BYTES + 1];
    bool allows_several_statements;
    bool has_quit;

    /* Of the result set under way. `columns` is NULL if there is none. */
    const ResultColumn *columns;
    RowFormat row_format;

    struct Handle *handles; /* Its prepared statements, the last used first. */
    size_t handle_count;
    uint32_t last_handle_id;
} Conversation;

SessionState conversation_state(const Conversation *conversation);
/* Sends the answers of statements to the client. */
Responder conversation_responder(Conversation *conversation, RowFormat format);
