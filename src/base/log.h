/* Logging to standard error. Errors, warnings and notices are always written. Verbose lines are
 * turned on by module and level, and cost one branch when off. */
#pragma once
#include "base/status.h"

#include <stdatomic.h>

typedef enum LogModule {
    LOG_BASE,
    LOG_IO,
    LOG_SEGMENT,
    LOG_CATALOG,
    LOG_TABLE,
    LOG_PLAN,
    LOG_EXEC,
    LOG_LOAD,
    LOG_ENGINE,
    LOG_SERVER,
    LOG_MODULE_COUNT,
} LogModule;

/* Each level includes those before it. */
typedef enum Verbosity {
    VERBOSE_OFF,
    VERBOSE_EVENTS, /* A line for each connection, statement, load or commit. */
    VERBOSE_STEPS,  /* A line for each stage of one: a pipeline, a segment, a spill. */
    VERBOSE_DETAIL, /* A line for each unit of data: a packet, a chunk, a page. */
} Verbosity;

extern atomic_uchar log_verbosity[LOG_MODULE_COUNT];

PRINTF_LIKE(3) void log_write(LogModule module, const char *severity, const char *format, ...);

#define LOG_ERROR(module, ...) log_write(module, "error", __VA_ARGS__)
#define LOG_WARNING(module, ...) log_write(module, "warning", __VA_ARGS__)
#define LOG_NOTICE(module, ...) log_write(module, "notice", __VA_ARGS__)
#define LOG_VERBOSE(module, level, ...)                                                    \
    do {                                                                                   \
        if (UNLIKELY(atomic_load_explicit(&log_verbosity[module], memory_order_relaxed) >= \
                     (level))) {                                                           \
            log_write(module, "verbose", __VA_ARGS__);                                     \
        }                                                                                  \
    } while (0)

/* Takes "exec=steps,load=detail", where the module `all` means every one. Modules that are not
 * named go quiet. On an error nothing changes. */
MUST_CHECK Status log_configure(const char *specification);
/* Fails as that would, and changes nothing. */
MUST_CHECK Status log_check(const char *specification);
