#include "server/mysql/handles.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/engine.h"
#include "engine/prepared.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "server/mysql/arguments.h"
#include "server/mysql/columns.h"
#include "server/mysql/conversation.h"
#include "server/mysql/reply.h"
#include "server/mysql/rows.h"
#include "server/mysql/wire.h"
#include "server/site.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    EXECUTE_UNUSED_BYTES = 5 /* The kind of cursor, and a count that is always 1. */
};

typedef struct Parameter {
    uint16_t type_code;
    Buffer long_data; /* Its `data` is NULL unless some was sent for the next execution. */
} Parameter;

/* A prepared statement as the client knows it. It lies in that statement's arena. */
typedef struct Handle {
    struct Handle *next;
    uint32_t id;
    Prepared *prepared;
    Parameter *parameters;
    bool has_types;
    bool is_announced;
    Status long_data_error; /* Kept for the next execution. */
} Handle;

static void forget_long_data(Handle *handle) {
    for (size_t index = 0; index < handle->prepared->parameter_count; index++) {
        buffer_free(&handle->parameters[index].long_data);
    }
    handle->long_data_error = OK;
}

static void close_first(Conversation *conversation) {
    Handle *handle = conversation->handles;
    conversation->handles = handle->next;
    conversation->handle_count--;
    forget_long_data(handle);
    prepared_free(handle->prepared);
}

void handles_close_all(Conversation *conversation) {
    while (conversation->handles != NULL) {
        close_first(conversation);
    }
}

/* Reads an id, and moves its handle to the front. */
MUST_CHECK static Status select_handle(Conversation *conversation, Reader *request) {
    uint32_t id = reader_u32le(request);
    Handle **link = &conversation->handles;
    while (*link != NULL && (*link)->id != id) {
        link = &(*link)->next;
    }
    Handle *handle = *link;
    if (handle == NULL) {
        return fail(ER_UNKNOWN_STATEMENT, "Unknown prepared statement handler (%" PRIu32 ")", id);
    }
    *link = handle->next;
    handle->next = conversation->handles;
    conversation->handles = handle;
    return OK;
}

static Status announce(void *context, const ResultColumn *columns, size_t column_count) {
    Conversation *conversation = context;
    Handle *handle = conversation->handles;
    Wire *wire = &conversation->wire;
    size_t parameter_count = handle->prepared->parameter_count;
    /* A client that is told of no columns learns of them at each execution. */
    column_count = column_count <= UINT16_MAX ? column_count : 0;
    handle->is_announced = true;
    uint8_t *out = NULL;
    TRY(wire_begin(wire, REPLY_FIXED_BYTES, &out));
    out = put_fixed(put_fixed(out, MARK_OK, 1), handle->id, 4);
    out = put_fixed(put_fixed(out, column_count, 2), parameter_count, 2);
    TRY(wire_end(wire, put_fixed(out, 0, 3))); /* Filler, and no warnings. */
    SessionState state = conversation_state(conversation);
    TRY(parameter_count > 0 ? reply_parameters(wire, parameter_count, state) : OK);
    return column_count > 0 ? reply_columns(wire, columns, column_count, state) : OK;
}

Status handle_prepare(Conversation *conversation, Reader *request) {
    TRY(prepared_check_count(conversation->handle_count));
    Prepared *prepared = NULL;
    TRY(session_prepare(conversation->session, reader_slice(request, reader_remaining(request)),
                        &prepared));
    Handle *handle = ARENA_NEW(prepared->arena, Handle);
    *handle =
        (Handle){.next = conversation->handles,
                 .id = ++conversation->last_handle_id,
                 .prepared = prepared,
                 .parameters = ARENA_ARRAY(prepared->arena, Parameter, prepared->parameter_count)};
    conversation->handles = handle;
    conversation->handle_count++;
    Status status = arena_check(prepared->arena);
    if (status == OK) {
        status = session_describe(conversation->session, prepared, announce, conversation);
    }
    if (status == OK && !handle->is_announced) {
        status = announce(conversation, NULL, 0);
    }
    if (status != OK) {
        close_first(conversation);
    }
    return status;
}

