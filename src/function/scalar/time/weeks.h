/* Numbering weeks, in MySQL's eight modes, and the names of days and months. */
#pragma once
#include <stdint.h>

enum {
    WEEK_STARTS_MONDAY = 1,
    /* The days before week 1 belong to the year before, where otherwise they are week 0. */
    WEEK_SPANS_YEARS = 2,
    WEEK_ISO = WEEK_STARTS_MONDAY | WEEK_SPANS_YEARS,
    WEEK_OTHER_FIRST = 4, /* Swaps the two rules for which week is the first. */
};

typedef struct YearWeek {
    int32_t year;
    int32_t week;
} YearWeek;

/* The day on which week 1 starts. */
int32_t week_one_start(int32_t year, int mode);
YearWeek week_of(int32_t days, int mode);

extern const char *const weekday_names[7]; /* From Monday. */
extern const char *const month_names[12];
