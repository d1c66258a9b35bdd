/* The SHOW statements. Each fills a listing whose heading show.c has made. */
#pragma once
#include "base/status.h"
#include "engine/statement/listing.h"
#include "sql/ast_statement.h"

typedef Status Show(const AstShow *show, Listing *listing);

/* About databases and tables. */
MUST_CHECK Show show_databases, show_tables, show_table_status, show_data, show_columns,
    show_create_table, show_create_database;
/* About the server. */
MUST_CHECK Show show_variables, show_status, show_processlist;