MUST_CHECK static Status read_types(Handle *handle, Reader *request) {
    if (reader_u8(request) != 0) {
        for (size_t index = 0; index < handle->prepared->parameter_count; index++) {
            handle->parameters[index].type_code = reader_u16le(request);
        }
        handle->has_types = !request->overrun;
    }
    return handle->has_types ? OK
                             : fail(ER_WRONG_ARGUMENTS, "The parameters have been given no types");
}

MUST_CHECK static Status read_arguments(Handle *handle, Reader *request, Arena *arena,
                                        Argument *arguments) {
    size_t count = handle->prepared->parameter_count;
    reader_slice(request, EXECUTE_UNUSED_BYTES);
    Bytes null_bits = reader_slice(request, (count + 7) / 8);
    TRY(count > 0 ? read_types(handle, request) : OK);
    for (size_t index = 0; index < count && !request->overrun; index++) {
        const Parameter *parameter = &handle->parameters[index];
        Status status = OK;
        if (parameter->long_data.data != NULL) {
            arguments[index] = text_argument(buffer_bytes(&parameter->long_data));
        } else if ((null_bits.data[index / 8] >> (index % 8) & 1) != 0) {
            arguments[index] = NULL_ARGUMENT;
        } else {
            status = read_argument(request, parameter->type_code, arena, &arguments[index]);
        }
        if (status != OK && !request->overrun) {
            return fail(status, "Parameter %zu: %s", index + 1, status_message());
        }
    }
    return request->overrun ? fail(ER_MALFORMED_PACKET, "The request to execute is cut short") : OK;
}

MUST_CHECK static Status execute(Conversation *conversation, Handle *handle, Reader *request) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(engine_budget(conversation->site->engine));
    Argument *arguments = ARENA_ARRAY(arena, Argument, handle->prepared->parameter_count);
    /* The types are read in any case, as the client will not send them again. */
    Status status = read_arguments(handle, request, arena, arguments);
    if (handle->long_data_error != OK) {
        return fail(handle->long_data_error, "Long data was sent %s",
                    handle->long_data_error == ER_WRONG_ARGUMENTS
                        ? "for a parameter that does not exist"
                        : "past the limit of memory or of 1 GB");
    }
    TRY(status);
    Responder responder = conversation_responder(conversation, ROWS_IN_BINARY);
    return session_execute_prepared(conversation->session, handle->prepared, arguments, &responder);
}

Status handle_execute(Conversation *conversation, Reader *request) {
    TRY(select_handle(conversation, request));
    Status status = execute(conversation, conversation->handles, request);
    forget_long_data(conversation->handles);
    return status;
}

Status handle_fetch(Conversation *conversation, Reader *request) {
    TRY(select_handle(conversation, request));
    return fail(ER_NO_OPEN_CURSOR, "The statement (%" PRIu32 ") has no open cursor",
                conversation->handles->id);
}

Status handle_reset(Conversation *conversation, Reader *request) {
    TRY(select_handle(conversation, request));
    forget_long_data(conversation->handles);
    return reply_ok(&conversation->wire, 0, conversation_state(conversation), NULL);
}

MUST_CHECK static Status add_long_data(Conversation *conversation, Reader *request) {
    Handle *handle = conversation->handles;
    size_t index = reader_u16le(request);
    Bytes piece = reader_slice(request, reader_remaining(request));
    if (request->overrun || index >= handle->prepared->parameter_count) {
        return ER_WRONG_ARGUMENTS;
    }
    Buffer *long_data = &handle->parameters[index].long_data;
    long_data->budget = engine_budget(conversation->site->engine);
    if (long_data->size + piece.length > COMMAND_BYTES_MAX) {
        return ER_NET_PACKET_TOO_LARGE;
    }
    TRY(buffer_reserve(long_data, long_data->size + piece.length));
    return buffer_append(long_data, piece.data, piece.length);
}

Status handle_take_long_data(Conversation *conversation, Reader *request) {
    if (select_handle(conversation, request) == OK &&
        conversation->handles->long_data_error == OK) {
        conversation->handles->long_data_error = add_long_data(conversation, request);
    }
    return OK;
}

Status handle_close(Conversation *conversation, Reader *request) {
    if (select_handle(conversation, request) == OK) {
        close_first(conversation);
    }
    return OK;
}
