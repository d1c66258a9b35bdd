/* Prints answers on standard output: for people as tables with counts and times, and for programs
 * as the mariadb client does, in lines of tab-separated cells with backslash escapes. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "cli/backend.h"

#include <stdbool.h>

MUST_CHECK Status print_answers(const Backend *backend, Bytes sql, bool is_for_people);
