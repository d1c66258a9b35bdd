#include "function/aggregate/journal.h"

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "function/aggregate.h"
#include "function/aggregate/accumulator.h"
#include "function/aggregate/blob.h"
#include "function/aggregate/families.h"
#include "function/function.h"
#include "function/workspace.h"
#include "io/output.h"
#include "types/packed/items.h"
#include "types/packed/value_set.h"
#include "types/type.h"
#include "types/value.h"
#include "vector/column.h"
#include "vector/string_heap.h"
#include "vector/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CONDENSED_BYTES_LEAST = 2048 /* A shorter journal just grows. */
};

typedef struct JournalState {
    Blob bytes; /* The settings, and then the records. */
    uint32_t settings_bytes;
    bool has_input;
} JournalState;

static const Journal *journal_of(const AggregateSignature *signature) {
    return signature->function->journal;
}

/* The key of an ordered call is never a setting, whichever place it has. */
static bool is_setting(const AggregateSignature *signature, size_t argument) {
    return (journal_of(signature)->settings & SETTING(argument)) != 0 &&
           argument + signature->is_ordered < signature->argument_count;
}

static void write_values(const AggregateSignature *signature, const Value *values, bool settings,
                         Output *out) {
    for (size_t index = 0; index < signature->argument_count; index++) {
        if (is_setting(signature, index) != settings) {
            continue;
        }
        if (journal_of(signature)->sees_nulls) {
            output_u8(out, values[index].is_null);
        }
        Layout layout = type_layout(signature->arguments[index]);
        if (layout == LAYOUT_STRING) {
            output_counted(out, values[index].text);
            continue;
        }
        uint8_t *address = output_extend(out, layout_bytes(layout));
        if (address != NULL) {
            value_store(layout, &values[index], address);
        }
    }
}

static void read_values(const AggregateSignature *signature, Reader *reader, bool settings,
                        Value *values) {
    for (size_t index = 0; index < signature->argument_count; index++) {
        if (is_setting(signature, index) != settings) {
            continue;
        }
        bool is_null = journal_of(signature)->sees_nulls && reader_u8(reader) != 0;
        Layout layout = type_layout(signature->arguments[index]);
        values[index] = layout == LAYOUT_STRING
                            ? (Value){.text = reader_counted(reader)}
                            : value_load(layout, reader_slice(reader, layout_bytes(layout)).data);
        values[index].is_null = is_null;
    }
}

/* Gives the bytes of the record, without its tally. */
static Bytes take_record(Group *group) {
    Reader reader = {.bytes = group->records};
    read_values(group->signature, &reader, false, group->values);
    Bytes record = bytes_at(group->records.data, reader.offset);
    group->tally = journal_of(group->signature)->is_tallied ? reader_varint(&reader) : 1;
    group->records = reader_slice(&reader, reader_remaining(&reader));
    return record;
}

bool group_next(Group *group) {
    return group->records.length > 0 && take_record(group).length > 0;
}

Status group_sort(Group *group, size_t argument) {
    Workspace *workspace = group->workspace;
    Bytes all = group->records;
    workspace->entries.size = 0;
    for (size_t left = all.length; group_next(group); left = group->records.length) {
        TRY(workspace_add_entry(workspace, group->values[argument], all.length - left));
    }
    TRY(workspace_sort(workspace, group->signature->arguments[argument], false));
    Output *sorted = &workspace->spare.bytes;
    sorted->buffer.size = 0;
    for (size_t index = 0; index < workspace_entry_count(workspace); index++) {
        size_t offset = workspace_entries(workspace)[index].position;
        group->records = bytes_at(all.data + offset, all.length - offset);
        take_record(group);
        output_bytes(sorted,
                     bytes_at(all.data + offset, all.length - offset - group->records.length));
    }
    group->records = buffer_bytes(&sorted->buffer);
    return sorted->status;
}

static void open_group(const JournalState *state, const AggregateSignature *signature,
                       Workspace *workspace, Group *group) {
    group->signature = signature;
    group->workspace = workspace;
    for (size_t index = 0; index < GREATER(signature->argument_count, PARAMETERS_MAX); index++) {
        group->values[index] = (Value){.is_null = true};
    }
    Reader reader = {.bytes = blob_bytes(&state->bytes)};
    group->records = reader.bytes;
    if (state->settings_bytes > 0) {
        read_values(signature, &reader, true, group->values);
        group->records = reader_slice(&reader, reader_remaining(&reader));
    }
    packer_clear(&workspace->packer);
}

MUST_CHECK static Status tally_records(Group *group, Output *out) {
    ValueSet *set = &group->workspace->set;
    value_set_clear(set, LAYOUT_STRING);
    while (group->records.length > 0) {
        Member *member;
        TRY(value_set_add(set, (Value){.text = take_record(group)}, &member));
        member->tally += group->tally;
    }
    for (size_t index = 0; index < set->count; index++) {
        output_bytes(out, value_set_members(set)[index].value.text);
        output_varint(out, value_set_members(set)[index].tally);
    }
    return OK;
}

