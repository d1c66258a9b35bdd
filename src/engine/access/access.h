/* Who a session is, and what it may do. Every decision is made here, from the accounts as they were
 * when the session's statement or load began. For the thread that uses the session. */
#pragma once
#include "base/status.h"
#include "engine/access/accounts.h"
#include "engine/session.h"
#include "sql/ast_statement.h"
#include "sql/privilege.h"

#include <stdbool.h>

typedef struct Identity {
    Accounts *accounts;
    const Principal *user; /* One of `accounts`; NULL until it has logged in. */
} Identity;

/* Takes in the changes to accounts. Fails if the session has no user, or no longer. */
MUST_CHECK Status access_refresh(Session *session);

/* Whether it holds one of `any`. NULL for `table` means the database as a whole, and for both the
 * server. */
bool access_has(const Session *session, Privileges any, const char *database, const char *table);
MUST_CHECK Status access_require(const Session *session, Privileges any, const char *database,
                                 const char *table);
/* Whether it may know that the table exists or, if that is NULL, the database. */
bool access_sees(const Session *session, const char *database, const char *table);
MUST_CHECK Status access_require_sight(const Session *session, const char *database,
                                       const char *table);
/* Whether it may list and kill `other`. The engine's lock must be held. */
bool access_sees_session(const Session *session, const Session *other);

/* Checks all but the tables that its queries read, which are checked as their names are resolved.
 * A kind of statement that has no rule needs ADMIN_PRIV. */
MUST_CHECK Status access_check_statement(const Session *session, const AstStatement *ast);
