/* The statements that change accounts. Nobody can hand out, or take over, more than they hold. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/database_name.h"
#include "base/log.h"
#include "base/query.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/access/password.h"
#include "engine/access/statements.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/statement.h"
#include "sql/ast.h"
#include "sql/ast_access.h"
#include "sql/ast_statement.h"
#include "sql/privilege.h"
#include "table/entries.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    NAME_BYTES_MAX = 64,
    COMMENT_BYTES_MAX = 1024,
    LEVEL_BYTES_MAX = 256,
    PRINCIPALS_MAX = 10000,
    GRANTS_MAX = 10000, /* For each user or role. */
};

typedef struct Edit {
    const Session *session;
    const AstAccess *ast;
    Accounts *accounts; /* The private copy. */
    AstPrincipal name;
    Principal *subject; /* NULL if there is none of that name. */
} Edit;

static Status refuse(const Edit *edit, const char *reason) {
    Principal named = {.name = edit->name.name, .host = edit->name.host};
    return fail(ER_CANNOT_USER, "Operation failed for %s: %s",
                principal_text(&named, edit->accounts->arena), reason);
}

static const char *copy(const Edit *edit, const char *text) {
    return text != NULL ? arena_text(edit->accounts->arena, bytes_of(text)) : NULL;
}

MUST_CHECK static Status require_manager(const Edit *edit) {
    return access_require(edit->session, PRIVILEGE_GRANT, NULL, NULL);
}

MUST_CHECK static Status require_each(const Edit *edit, Grant grant) {
    for (Privileges bit = 1; bit <= PRIVILEGE_SHOW_VIEW; bit <<= 1) {
        if ((grant.privileges & bit) != 0) {
            TRY(access_require(edit->session, bit, grant.database, grant.table));
        }
    }
    return OK;
}

MUST_CHECK static Status require_all_of(const Edit *edit, const Principal *other) {
    LIST_EACH (grant, &other->grants) {
        TRY(require_each(edit, *grant));
    }
    LIST_EACH (name, &other->roles) {
        const Principal *role = accounts_find(edit->accounts, *name, NULL);
        TRY(role != NULL ? require_all_of(edit, role) : OK);
    }
    return OK;
}

MUST_CHECK static Status set_password(const Edit *edit) {
    const AstAccess *ast = edit->ast;
    Verifier *verifier = &edit->subject->verifier;
    TRY(ast->password_form == AST_PASSWORD_HASHED
            ? verifier_from_hash(ast->password, verifier)
            : verifier_from_password(bytes_of(ast->password), verifier));
    verifier->has_native &= ast->password_form != AST_PASSWORD_PLAIN_FOR_SHA2;
    verifier->has_sha2 &= ast->password_form != AST_PASSWORD_PLAIN_FOR_NATIVE;
    if (verifier_is_empty(verifier) && principal_is_built_in(edit->subject) &&
        edit->session->engine->accounts.root_needs_password) {
        return refuse(edit, "it needs a password while the server listens beyond loopback");
    }
    return OK;
}

MUST_CHECK static Status apply_options(const Edit *edit) {
    const AstAccess *ast = edit->ast;
    Principal *subject = edit->subject;
    subject->is_changed = true;
    if (ast->comment != NULL) {
        if (strlen(ast->comment) > COMMENT_BYTES_MAX) {
            return refuse(edit, "a comment has at most 1024 bytes");
        }
        subject->comment = copy(edit, ast->comment);
    }
    if (ast->lock != AST_LOCK_UNSTATED) {
        subject->is_locked = ast->lock == AST_LOCK_CLOSED;
    }
    return ast->password != NULL ? set_password(edit) : OK;
}

