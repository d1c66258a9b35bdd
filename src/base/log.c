#include "base/log.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    LINE_BYTES = 2048
};

static const char *const module_names[] = {
    [LOG_BASE] = "base",        [LOG_IO] = "io",
    [LOG_SEGMENT] = "segment",  [LOG_CATALOG] = "catalog",
    [LOG_TABLE] = "table",      [LOG_PLAN] = "plan",
    [LOG_EXEC] = "exec",        [LOG_LOAD] = "load",
    [LOG_ENGINE] = "engine",    [LOG_SERVER] = "server",
    [LOG_MODULE_COUNT] = "all",
};

static const char *const level_names[] = {
    [VERBOSE_OFF] = "off",
    [VERBOSE_EVENTS] = "events",
    [VERBOSE_STEPS] = "steps",
    [VERBOSE_DETAIL] = "detail",
};

atomic_uchar log_verbosity[LOG_MODULE_COUNT];

void log_write(LogModule module, const char *severity, const char *format, ...) {
    char message[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Messages quote what clients sent, which must not be able to forge a line. */
    for (char *at = message; *at != '\0'; at++) {
        if ((uint8_t)*at < ' ') {
            *at = ' ';
        }
    }
    int64_t now_us = clock_wall_us();
    time_t seconds = now_us / 1000000;
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    fprintf(stderr, "%s.%03dZ %s %s: %s\n", stamp, (int)(now_us / 1000 % 1000), severity,
            module_names[module], message);
}

/* Reads up to one of `stops`, and finds that word among `names`. */
static bool read_name(const char **text, const char *stops, const char *const *names,
                      size_t name_count, size_t *out) {
    *text += strspn(*text, " ");
    Bytes word = bytes_at(*text, strcspn(*text, stops));
    *text += word.length;
    *text += strspn(*text, " ");
    for (*out = 0; *out < name_count; ++*out) {
        if (bytes_equal_text_nocase(word, names[*out])) {
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status read_levels(const char *specification, uint8_t *levels) {
    for (const char *at = specification; *at != '\0'; at += *at == ',') {
        size_t module = 0;
        size_t level = 0;
        const char *item = at;
        if (!read_name(&at, "=, ", module_names, COUNT_OF(module_names), &module) || *at++ != '=' ||
            !read_name(&at, ", ", level_names, COUNT_OF(level_names), &level)) {
            return fail(ER_WRONG_VALUE_FOR_VAR,
                        "Cannot read '%.*s' as MODULE=LEVEL. The modules are base, io, segment, "
                        "catalog, table, plan, exec, load, engine, server and all; the levels are "
                        "off, events, steps and detail",
                        (int)strcspn(item, ","), item);
        }
        if (module == LOG_MODULE_COUNT) {
            memset(levels, (int)level, LOG_MODULE_COUNT);
        } else {
            levels[module] = (uint8_t)level;
        }
    }
    return OK;
}

Status log_check(const char *specification) {
    uint8_t levels[LOG_MODULE_COUNT] = {0};
    return read_levels(specification, levels);
}

Status log_configure(const char *specification) {
    uint8_t levels[LOG_MODULE_COUNT] = {0};
    TRY(read_levels(specification, levels));
    for (size_t module = 0; module < LOG_MODULE_COUNT; module++) {
        atomic_store(&log_verbosity[module], levels[module]);
    }
    return OK;
}
