/* What the server counts about itself, for SHOW STATUS and for /metrics. */
#pragma once
#include "base/arena.h"
#include "engine/engine.h"

#include <stdint.h>

typedef enum FigureKind {
    FIGURE_LEVEL, /* It rises and falls. */
    FIGURE_TOTAL, /* Since the start. */
    FIGURE_SECONDS,
    FIGURE_HISTOGRAM, /* Only a series is one. */
} FigureKind;

typedef struct Figure {
    const char *name;
    FigureKind kind;
    uint64_t value;
    const char *help;
} Figure;

typedef LIST(Figure) Figures;

/* In the order of their names. */
Figures engine_figures(Engine *engine, Arena *arena);
