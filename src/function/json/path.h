/* Paths into JSON: `$`, and then any of `.key`, `."key"`, `.*`, `[n]`, `[last-n]`, `[*]` and `**`.
 */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "function/workspace.h"
#include "types/packed/items.h"
#include "types/packed/json.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum LegKind {
    LEG_KEY,
    LEG_INDEX,
    LEG_ANY_MEMBER,
    LEG_ANY_ELEMENT,
    LEG_DESCENDANTS,
} LegKind;

typedef struct Leg {
    LegKind kind;
    Bytes key;
    int64_t index; /* From the end if negative, where -1 is the last. */
} Leg;

typedef struct JsonPath {
    size_t leg_count;
    bool has_wildcard;
    Leg legs[JSON_DEPTH_MAX];
} JsonPath;

/* Keys are borrowed from `text` or, if they have escapes, lie in the workspace's scratch. */
MUST_CHECK Status json_path_parse(Workspace *workspace, Bytes text, JsonPath *out);
/* The position among the items of `json` that a key or an index names. The count if there is none.
 */
size_t json_leg_position(const Leg *leg, Bytes json, const Items *items);
/* Adds an entry to the workspace for each value that the path leads to. */
MUST_CHECK Status json_path_select(Workspace *workspace, const JsonPath *path, Bytes json);
