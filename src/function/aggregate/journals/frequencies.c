/* Aggregates of how often each value occurs. They count exactly. */
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/families.h"
#include "function/aggregate/journal.h"
#include "function/function.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/json.h"
#include "types/packed/value_set.h"
#include "types/text_output.h"
#include "types/type.h"
#include "types/value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    IS_WEIGHTED = 1,
    BUCKETS_DEFAULT = 128,
};

/* Leaves an entry for each distinct value, in order, whose position is that of its member. */
MUST_CHECK static Status count_values(Group *group, bool is_descending) {
    Workspace *workspace = group->workspace;
    Type type = group->signature->arguments[0];
    bool is_weighted = signature_option(group->signature) == IS_WEIGHTED;
    value_set_clear(&workspace->set, type_layout(type));
    while (group_next(group)) {
        Member *member;
        TRY(value_set_add(&workspace->set, group->values[0], &member));
        member->tally += group->tally * (is_weighted ? (uint64_t)group->values[1].integer : 1);
    }
    workspace->entries.size = 0;
    for (size_t index = 0; index < workspace->set.count; index++) {
        TRY(workspace_add_entry(workspace, value_set_members(&workspace->set)[index].value, index));
    }
    return workspace_sort(workspace, type, is_descending);
}

static const Member *member_at(const Group *group, size_t place) {
    size_t position = workspace_entries(group->workspace)[place].position;
    return &value_set_members(&group->workspace->set)[position];
}

static void write_quoted(Output *out, Type type, const Value *value) {
    char scratch[VALUE_TEXT_BYTES];
    json_format_string(out, format_value(type, value, scratch));
}

static void write_count(Output *out, const char *before, uint64_t count) {
    char digits[VALUE_TEXT_BYTES];
    output_bytes(out, bytes_of(before));
    output_bytes(out, bytes_at(digits, (size_t)(format_digits(count, 1, digits) - digits)));
}

/* Of equally frequent values the greater comes first. */
MUST_CHECK static Status finish_top(Group *group, Value *out) {
    (void)out;
    Workspace *workspace = group->workspace;
    Int128 wanted = group->values[1 + signature_option(group->signature)].integer;
    if (wanted < 1) {
        return fail(ER_WRONG_ARGUMENTS, "%s() must be asked for at least one value",
                    group->signature->name);
    }
    TRY(count_values(group, true));
    for (size_t place = 0; place < workspace->set.count; place++) {
        int64_t tally = (int64_t)member_at(group, place)->tally;
        workspace_entries(workspace)[place].key = (Value){.integer = tally};
    }
    TRY(workspace_sort(workspace, type_of(TYPE_BIGINT), true));
    size_t count = (size_t)LESSER(wanted, (Int128)workspace->set.count);
    if (group->signature->result.id == TYPE_ARRAY) {
        Run run = run_begin(&workspace->packer, workspace->set.layout);
        for (size_t place = 0; place < count; place++) {
            run_add(&run, member_at(group, place)->value);
        }
        run_end(&run);
        return OK;
    }
    Output *text = &workspace->packer.bytes;
    for (size_t place = 0; place < count; place++) {
        output_u8(text, place == 0 ? '{' : ',');
        write_quoted(text, group->signature->arguments[0], &member_at(group, place)->value);
        write_count(text, ":", member_at(group, place)->tally);
    }
    output_u8(text, '}');
    return OK;
}

/* Where the bucket that starts at `first` ends. It has one value at least. */
static size_t bucket_end(const Group *group, size_t first, uint64_t most_rows, uint64_t *rows) {
    *rows = member_at(group, first)->tally;
    size_t end = first + 1;
    while (end < group->workspace->set.count && *rows + member_at(group, end)->tally <= most_rows) {
        *rows += member_at(group, end++)->tally;
    }
    return end;
}

