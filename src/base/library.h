/* Shared libraries that are loaded on first use, so that start-up does not pay for them. Once
 * loaded, a library stays. */
#pragma once
#include "base/status.h"
#include "base/thread.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct Library {
    const char *file;
    const char *const *names; /* Ends with NULL. */
    void *functions;          /* A pointer for each name. */
    Mutex lock;               /* Guards `is_loaded`. Nothing of ours is taken under it. */
    bool is_loaded;
} Library;

/* Safe from any thread. */
MUST_CHECK Status library_load(Library *library);

#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

/* Defines `table`, a struct with a pointer for each function that `EACH` passes to its argument,
 * and `table_library`, which fills it in. */
#define DEFINE_LIBRARY(table, file_name, EACH)                            \
    static struct { EACH(LIBRARY_POINTER) }(table);                       \
    static const char *const table##_names[] = {EACH(LIBRARY_NAME) NULL}; \
    static Library table##_library = {                                    \
        .file = (file_name), .names = table##_names, .functions = &(table)}
