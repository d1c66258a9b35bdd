/* The statements about repositories, backups and restores. All of them need ADMIN_PRIV. */
#pragma once
#include "base/status.h"
#include "engine/statement/statement.h"

MUST_CHECK Status run_backup(Statement *statement);

/* restore.c */
MUST_CHECK Status backup_restore(Statement *statement);
/* show.c */
MUST_CHECK Status backup_show_repositories(Statement *statement);
MUST_CHECK Status backup_show_definition(Statement *statement);
MUST_CHECK Status backup_show_snapshots(Statement *statement);
MUST_CHECK Status backup_show_jobs(Statement *statement);
