/* The syntax tree of the statements about users, roles and privileges. A pointer is NULL if its
 * part is absent. */
#pragma once
#include "sql/ast.h"
#include "sql/privilege.h"

#include <stdbool.h>

/* A user, or with no host a role. */
typedef struct AstPrincipal {
    const char *name; /* NULL for the user of the session. */
    const char *host;
} AstPrincipal;

typedef enum AstPasswordForm {
    AST_PASSWORD_UNSTATED,
    AST_PASSWORD_PLAIN,
    AST_PASSWORD_PLAIN_FOR_NATIVE, /* WITH mysql_native_password */
    AST_PASSWORD_PLAIN_FOR_SHA2,   /* WITH caching_sha2_password */
    AST_PASSWORD_HASHED,
} AstPasswordForm;

typedef enum AstLock {
    AST_LOCK_UNSTATED,
    AST_LOCK_CLOSED,
    AST_LOCK_OPEN,
} AstLock;

typedef enum AstAccessKind {
    ACCESS_CREATE, /* The password, `roles`, `lock` and `comment`. */
    ACCESS_ALTER,  /* The password, `lock` and `comment`. Also SET PASSWORD. */
    ACCESS_DROP,
    ACCESS_GRANT,  /* Either `roles`, or `grant`. */
    ACCESS_REVOKE, /* Likewise. */
    ACCESS_SHOW_GRANTS,
    ACCESS_SHOW_ALL_GRANTS,
    ACCESS_SHOW_ROLES,
    ACCESS_SHOW_PRIVILEGES,
} AstAccessKind;

typedef struct AstAccess {
    AstAccessKind kind;
    AstPrincipal subject;
    bool is_conditional; /* IF EXISTS or IF NOT EXISTS. */
    AstPasswordForm password_form;
    const char *password;
    AstLock lock;
    const char *comment;
    AstNameList roles;
    Grant grant;
} AstAccess;

typedef enum AstPreparedKind {
    PREPARED_DEFINE,  /* `text` */
    PREPARED_EXECUTE, /* `arguments` */
    PREPARED_DEALLOCATE,
} AstPreparedKind;

typedef struct AstPrepared {
    AstPreparedKind kind;
    const char *name;
    const AstExpr *text;
    AstExprList arguments;
} AstPrepared;
