/* How a session gets its user, which comes before any statement. A failure leaves it as it was. */
#pragma once
#include "base/status.h"
#include "engine/access/password.h"
#include "engine/engine.h"
#include "engine/session.h"

#include <stdbool.h>

/* Whether a proof of that kind can be checked for `user`. True of a user who does not exist. */
bool session_accepts_proof(Session *session, const char *user, ProofKind kind);
MUST_CHECK Status session_log_in(Session *session, const char *user, const Proof *proof);
/* As root and with no password, for the process that has opened the data directory itself. */
void session_log_in_as_owner(Session *session);

/* False if root has no password. Otherwise that cannot be cleared from now on. */
bool engine_insist_on_root_password(Engine *engine);
