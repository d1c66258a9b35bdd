#include "engine/access/login.h"

#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/access/password.h"
#include "engine/engine.h"
#include "engine/monitor/activity.h"
#include "engine/node.h"
#include "engine/session.h"
#include "engine/state.h"

#include <stdbool.h>
#include <stddef.h>

bool session_accepts_proof(Session *session, const char *user, ProofKind kind) {
    CLEANUP(accounts_release) Accounts *accounts = account_book_read(&session->engine->accounts);
    const Principal *found = accounts_match(accounts, user, session->client.host);
    if (found == NULL || kind == PROOF_PLAIN || verifier_is_empty(&found->verifier)) {
        return true;
    }
    return kind == PROOF_NATIVE ? found->verifier.has_native : found->verifier.has_sha2;
}

MUST_CHECK static Status log_in(Session *session, const char *user, const Proof *proof) {
    const char *host = session->client.host;
    CLEANUP(accounts_release) Accounts *accounts = account_book_read(&session->engine->accounts);
    const Principal *found = accounts_match(accounts, user, host);
    /* An unknown name takes the same work, and gets the same answer, as a wrong password. */
    static const Verifier nobody = {.has_native = true, .has_sha2 = true};
    bool is_right = false;
    TRY(verifier_check(found != NULL ? &found->verifier : &nobody, proof, &is_right));
    if (found == NULL || !is_right) {
        LOG_VERBOSE(LOG_ENGINE, VERBOSE_EVENTS, "Refused a login from %s", session->client.address);
        return fail(ER_ACCESS_DENIED, "Access denied for user '%s'@'%s' (using password: %s)", user,
                    host, proof->bytes.length > 0 ? "YES" : "NO");
    }
    if (found->is_locked) {
        return fail(ER_ACCOUNT_LOCKED, "Access denied for user '%s'@'%s'. Account is locked", user,
                    host);
    }
    /* A node on loopback lets the password be taken away. */
    if (session->engine->accounts.root_needs_password && verifier_is_empty(&found->verifier) &&
        found == accounts_find(accounts, ROOT_USER, "%")) {
        return fail(ER_ACCESS_DENIED, "Access denied: beyond loopback, root must have a password");
    }
    session_set_identity(session, (Identity){.accounts = accounts, .user = found});
    accounts = NULL;
    return OK;
}

Status session_log_in(Session *session, const char *user, const Proof *proof) {
    TRY(engine_catch_up(session->engine));
    Status status = log_in(session, user, proof);
    return status == OK ? OK : activity_note_refused_login(session, user, status);
}

void session_log_in_as_owner(Session *session) {
    Accounts *accounts = account_book_read(&session->engine->accounts);
    const Principal *root = accounts_find(accounts, ROOT_USER, "%");
    session_set_identity(session, (Identity){.accounts = accounts, .user = root});
}

bool engine_insist_on_root_password(Engine *engine) {
    AccountBook *book = &engine->accounts;
    LOCK_GUARD(&book->edit_lock);
    CLEANUP(accounts_release) Accounts *accounts = account_book_read(book);
    book->root_needs_password =
        !verifier_is_empty(&accounts_find(accounts, ROOT_USER, "%")->verifier);
    return book->root_needs_password;
}
