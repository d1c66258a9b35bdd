/* The parts of dates and times. */
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/call.h"
#include "function/function.h"
#include "function/scalar/time/weeks.h"
#include "kernel/scalar/dates.h"
#include "types/calendar.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stdint.h>

static Status eval_map(Call *call) {
    date_kernels()->map[call->function->option](call->arguments[0].values, call->row_count,
                                                call->out);
    return OK;
}

static void bound_year(const BoundFunction *function, const Bounds *arguments, Bounds *result) {
    (void)function;
    result->low.integer = calendar_date((int32_t)arguments[0].low.integer).year;
    result->high.integer = calendar_date((int32_t)arguments[0].high.integer).year;
}

static bool invert_year(const BoundFunction *function, Int128 result, Int128 *argument) {
    (void)function;
    *argument = calendar_new_year((int32_t)GREATER(LESSER(result, 10000), 0));
    return true;
}

static Status eval_week(Call *call) {
    EACH_ROW (row, call) {
        int mode = (int)(call_bigint_or(call, 1, row, call->function->option) & 7);
        call_put_integer(call, row, week_of(call_date(call, 0, row), mode).week);
    }
    return OK;
}

static Status eval_yearweek(Call *call) {
    EACH_ROW (row, call) {
        int mode = (int)(call_bigint_or(call, 1, row, 0) & 7);
        YearWeek week = week_of(call_date(call, 0, row), mode | WEEK_SPANS_YEARS);
        call_put_integer(call, row, (week.year * 100) + week.week);
    }
    return OK;
}

static Status eval_name(Call *call) {
    EACH_ROW (row, call) {
        int32_t days = call_date(call, 0, row);
        const char *name = call->function->option == DATE_TO_MONTH
                               ? month_names[calendar_date(days).month - 1]
                               : weekday_names[calendar_weekday(days)];
        TRY(call_put_copy(call, row, bytes_of(name)));
    }
    return OK;
}

static Status eval_to_days(Call *call) {
    EACH_ROW (row, call) {
        call_put_integer(call, row, call_date(call, 0, row) - DATE_LOWEST);
    }
    return OK;
}

static Status eval_from_days(Call *call) {
    EACH_ROW (row, call) {
        TRY(call_put_moment(call, row,
                            ((Int128)call_bigint(call, 0, row) + DATE_LOWEST) * US_PER_DAY));
    }
    return OK;
}

static Status eval_makedate(Call *call) {
    EACH_ROW (row, call) {
        int64_t year = call_bigint(call, 0, row);
        int64_t day = call_bigint(call, 1, row);
        if (year < 0 || year > 9999 || day < 1) {
            call_put_null(call, row);
        } else {
            TRY(call_put_moment(call, row,
                                ((Int128)calendar_new_year((int32_t)year) + day - 1) * US_PER_DAY));
        }
    }
    return OK;
}

#define MAPS(parameter, map, type) \
    .takes = {parameter}, .option = (map), .result = (type), .is_cheap = true, .eval = eval_map
#define OF_DATE(map, low, high)                                                        \
    MAPS(TAKES_DATE, DATE_TO_##map, (high) > INT8_MAX ? TYPE_SMALLINT : TYPE_TINYINT), \
        .lowest = (low), .highest = (high)
#define OF_TIME(map, high)                                                                \
    MAPS(TAKES_DATETIME, DATETIME_TO_##map, (high) > INT8_MAX ? TYPE_INT : TYPE_TINYINT), \
        .highest = (high)
#define DATE_AND_MODE .takes = {TAKES_DATE, TAKES_BIGINT}, .optional_count = 1
#define NUMBERS_WEEKS .result = TYPE_TINYINT, .highest = 53, .eval = eval_week
#define NAMES(map) .takes = {TAKES_DATE}, .option = (map), .result = TYPE_STRING, .eval = eval_name

const FunctionDef date_part_functions[] = {
    {.name = "date",
     .aliases = {"to_date", "datev2", "to_datev2"},
     .help = "The day of a time.",
     .takes = {TAKES_DATE}},
    {.name = "timestamp", .help = "As a DATETIME.", .takes = {TAKES_DATETIME}},
    {.name = "year",
     .help = "The year.",
     OF_DATE(YEAR, 0, 9999),
     .bound = bound_year,
     .invert = invert_year},
    {.name = "quarter", .help = "The quarter, 1 to 4.", OF_DATE(QUARTER, 1, 4)},
    {.name = "month", .help = "The month, 1 to 12.", OF_DATE(MONTH, 1, 12)},
    {.name = "day",
     .aliases = {"dayofmonth"},
     .help = "The day of the month.",
     OF_DATE(DAY, 1, 31)},
    {.name = "dayofyear", .help = "The day of the year.", OF_DATE(DAY_OF_YEAR, 1, 366)},
    {.name = "dayofweek", .help = "1 for Sunday to 7 for Saturday.", OF_DATE(DAY_OF_WEEK, 1, 7)},
    {.name = "weekday", .help = "0 for Monday to 6 for Sunday.", OF_DATE(WEEKDAY, 0, 6)},
    {.name = "hour", .help = "The hour.", OF_TIME(HOUR, 23)},
    {.name = "minute", .help = "The minute.", OF_TIME(MINUTE, 59)},
    {.name = "second", .help = "The second.", OF_TIME(SECOND, 59)},
    {.name = "microsecond",
     .help = "The microseconds within the second.",
     OF_TIME(MICROSECOND, 999999)},
    {.name = "last_day",
     .help = "The last day of the month.",
     MAPS(TAKES_DATE, DATE_TO_MONTH_END, TYPE_DATE)},
    {.name = "to_monday",
     .help = "The Monday of the week.",
     MAPS(TAKES_DATE, DATE_TO_WEEK_START, TYPE_DATE)},
    {.name = "week",
     .help = "The week of the year, by one of MySQL's modes 0 to 7.",
     DATE_AND_MODE,
     NUMBERS_WEEKS},
    {.name = "weekofyear",
     .help = "The ISO week.",
     .takes = {TAKES_DATE},
     .option = WEEK_ISO,
     NUMBERS_WEEKS},
    {.name = "yearweek",
     .help = "The year times 100, plus the week.",
     DATE_AND_MODE,
     .result = TYPE_INT,
     .eval = eval_yearweek},
    {.name = "dayname", .help = "The day's name in English.", NAMES(DATE_TO_WEEKDAY)},
    {.name = "monthname", .help = "The month's name in English.", NAMES(DATE_TO_MONTH)},
    {.name = "to_days",
     .help = "Days since the year 0.",
     .takes = {TAKES_DATE},
     .result = TYPE_INT,
     .eval = eval_to_days},
    {.name = "from_days",
     .help = "The date so many days after the year 0.",
     .takes = {TAKES_BIGINT},
     .result = TYPE_DATE,
     .eval = eval_from_days},
    {.name = "makedate",
     .help = "The date of a year and a day of that year.",
     .takes = {TAKES_BIGINT, TAKES_BIGINT},
     .result = TYPE_DATE,
     .adds_nulls = true,
     .eval = eval_makedate},
    {0},
};
