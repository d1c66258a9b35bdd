/* What users are told about the scalar and aggregate functions, straight from their rows. */
#pragma once
#include "base/arena.h"

typedef struct FunctionName {
    const char *name;
    const char *kind; /* "scalar" or "aggregate". */
} FunctionName;

typedef LIST(FunctionName) FunctionNameList;

/* Every name that SQL may call, aliases included, each once. */
FunctionNameList function_names(Arena *arena);
/* The whole of docs/function-reference.md. */
const char *function_reference(Arena *arena);
