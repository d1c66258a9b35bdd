/* Aggregates that look for chains of events in time. Rows at one instant are taken in the order of
 * the conditions that they meet, so that the answer does not hang on the order they came in. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/families.h"
#include "function/aggregate/journal.h"
#include "function/function.h"
#include "function/workspace.h"
#include "types/calendar.h"
#include "types/type.h"
#include "types/value.h"

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PATTERN_STEPS_MAX = 64,
    MATCH_ATTEMPTS_MAX = 100000000,
};

typedef struct Events {
    const Entry *entries; /* A position holds a bit for each condition that the row meets. */
    size_t count;
} Events;

static int64_t time_at(Events events, size_t index) {
    return (int64_t)(events.entries[index].key.integer >> 64);
}

static bool meets(Events events, size_t index, size_t condition) {
    return ((events.entries[index].position >> condition) & 1) != 0;
}

/* The conditions are the arguments after the time. */
MUST_CHECK static Status read_events(Group *group, size_t time, Events *out) {
    Workspace *workspace = group->workspace;
    workspace->entries.size = 0;
    while (group_next(group)) {
        size_t met = 0;
        for (size_t index = time + 1; index < group->signature->argument_count; index++) {
            met |= (size_t)group->values[index].integer << (index - time - 1);
        }
        Value key = {.integer = (group->values[time].integer * ((Int128)1 << 64)) + met};
        TRY(workspace_add_entry(workspace, key, met));
    }
    TRY(workspace_sort(workspace, type_of(TYPE_LARGEINT), false));
    *out = (Events){workspace_entries(workspace), workspace_entry_count(workspace)};
    return OK;
}

typedef enum FunnelMode {
    MODE_DEFAULT,
    MODE_DEDUPLICATION, /* A step that happens again ends the chain. */
    MODE_FIXED,         /* Any row but the next step ends it. */
    MODE_INCREASE,      /* Steps cannot share an instant. */
} FunnelMode;

/* The length of the chain that starts at `first`, taking each step as early as it can. */
static size_t chain_length(Events events, size_t first, Int128 window_us, FunnelMode mode,
                           size_t step_count) {
    size_t length = 1;
    int64_t last_us = time_at(events, first);
    for (size_t index = first + 1; index < events.count && length < step_count &&
                                   time_at(events, index) - time_at(events, first) <= window_us;
         index++) {
        bool repeats = (events.entries[index].position & (((size_t)1 << length) - 1)) != 0;
        if (meets(events, index, length) &&
            (mode != MODE_INCREASE || time_at(events, index) > last_us)) {
            length++;
            last_us = time_at(events, index);
        } else if (mode == MODE_FIXED || (mode == MODE_DEDUPLICATION && repeats)) {
            break;
        }
    }
    return length;
}

/* In the default mode one pass will do: of the chains of each length, the last to start is best. */
static size_t longest_loose_chain(Events events, Int128 window_us, size_t step_count) {
    int64_t starts_us[AGGREGATE_ARGUMENTS_MAX];
    size_t longest = 0;
    for (size_t index = 0; index < events.count; index++) {
        int64_t now_us = time_at(events, index);
        for (size_t length = LESSER(longest + 1, step_count); length > 0; length--) {
            int64_t start_us = length == 1 ? now_us : starts_us[length - 2];
            if (meets(events, index, length - 1) && now_us - start_us <= window_us) {
                starts_us[length - 1] = start_us;
                longest = GREATER(longest, length);
            }
        }
    }
    return longest;
}

MUST_CHECK static Status finish_funnel(Group *group, Value *out) {
    static const char *const modes[] = {"default", "deduplication", "fixed", "increase"};
    if (group->records.length == 0) {
        return OK;
    }
    size_t mode = 0;
    while (mode < COUNT_OF(modes) && !bytes_equal_text_nocase(group->values[1].text, modes[mode])) {
        mode++;
    }
    Int128 window_us = group->values[0].integer * US_PER_SECOND;
    if (mode == COUNT_OF(modes) || window_us < 0) {
        return fail(ER_WRONG_ARGUMENTS, "window_funnel() needs a window that is not negative, and "
                                        "the mode default, deduplication, fixed or increase");
    }
    Events events;
    TRY(read_events(group, 2, &events));
    size_t step_count = group->signature->argument_count - 3;
    size_t most = longest_loose_chain(events, window_us, step_count);
    size_t longest = mode == MODE_DEFAULT ? most : 0;
    for (size_t first = 0; first < events.count && longest < most; first++) {
        if (meets(events, first, 0)) {
            TRY(query_check_cancelled(group->signature->query));
            size_t length = chain_length(events, first, window_us, (FunnelMode)mode, step_count);
            longest = GREATER(longest, length);
        }
    }
    out->integer = longest;
    return OK;
}

/* One part of a pattern. It takes one event, or skips any number before the next part. */
typedef struct Step {
    bool skips;
    size_t condition; /* From 1, or 0 for any event. */
    Int128 least_us;  /* After a skip, how long since the last event taken the next may be. */
    Int128 most_us;
} Step;

typedef struct Pattern {
    Step steps[PATTERN_STEPS_MAX];
    size_t count;
    Events events;
    size_t attempts;
} Pattern;

static bool take(Bytes *text, const char *prefix) {
    size_t length = strlen(prefix);
    bool is_there = text->length >= length && memcmp(text->data, prefix, length) == 0;
    if (is_there) {
        *text = bytes_at(text->data + length, text->length - length);
    }
    return is_there;
}

