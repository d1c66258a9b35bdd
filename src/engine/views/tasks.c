#include "engine/views/tasks.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "io/output.h"
#include "sql/ast_materialized.h"
#include "table/entries.h"
#include "table/store.h"
#include "view/refresh/refresh.h"

#include <stddef.h>
#include <stdint.h>

static const char *copy_text(Arena *arena, const char *text) {
    return text != NULL ? arena_text(arena, bytes_of(text)) : NULL;
}

static NameList copy_names(Arena *arena, NameList names) {
    NameList copy = {0};
    LIST_EACH (name, &names) {
        LIST_PUSH(arena, &copy, copy_text(arena, *name));
    }
    return copy;
}

ViewTask task_copy(const ViewTask *task, Arena *arena) {
    ViewTask copy = *task;
    copy.request.partitions = copy_names(arena, task->request.partitions);
    copy.partitions = copy_names(arena, task->partitions);
    copy.error = copy_text(arena, task->error);
    copy.fallback_reason = copy_text(arena, task->fallback_reason);
    return copy;
}

static void write_names(Output *output, NameList names) {
    output_varint(output, names.count);
    LIST_EACH (name, &names) {
        output_counted(output, bytes_of(*name));
    }
}

static NameList read_names(Reader *reader, Arena *arena) {
    NameList names = {0};
    for (uint64_t count = reader_varint(reader); count > 0 && !reader->overrun; count--) {
        LIST_PUSH(arena, &names, arena_text(arena, reader_counted(reader)));
    }
    return names;
}

static const char *read_optional(Reader *reader, Arena *arena) {
    Bytes text = reader_counted(reader);
    return text.length > 0 ? arena_text(arena, text) : NULL;
}

static void write_task(Output *output, const ViewTask *task) {
    output_varint(output, task->id);
    output_u8(output, task->trigger);
    output_u8(output, task->request.method);
    output_u8(output, task->request.falls_back);
    write_names(output, task->request.partitions);
    output_u8(output, task->state);
    output_signed(output, task->created_us);
    output_signed(output, task->started_us);
    output_signed(output, task->finished_us);
    output_counted(output, bytes_of(task->error != NULL ? task->error : ""));
    output_u8(output, task->is_planned);
    output_u8(output, task->mode);
    write_names(output, task->partitions);
    output_varint(output, task->rebuilt_count);
    output_counted(output, bytes_of(task->fallback_reason != NULL ? task->fallback_reason : ""));
}

static ViewTask read_task(Reader *reader, Arena *arena) {
    ViewTask task = {.id = reader_varint(reader)};
    task.trigger = reader_u8(reader);
    task.request.method = reader_u8(reader);
    task.request.falls_back = reader_u8(reader) != 0;
    task.request.partitions = read_names(reader, arena);
    task.state = reader_u8(reader);
    task.created_us = reader_signed(reader);
    task.started_us = reader_signed(reader);
    task.finished_us = reader_signed(reader);
    task.error = read_optional(reader, arena);
    task.is_planned = reader_u8(reader) != 0;
    task.mode = reader_u8(reader);
    task.partitions = read_names(reader, arena);
    task.rebuilt_count = reader_varint(reader);
    task.fallback_reason = read_optional(reader, arena);
    reader->overrun |= task.trigger >= TRIGGER_COUNT ||
                       task.request.method >= REFRESH_METHOD_COUNT || task.state > TASK_CANCELED ||
                       task.mode > REFRESHED_ALL;
    return task;
}

Status task_save(Store *store, const ViewTask *task) {
    CLEANUP(output_free) Output body = {0};
    write_task(&body, task);
    TRY(body.status);
    Entry entry = {ENTRY_VIEW_TASK, task->view_id, .body = buffer_bytes(&body.buffer)};
    return store_add_to_history(store, entry, task->id, KEPT_TASKS_MAX);
}

Status tasks_load(Store *store, uint64_t view_id, Arena *arena, ViewTaskList *out) {
    EntryList entries = {0};
    TRY(store_list_entries(store, ENTRY_VIEW_TASK, view_id, arena, &entries));
    *out = (ViewTaskList){0};
    LIST_EACH (entry, &entries) {
        Reader reader = reader_over(entry->body.data, entry->body.length);
        ViewTask task = read_task(&reader, arena);
        if (reader.overrun) {
            return fail(ER_TABLE_CORRUPT, "A view's task in the catalog is damaged");
        }
        task.view_id = view_id;
        LIST_PUSH(arena, out, task);
    }
    return OK;
}