static size_t bucket_count(const Group *group, uint64_t most_rows) {
    size_t count = 0;
    uint64_t rows = 0;
    for (size_t first = 0; first < group->workspace->set.count; count++) {
        first = bucket_end(group, first, most_rows, &rows);
    }
    return count;
}

/* The fewest rows to a bucket with which `wanted` buckets are enough. */
static uint64_t bucket_rows(const Group *group, size_t wanted) {
    uint64_t low = 1;
    uint64_t high = 1;
    while (bucket_count(group, high) > wanted) {
        high *= 2;
    }
    while (low < high) {
        uint64_t middle = low + ((high - low) / 2);
        bool is_enough = bucket_count(group, middle) <= wanted;
        high = is_enough ? middle : high;
        low = is_enough ? low : middle + 1;
    }
    return low;
}

MUST_CHECK static Status finish_histogram(Group *group, Value *out) {
    (void)out;
    Int128 wanted = group->values[1].is_null ? BUCKETS_DEFAULT : group->values[1].integer;
    if (wanted < 1) {
        return fail(ER_WRONG_ARGUMENTS, "A histogram needs at least one bucket");
    }
    TRY(count_values(group, false));
    uint64_t most_rows = bucket_rows(group, (size_t)wanted);
    Output *text = &group->workspace->packer.bytes;
    Type type = group->signature->arguments[0];
    write_count(text, "{\"num_buckets\":", bucket_count(group, most_rows));
    output_bytes(text, bytes_of(",\"buckets\":["));
    uint64_t rows_before = 0;
    for (size_t first = 0, end = 0; first < group->workspace->set.count; first = end) {
        uint64_t rows = 0;
        end = bucket_end(group, first, most_rows, &rows);
        output_bytes(text, bytes_of(first == 0 ? "{\"lower\":" : ",{\"lower\":"));
        write_quoted(text, type, &member_at(group, first)->value);
        output_bytes(text, bytes_of(",\"upper\":"));
        write_quoted(text, type, &member_at(group, end - 1)->value);
        write_count(text, ",\"ndv\":", end - first);
        write_count(text, ",\"count\":", rows);
        write_count(text, ",\"pre_sum\":", rows_before);
        output_u8(text, '}');
        rows_before += rows;
    }
    output_bytes(text, bytes_of("]}"));
    return OK;
}

static const Journal top = {
    .settings = SETTING(1) | SETTING(2), .is_tallied = true, .finish = finish_top};
static const Journal weighted_top = {
    .settings = SETTING(2) | SETTING(3), .is_tallied = true, .finish = finish_top};
static const Journal histogram = {
    .settings = SETTING(1), .is_tallied = true, .finish = finish_histogram};

const AggregateDef frequency_aggregates[] = {
    {{.name = "topn",
      .help = "The n most frequent values with their counts, as JSON text. The third argument is "
              "ignored.",
      .takes = {TAKES_ANY, TAKES_BIGINT, TAKES_BIGINT},
      .optional_count = 1,
      .result = TYPE_STRING},
     .journal = &top},
    {{.name = "topn_array",
      .help = "The n most frequent values. The third argument is ignored.",
      .takes = {TAKES_ANY, TAKES_BIGINT, TAKES_BIGINT},
      .optional_count = 1,
      .result = TYPE_ARRAY},
     .journal = &top},
    {{.name = "topn_weighted",
      .help = "Of (value, weight, n): the n values with the most weight. The fourth argument is "
              "ignored.",
      .takes = {TAKES_ANY, TAKES_BIGINT, TAKES_BIGINT, TAKES_BIGINT},
      .optional_count = 1,
      .result = TYPE_ARRAY,
      .option = IS_WEIGHTED},
     .journal = &weighted_top},
    {{.name = "histogram",
      .aliases = {"hist"},
      .help = "Buckets of about equal height, 128 at most by default, as JSON text.",
      .takes = {TAKES_ANY, TAKES_BIGINT},
      .optional_count = 1,
      .result = TYPE_STRING},
     .never_null = true,
     .journal = &histogram},
    {.call.name = NULL},
};
