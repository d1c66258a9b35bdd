/* BEGIN, COMMIT and ROLLBACK. Between them a session's writes are staged and nobody sees them, not
 * even the session itself. A statement that fails leaves the others as they are. */
#pragma once
#include "base/status.h"
#include "engine/session.h"
#include "engine/statement/statement.h"
#include "table/write/transaction.h"

MUST_CHECK Status run_transaction_statement(Statement *statement);
/* The transaction for a write to `database`: the session's, or else one that ends with the query.
 * `label` is the statement's own, or NULL. */
MUST_CHECK Status statement_transaction(Statement *statement, const char *database,
                                        const char *label, Transaction **out);
/* Ends the session's transaction, if it has one. */
void session_roll_back(Session *session);
