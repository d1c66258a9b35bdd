/* The figures that have labels or buckets, which only /metrics shows. */
#pragma once
#include "base/arena.h"
#include "engine/figures.h"
#include "engine/session.h"

typedef struct Sample {
    const char *suffix;   /* Of a histogram's name, or NULL. */
    const char *database; /* Each label is NULL if it has none such. */
    const char *job;
    const char *bound;
    double value;
} Sample;

typedef struct Series {
    const char *name;
    FigureKind kind;
    const char *help;
    LIST(Sample) samples;
} Series;

typedef LIST(Series) SeriesList;

/* Leaves out the databases on which, as a whole, the session's user has no privilege. */
SeriesList session_series(const Session *session, Arena *arena);
