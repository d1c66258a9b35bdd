/* A user or a role as an entry of the catalog. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "engine/access/accounts.h"
#include "table/entries.h"

Entry principal_encode(const Principal *principal, Arena *arena);
MUST_CHECK Status principal_decode(const Entry *entry, Arena *arena, Principal *out);
