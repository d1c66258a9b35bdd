/* Calls that take a lambda. */
#include "base/status.h"
#include "expr/expr.h"
#include "plan/bind/binder.h"
#include "sql/ast.h"

Status bind_lambda_call(const Scope *scope, const AstExpr *ast, const Expr **out) {
    (void)scope;
    (void)out;
    return bind_locate(fail(ER_NOT_SUPPORTED, "Dory does not support lambdas yet"), ast->position);
}
