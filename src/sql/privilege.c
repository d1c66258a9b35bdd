#include "sql/privilege.h"

#include "base/status.h"

#include <stddef.h>

static const PrivilegeDef privileges[] = {
    {PRIVILEGE_NODE, "NODE_PRIV", "Node_priv", "Held by root alone"},
    {PRIVILEGE_ADMIN, "ADMIN_PRIV", "Admin_priv", "Everything but changing root"},
    {PRIVILEGE_GRANT, "GRANT_PRIV", "Grant_priv", "Pass privileges on, and manage users and roles"},
    {PRIVILEGE_SELECT, "SELECT_PRIV", "Select_priv", "Read rows"},
    {PRIVILEGE_LOAD, "LOAD_PRIV", "Load_priv", "Load, insert, update and delete rows"},
    {PRIVILEGE_ALTER, "ALTER_PRIV", "Alter_priv", "Change databases, tables and views"},
    {PRIVILEGE_CREATE, "CREATE_PRIV", "Create_priv", "Create databases, tables and views"},
    {PRIVILEGE_DROP, "DROP_PRIV", "Drop_priv", "Drop databases, tables and views"},
    {PRIVILEGE_SHOW_VIEW, "SHOW_VIEW_PRIV", "Show_view_priv", "See the definitions of views"},
};

const PrivilegeDef *privileges_all(size_t *count) {
    *count = COUNT_OF(privileges);
    return privileges;
}
