#include "function/scalar/time/weeks.h"

#include "types/calendar.h"

#include <stdbool.h>
#include <stdint.h>

const char *const weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};
const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};

int32_t week_one_start(int32_t year, int mode) {
    bool starts_monday = (mode & WEEK_STARTS_MONDAY) != 0;
    /* Week 1 is the first with four days in the year, or else the first with all seven. */
    bool needs_four_days = starts_monday == ((mode & WEEK_OTHER_FIRST) == 0);
    int32_t day_within = calendar_new_year(year) + (needs_four_days ? 3 : 6);
    return day_within - calendar_weekday(day_within + !starts_monday);
}

YearWeek week_of(int32_t days, int mode) {
    int32_t year = calendar_date(days).year;
    if ((mode & WEEK_SPANS_YEARS) != 0) {
        year += (days >= week_one_start(year + 1, mode)) - (days < week_one_start(year, mode));
    }
    return (YearWeek){.year = year, .week = (days - week_one_start(year, mode) + 7) / 7};
}