/* A number, and the bracket after it. */
static bool take_number(Bytes *text, Int128 *out) {
    size_t length = 0;
    for (*out = 0; length < text->length && length < 18 && isdigit(text->data[length]); length++) {
        *out = (*out * 10) + (text->data[length] - '0');
    }
    *text = bytes_at(text->data + length, text->length - length);
    return length > 0 && take(text, ")");
}

static bool take_gap(Bytes *text, Step *step) {
    bool is_above = take(text, ">");
    bool is_below = !is_above && take(text, "<");
    bool is_inclusive = take(text, is_above || is_below ? "=" : "==");
    Int128 seconds = 0;
    if (!(is_above || is_below || is_inclusive) || !take_number(text, &seconds)) {
        return false;
    }
    step->least_us = is_below ? 0 : (seconds * US_PER_SECOND) + !is_inclusive;
    step->most_us = is_above ? INT64_MAX : (seconds * US_PER_SECOND) - !is_inclusive;
    return true;
}

static bool parse_pattern(Bytes text, size_t condition_count, Pattern *pattern) {
    const Step skip = {.skips = true, .most_us = INT64_MAX};
    pattern->steps[pattern->count++] = skip;
    while (text.length > 0 && pattern->count < PATTERN_STEPS_MAX) {
        Step step = skip;
        Int128 number = 0;
        if (take(&text, "(?t")) {
            if (!take_gap(&text, &step)) {
                return false;
            }
        } else if (take(&text, "(?")) {
            if (!take_number(&text, &number) || number < 1 || number > (Int128)condition_count) {
                return false;
            }
            step = (Step){.condition = (size_t)number};
        } else if (!take(&text, ".*")) {
            if (!take(&text, ".")) {
                return false;
            }
            step = (Step){0};
        }
        pattern->steps[pattern->count++] = step;
    }
    return text.length == 0 && pattern->count > 1;
}

/* Matches the steps from `place` on at the event `next`, and says where that first can end. */
static bool match(Pattern *pattern, size_t place, size_t next, int64_t last_us, size_t *end) {
    Events events = pattern->events;
    if (place == pattern->count) {
        *end = next;
        return true;
    }
    const Step *step = &pattern->steps[place];
    if (!step->skips) {
        return next < events.count &&
               (step->condition == 0 || meets(events, next, step->condition - 1)) &&
               match(pattern, place + 1, next + 1, time_at(events, next), end);
    }
    if (place + 1 == pattern->count) {
        return match(pattern, place + 1, next, last_us, end);
    }
    for (; next < events.count && ++pattern->attempts < MATCH_ATTEMPTS_MAX; next++) {
        int64_t gap_us = time_at(events, next) - last_us;
        if (gap_us > step->most_us) {
            break;
        }
        if (gap_us >= step->least_us && match(pattern, place + 1, next, last_us, end)) {
            return true;
        }
    }
    return false;
}

MUST_CHECK static Status finish_sequence(Group *group, Value *out) {
    if (group->records.length == 0) {
        return OK;
    }
    Pattern pattern = {0};
    Bytes text = group->values[0].text;
    if (!parse_pattern(text, group->signature->argument_count - 2, &pattern)) {
        return fail(ER_WRONG_ARGUMENTS, "'%.*s' is not a pattern of this call's events",
                    BYTES_FORMAT(text));
    }
    TRY(read_events(group, 1, &pattern.events));
    /* Rows that meet no condition are no events. */
    Entry *entries = workspace_entries(group->workspace);
    size_t count = 0;
    for (size_t index = 0; index < pattern.events.count; index++) {
        entries[count] = entries[index];
        count += entries[index].position != 0;
    }
    pattern.events.count = count;
    size_t most = group->signature->result.id == TYPE_BOOLEAN ? 1 : count;
    for (size_t next = 0, end = 0; next < count && out->integer < (Int128)most &&
                                   match(&pattern, 0, next, time_at(pattern.events, next), &end);
         next = GREATER(end, next + 1)) {
        out->integer++;
    }
    if (pattern.attempts >= MATCH_ATTEMPTS_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "The pattern '%.*s' takes too many steps to match",
                    BYTES_FORMAT(text));
    }
    return OK;
}

static const Journal funnel = {.settings = SETTING(0) | SETTING(1), .finish = finish_funnel};
static const Journal sequence = {.settings = SETTING(0), .finish = finish_sequence};

#define SEQUENCE .takes = {TAKES_TEXT, TAKES_DATETIME, TAKES_BOOLEAN}, .is_variadic = true

const AggregateDef event_aggregates[] = {
    {{.name = "window_funnel",
      .help =
          "Of (seconds, mode, time, steps): the most steps that happen in order within the window.",
      .takes = {TAKES_BIGINT, TAKES_TEXT, TAKES_DATETIME, TAKES_BOOLEAN},
      .is_variadic = true,
      .result = TYPE_INT},
     .never_null = true,
     .journal = &funnel},
    {{.name = "sequence_match",
      .help = "Of (pattern, time, conditions): whether events match a pattern like "
              "`(?1)(?t<60)(?2).*(?3)`.",
      SEQUENCE,
      .result = TYPE_BOOLEAN},
     .journal = &sequence},
    {{.name = "sequence_count",
      .help = "How many such matches there are that do not overlap.",
      SEQUENCE,
      .result = TYPE_BIGINT},
     .never_null = true,
     .journal = &sequence},
    {.call.name = NULL},
};
