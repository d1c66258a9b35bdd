#include "kernel/scalar/dates.h"

#include "base/status.h"
#include "kernel/isa.h"
#include "types/calendar.h"

#include <stddef.h>
#include <stdint.h>

#define DATETIME_LOWEST (DATE_LOWEST * US_PER_DAY)

/* Clamping keeps whatever lies under a NULL from overflowing. */
#define FROM_DATE(name, Out, formula)                                            \
    static void name(const void *values, size_t row_count, void *restrict out) { \
        for (size_t row = 0; row < row_count; row++) {                           \
            int32_t days = GREATER(((const int32_t *)values)[row], DATE_LOWEST); \
            days = LESSER(days, DATE_HIGHEST);                                   \
            ((Out *)out)[row] = (Out)(formula);                                  \
        }                                                                        \
    }

/* `us` counts from the first DATETIME, so that division rounds down. */
#define FROM_DATETIME(name, Out, formula)                                              \
    static void name(const void *values, size_t row_count, void *restrict out) {       \
        for (size_t row = 0; row < row_count; row++) {                                 \
            uint64_t us = ((const uint64_t *)values)[row] - (uint64_t)DATETIME_LOWEST; \
            ((Out *)out)[row] = (Out)(formula);                                        \
        }                                                                              \
    }

#define START_OF(step_us) (us - (us % (step_us)) + DATETIME_LOWEST)

static ALWAYS_INLINE int32_t quarter_start_of(CivilDate date) {
    int32_t month = ((date.month - 1) / 3 * 3) + 1;
    return calendar_days((CivilDate){.year = date.year, .month = month, .day = 1});
}

static ALWAYS_INLINE int32_t month_end_of(CivilDate date) {
    return calendar_days((CivilDate){.year = date.year, .month = date.month + 1, .day = 1}) - 1;
}

FROM_DATE(year, int16_t, calendar_date(days).year)
FROM_DATE(day_of_year, int16_t, days - calendar_new_year(calendar_date(days).year) + 1)
FROM_DATE(quarter, int8_t, (calendar_date(days).month + 2) / 3)
FROM_DATE(month, int8_t, calendar_date(days).month)
FROM_DATE(day, int8_t, calendar_date(days).day)
FROM_DATE(weekday, int8_t, calendar_weekday(days))
FROM_DATE(day_of_week, int8_t, calendar_weekday(days + 1) + 1)
FROM_DATE(year_start, int32_t, calendar_new_year(calendar_date(days).year))
FROM_DATE(quarter_start, int32_t, quarter_start_of(calendar_date(days)))
FROM_DATE(month_start, int32_t, days - calendar_date(days).day + 1)
FROM_DATE(week_start, int32_t, GREATER(days - calendar_weekday(days), DATE_LOWEST))
FROM_DATE(month_end, int32_t, month_end_of(calendar_date(days)))
FROM_DATETIME(date, int32_t, (int32_t)(us / US_PER_DAY) + DATE_LOWEST)
FROM_DATETIME(hour, int8_t, (uint32_t)(us / (3600 * US_PER_SECOND)) % 24)
FROM_DATETIME(minute, int8_t, us / (60 * US_PER_SECOND) % 60)
FROM_DATETIME(second, int8_t, us / US_PER_SECOND % 60)
FROM_DATETIME(microsecond, int32_t, us % US_PER_SECOND)
FROM_DATETIME(day_start, int64_t, START_OF(US_PER_DAY))
FROM_DATETIME(hour_start, int64_t, START_OF(3600 * US_PER_SECOND))
FROM_DATETIME(minute_start, int64_t, START_OF(60 * US_PER_SECOND))
FROM_DATETIME(second_start, int64_t, START_OF(US_PER_SECOND))

const DateKernels PER_ISA(date_kernels) = {
    .map[DATE_TO_YEAR] = year,
    .map[DATE_TO_DAY_OF_YEAR] = day_of_year,
    .map[DATE_TO_QUARTER] = quarter,
    .map[DATE_TO_MONTH] = month,
    .map[DATE_TO_DAY] = day,
    .map[DATE_TO_WEEKDAY] = weekday,
    .map[DATE_TO_DAY_OF_WEEK] = day_of_week,
    .map[DATE_TO_YEAR_START] = year_start,
    .map[DATE_TO_QUARTER_START] = quarter_start,
    .map[DATE_TO_MONTH_START] = month_start,
    .map[DATE_TO_WEEK_START] = week_start,
    .map[DATE_TO_MONTH_END] = month_end,
    .map[DATETIME_TO_DATE] = date,
    .map[DATETIME_TO_HOUR] = hour,
    .map[DATETIME_TO_MINUTE] = minute,
    .map[DATETIME_TO_SECOND] = second,
    .map[DATETIME_TO_MICROSECOND] = microsecond,
    .map[DATETIME_TO_DAY_START] = day_start,
    .map[DATETIME_TO_HOUR_START] = hour_start,
    .map[DATETIME_TO_MINUTE_START] = minute_start,
    .map[DATETIME_TO_SECOND_START] = second_start,
};
