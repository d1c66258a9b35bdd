#include "engine/statement/transaction.h"

#include "base/memory.h"
#include "base/status.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "sql/ast_statement.h"
#include "table/write/transaction.h"

#include <stdbool.h>
#include <stdlib.h>

void session_roll_back(Session *session) {
    transaction_close(session->transaction);
    session->transaction = NULL;
    free(session->unclaimed_label);
    session->unclaimed_label = NULL;
}

bool session_is_in_transaction(const Session *session) {
    return session->transaction != NULL;
}

Status run_transaction_statement(Statement *statement) {
    Session *session = statement->session;
    const AstStatement *ast = statement->ast;
    if (ast->kind == STATEMENT_BEGIN) {
        if (session->transaction == NULL) {
            session->transaction = transaction_open(statement->store);
            session->unclaimed_label = ast->label != NULL ? heap_copy_text(ast->label) : NULL;
        }
        return OK;
    }
    Failure failure = {0};
    if (ast->kind == STATEMENT_COMMIT && session->transaction != NULL) {
        failure_keep(&failure, transaction_commit(session->transaction, statement->query));
    }
    session_roll_back(session);
    return failure_raise(&failure);
}

Status statement_transaction(Statement *statement, const char *database, const char *label,
                             Transaction **out) {
    Session *session = statement->session;
    bool is_finished = false;
    if (session->transaction == NULL) {
        *out = transaction_open_for(statement->store, statement->query);
        return label != NULL ? transaction_claim_label(*out, database, label, &is_finished) : OK;
    }
    if (label != NULL) {
        return fail(ER_NOT_IN_TRANSACTION,
                    "A statement in a transaction cannot have a label: use BEGIN WITH LABEL");
    }
    *out = session->transaction;
    if (session->unclaimed_label != NULL) {
        TRY(transaction_claim_label(*out, database, session->unclaimed_label, &is_finished));
        free(session->unclaimed_label);
        session->unclaimed_label = NULL;
    }
    return OK;
}