/* Returns whether it had the role. */
static bool remove_role(Principal *user, const char *name) {
    LIST_EACH (role, &user->roles) {
        if (strcmp(*role, name) == 0) {
            *role = user->roles.items[--user->roles.count];
            user->is_changed = true;
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status change_roles(const Edit *edit) {
    LIST_EACH (name, &edit->ast->roles) {
        const Principal *role = accounts_find(edit->accounts, *name, NULL);
        if (role == NULL) {
            return fail(ER_CANNOT_USER, "Role '%s' does not exist", *name);
        }
        if (strcmp(*name, ROOT_ROLE) == 0) {
            return refuse(edit, "the role " ROOT_ROLE " is root's alone");
        }
        TRY(require_all_of(edit, role));
        bool had_role = remove_role(edit->subject, *name);
        if (edit->ast->kind != ACCESS_REVOKE) {
            LIST_PUSH(edit->accounts->arena, &edit->subject->roles, role->name);
        } else if (!had_role) {
            return fail(ER_NONEXISTING_GRANT, "'%s'@'%s' does not have the role '%s'",
                        edit->name.name, edit->name.host, *name);
        }
    }
    return OK;
}

static bool is_valid_host(const char *host) {
    size_t length = strspn(host, "0123456789abcdefABCDEF.:%_");
    return strcmp(host, "localhost") == 0 ||
           (length > 0 && length <= HOST_BYTES_MAX && host[length] == '\0');
}

MUST_CHECK static Status add_subject(Edit *edit) {
    TRY(require_manager(edit));
    size_t length = strlen(edit->name.name);
    if (length == 0 || length > NAME_BYTES_MAX || strpbrk(edit->name.name, ":',") != NULL) {
        return refuse(edit, "a name has 1 to 64 bytes, and no colon, comma or quote");
    }
    if (edit->name.host != NULL && !is_valid_host(edit->name.host)) {
        return refuse(edit, "a host is localhost, or an IP address that may hold % and _");
    }
    if (edit->accounts->principals.count >= PRINCIPALS_MAX) {
        return refuse(edit, "there are 10000 users and roles already");
    }
    edit->subject = accounts_add(edit->accounts, edit->name.name, edit->name.host);
    edit->subject->serial = (uint64_t)clock_wall_us();
    return principal_is_built_in(edit->subject) ? refuse(edit, "the only root is 'root'@'%'") : OK;
}

MUST_CHECK static Status create(Edit *edit) {
    TRY(require_manager(edit));
    if (edit->subject != NULL) {
        return edit->ast->is_conditional ? OK : refuse(edit, "it already exists");
    }
    TRY(add_subject(edit));
    TRY(change_roles(edit));
    return apply_options(edit);
}

static Status report_absence(const Edit *edit) {
    return edit->ast->is_conditional ? OK : refuse(edit, "it does not exist");
}

MUST_CHECK static Status alter(Edit *edit) {
    const Principal *user = edit->session->identity.user;
    bool is_own = edit->subject == accounts_find(edit->accounts, user->name, user->host);
    TRY(is_own && edit->ast->lock == AST_LOCK_UNSTATED ? OK : require_manager(edit));
    if (edit->subject == NULL) {
        return report_absence(edit);
    }
    if (principal_is_built_in(edit->subject) &&
        (edit->name.host == NULL || edit->ast->lock == AST_LOCK_CLOSED)) {
        return refuse(edit, "it is built in");
    }
    TRY(require_all_of(edit, edit->subject));
    return apply_options(edit);
}

MUST_CHECK static Status drop(Edit *edit) {
    TRY(require_manager(edit));
    if (edit->subject == NULL) {
        return report_absence(edit);
    }
    if (principal_is_built_in(edit->subject)) {
        return refuse(edit, "it is built in");
    }
    TRY(require_all_of(edit, edit->subject));
    edit->subject->is_removed = true;
    if (edit->name.host == NULL) {
        LIST_EACH (user, &edit->accounts->principals) {
            remove_role(*user, edit->name.name);
        }
    }
    return OK;
}

MUST_CHECK static Status add_grant(const Edit *edit, Grant grant) {
    if ((grant.privileges & PRIVILEGE_NODE) != 0) {
        return refuse(edit, "NODE_PRIV is root's alone");
    }
    if ((grant.privileges & PRIVILEGE_ADMIN) != 0 && grant.database != NULL) {
        return refuse(edit, "ADMIN_PRIV is held only on *.*.*");
    }
    if ((grant.database != NULL && strlen(grant.database) > LEVEL_BYTES_MAX) ||
        (grant.table != NULL && strlen(grant.table) > LEVEL_BYTES_MAX)) {
        return refuse(edit, "no database or table has so long a name");
    }
    grant.database = copy(edit, grant.database);
    grant.table = copy(edit, grant.table);
    grants_add(&edit->subject->grants, edit->accounts->arena, grant);
    return edit->subject->grants.count > GRANTS_MAX ? refuse(edit, "it has 10000 grants") : OK;
}

/* A REVOKE that would take nothing away is a mistake, most often of the level. */
MUST_CHECK static Status remove_grant(const Edit *edit, Grant grant) {
    GrantList *grants = &edit->subject->grants;
    Grant *found = grants_find(grants, grant);
    if (found == NULL || (found->privileges & grant.privileges) == 0) {
        return fail(ER_NONEXISTING_GRANT, "There is no such grant on %s%s.%s for %s",
                    grant.database != NULL ? grant.database : "",
                    grant.database == NULL || database_is_whole_catalog(grant.database) ? "*" : "",
                    grant.table != NULL ? grant.table : "*",
                    principal_text(edit->subject, edit->accounts->arena));
    }
    found->privileges &= ~grant.privileges;
    if (found->privileges == 0) {
        *found = grants->items[--grants->count];
    }
    return OK;
}

MUST_CHECK static Status change_grants(Edit *edit) {
    const AstAccess *ast = edit->ast;
    Grant needed = ast->grant;
    needed.privileges |= PRIVILEGE_GRANT;
    TRY(require_each(edit, needed));
    /* As in Doris, a grant to a new role creates it. */
    if (edit->subject == NULL && edit->name.host == NULL && ast->kind == ACCESS_GRANT) {
        TRY(add_subject(edit));
    }
    if (edit->subject == NULL) {
        return report_absence(edit);
    }
    if (principal_is_built_in(edit->subject)) {
        return refuse(edit, "it is built in");
    }
    edit->subject->is_changed = true;
    if (ast->roles.count > 0) {
        return change_roles(edit);
    }
    return ast->kind == ACCESS_GRANT ? add_grant(edit, ast->grant) : remove_grant(edit, ast->grant);
}

Status run_access(Statement *statement) {
    static Status (*const editors[])(Edit *) = {
        [ACCESS_CREATE] = create,       [ACCESS_ALTER] = alter,          [ACCESS_DROP] = drop,
        [ACCESS_GRANT] = change_grants, [ACCESS_REVOKE] = change_grants,
    };
    const AstAccess *ast = &statement->ast->access;
    if (ast->kind >= COUNT_OF(editors)) {
        return run_access_show(statement);
    }
    Session *session = statement->session;
    AccountBook *book = &session->engine->accounts;
    CLEANUP(store_unlock) StoreLock lock = {0};
    TRY(entries_lock(statement->store, ENTRY_USER, statement->query, &lock));
    TRY(account_book_follow(book, statement->store));
    LOCK_GUARD(&book->edit_lock);
    /* It may have lost a privilege while it waited for the lock. */
    TRY(access_refresh(session));
    CLEANUP(accounts_release) Accounts *accounts = NULL;
    TRY(accounts_load(statement->store, &accounts));
    const Principal *user = session->identity.user;
    Edit edit = {.session = session, .ast = ast, .accounts = accounts, .name = ast->subject};
    if (edit.name.name == NULL) {
        edit.name = (AstPrincipal){.name = user->name, .host = user->host};
    }
    edit.subject = accounts_find(accounts, edit.name.name, edit.name.host);
    TRY(editors[ast->kind](&edit));
    TRY(accounts_publish(accounts, &lock, book));
    if (edit.subject != NULL && (edit.subject->is_changed || edit.subject->is_removed)) {
        Arena *arena = statement->query->arena;
        LOG_VERBOSE(LOG_ENGINE, VERBOSE_EVENTS, "%s has %s %s", principal_text(user, arena),
                    edit.subject->is_removed ? "dropped" : "changed",
                    principal_text(edit.subject, arena));
    }
    return OK;
}
