/* Relations as SQL sees them. */
#include "base/arena.h"
#include "base/status.h"
#include "connector/connector.h"
#include "plan/bind/binder.h"
#include "plan/plan.h"
#include "sql/ast.h"

Status bind_stored(Plan *plan, const Relation *relation, AstTableName name, Source *out) {
    *out = bind_relation(plan, relation, name);
    return OK;
}