/* Leaves as much room as is in use, so that the work is spread over as many new records. */
MUST_CHECK static Status condense(States states, JournalState *state, Workspace *workspace) {
    const Journal *journal = journal_of(states.signature);
    Group group;
    open_group(state, states.signature, workspace, &group);
    Output *out = &workspace->packer.bytes;
    TRY((journal->is_tallied ? tally_records : journal->condense)(&group, out));
    TRY(out->status);
    state->bytes.length = state->settings_bytes;
    TRY(blob_reserve(&state->bytes, states.heap, 2 * (state->settings_bytes + out->buffer.size)));
    return blob_append(&state->bytes, states.heap, buffer_bytes(&out->buffer));
}

MUST_CHECK static Status append(States states, JournalState *state, Bytes records,
                                Workspace *workspace) {
    const Journal *journal = journal_of(states.signature);
    Blob *bytes = &state->bytes;
    if (bytes->length + records.length > bytes->capacity &&
        bytes->length >= CONDENSED_BYTES_LEAST &&
        (journal->is_tallied || journal->condense != NULL)) {
        TRY(condense(states, state, workspace));
    }
    return blob_append(bytes, states.heap, records);
}

MUST_CHECK static Status begin(JournalState *state, StringHeap *heap, Bytes settings) {
    state->has_input = true;
    state->settings_bytes = (uint32_t)settings.length;
    return settings.length > 0 ? blob_append(&state->bytes, heap, settings) : OK;
}

MUST_CHECK static Status journal_update(States states, const Vector *input) {
    const AggregateSignature *signature = states.signature;
    const Journal *journal = journal_of(signature);
    CLEANUP(workspace_free) Workspace workspace = workspace_create(signature->query);
    CLEANUP(output_free) Output record = {.buffer.budget = signature->query->budget};
    Value values[AGGREGATE_ARGUMENTS_MAX];
    for (size_t row = 0; row < states.count; row++) {
        JournalState *state = state_at(states, row);
        for (size_t index = 0; index < signature->argument_count; index++) {
            values[index] = vector_value(&input[index], row);
        }
        if (!state->has_input) {
            write_values(signature, values, true, &record);
            TRY(record.status);
            TRY(begin(state, states.heap, buffer_bytes(&record.buffer)));
            record.buffer.size = 0;
        }
        if (journal->write != NULL) {
            journal->write(values, &record);
        } else {
            write_values(signature, values, false, &record);
        }
        if (journal->is_tallied) {
            output_varint(&record, 1);
        }
        TRY(record.status);
        TRY(append(states, state, buffer_bytes(&record.buffer), &workspace));
        record.buffer.size = 0;
    }
    return OK;
}

MUST_CHECK static Status journal_combine(States states, StateRun sources) {
    CLEANUP(workspace_free) Workspace workspace = workspace_create(states.signature->query);
    for (size_t row = 0; row < states.count; row++) {
        JournalState *state = state_at(states, row);
        const JournalState *source = state_in_run(sources, row);
        if (source->has_input) {
            Reader reader = {.bytes = blob_bytes(&source->bytes)};
            Bytes settings = reader_slice(&reader, source->settings_bytes);
            TRY(state->has_input ? OK : begin(state, states.heap, settings));
            TRY(append(states, state, reader_slice(&reader, reader_remaining(&reader)),
                       &workspace));
        }
    }
    return OK;
}

MUST_CHECK static Status finish_group(Group *group, Layout layout, Value *result) {
    const AggregateSignature *signature = group->signature;
    Packer *packer = &group->workspace->packer;
    TRY(query_check_cancelled(signature->query));
    TRY(signature->is_ordered ? group_sort(group, signature->argument_count - 1) : OK);
    TRY(journal_of(signature)->finish(group, result));
    if (layout == LAYOUT_STRING) {
        result->text = buffer_bytes(&packer->bytes.buffer);
    }
    return packer_status(packer);
}

MUST_CHECK static Status journal_finish(StateRun states, const AggregateSignature *signature,
                                        Column *out) {
    CLEANUP(workspace_free) Workspace workspace = workspace_create(signature->query);
    for (size_t row = 0; row < states.count; row++) {
        const JournalState *state = state_in_run(states, row);
        Value result = {.is_null = !state->has_input && !signature->never_null};
        if (!result.is_null) {
            Group group;
            open_group(state, signature, &workspace, &group);
            TRY(finish_group(&group, out->layout, &result));
        }
        TRY(column_set_value(out, row, &result));
    }
    return OK;
}

#define JOURNAL                                                               \
    .state_bytes = sizeof(JournalState), .holds_string = true, .grows = true, \
    .update = journal_update, .combine = journal_combine, .finish = journal_finish

const Accumulator *journal_accumulator(const Journal *journal) {
    static const Accumulator both[] = {{JOURNAL}, {JOURNAL, .sees_nulls = true}};
    return &both[journal->sees_nulls];
}
