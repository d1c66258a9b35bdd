/* Parts of dates and times. Each kernel maps one array to another. */
#pragma once
#include "kernel/isa.h"

#include <stddef.h>

typedef enum DateMap {
    /* From DATE to SMALLINT. */
    DATE_TO_YEAR,
    DATE_TO_DAY_OF_YEAR,
    /* From DATE to TINYINT. */
    DATE_TO_QUARTER,
    DATE_TO_MONTH,
    DATE_TO_DAY,
    DATE_TO_WEEKDAY,     /* Monday is 0. */
    DATE_TO_DAY_OF_WEEK, /* Sunday is 1. */
    /* From DATE to DATE. */
    DATE_TO_YEAR_START,
    DATE_TO_QUARTER_START,
    DATE_TO_MONTH_START,
    DATE_TO_WEEK_START,
    DATE_TO_MONTH_END,
    /* From DATETIME to DATE. */
    DATETIME_TO_DATE,
    /* From DATETIME to TINYINT. */
    DATETIME_TO_HOUR,
    DATETIME_TO_MINUTE,
    DATETIME_TO_SECOND,
    /* From DATETIME to INT. */
    DATETIME_TO_MICROSECOND,
    /* From DATETIME to DATETIME. */
    DATETIME_TO_DAY_START,
    DATETIME_TO_HOUR_START,
    DATETIME_TO_MINUTE_START,
    DATETIME_TO_SECOND_START,
    DATE_MAP_COUNT,
} DateMap;

typedef struct DateKernels {
    void (*map[DATE_MAP_COUNT])(const void *values, size_t row_count, void *out);
} DateKernels;

DECLARE_KERNELS(DateKernels, date_kernels)
