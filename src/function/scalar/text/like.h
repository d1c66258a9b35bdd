/* LIKE's patterns, for other functions that take one. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "function/function.h"

#include <stdbool.h>

typedef struct LikePattern LikePattern;

/* The pattern is the call's state, and lasts until the next. A backslash escapes. */
MUST_CHECK Status like_compile(Call *call, Bytes text, const LikePattern **out);
/* `text` is padded, as a part of an argument is. Gives up if the query is cancelled. */
bool like_matches(const LikePattern *pattern, Bytes text);
