/* Runs SQL, and prints its answers on standard output. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/shell/formats.h"
#include "cli/shell/meter.h"

#include <stdbool.h>

typedef struct PrintStyle {
    const Format *format;
    bool shows_timing; /* On standard error, if the format is for programs. */
    Meter *meter;      /* Or NULL. */
} PrintStyle;

MUST_CHECK Status print_answers(const Backend *backend, Bytes sql, PrintStyle style);
