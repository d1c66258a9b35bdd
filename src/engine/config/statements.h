/* SHOW FRONTEND CONFIG and ADMIN SET FRONTEND CONFIG. */
#pragma once
#include "base/status.h"
#include "engine/statement/statement.h"

MUST_CHECK Status run_show_config(Statement *statement);
MUST_CHECK Status run_set_config(Statement *statement);
