#include "cli/remote.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/status.h"
#include "cli/backend.h"
#include "cli/options.h"
#include "engine/session.h"
#include "plan/plan.h"
#include "sql/lexer.h"
#include "types/string_view.h"
#include "types/type.h"
#include "vector/vector.h"

// IWYU pragma: no_include <mariadb/mariadb_com.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysql.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CLIENT_FUNCTIONS(each) \
    each(mysql_init)           \
    each(mysql_options)        \
    each(mysql_real_connect)   \
    each(mysql_close)          \
    each(mysql_errno)          \
    each(mysql_error)          \
    each(mysql_thread_id)      \
    each(mysql_real_query)     \
    each(mysql_use_result)     \
    each(mysql_field_count)    \
    each(mysql_fetch_fields)   \
    each(mysql_fetch_row)      \
    each(mysql_fetch_lengths)  \
    each(mysql_free_result)    \
    each(mysql_affected_rows)  \
    each(mysql_warning_count)  \
    each(mysql_info)           \
    each(mysql_next_result)

DEFINE_LIBRARY(client, "libmariadb.so.3", CLIENT_FUNCTIONS);

enum {
    DEFAULT_PORT = 9030,
    CONNECT_TIMEOUT_SECONDS = 10,
    POLL_TIMEOUT_SECONDS = 2,
    POLL_MS = 1000,
    DATABASE_BYTES = 260,
};

typedef struct Remote {
    RemoteOptions options;
    MYSQL *connection;
    atomic_ulong connection_id;
    atomic_bool is_running;
    char database[DATABASE_BYTES];
    bool knows_database;
    /* The rest is for the thread that asks for progress. */
    MYSQL *watcher;
    int64_t polled_ns;
    Progress progress;
} Remote;

static Status raise_error(MYSQL *connection) {
    unsigned number = client.mysql_errno(connection);
    return fail(number != 0 ? number : ER_UNKNOWN, "%s", client.mysql_error(connection));
}

/* A timeout of zero is none. The caller closes `*out`, also after a failure, unless it is NULL. */
MUST_CHECK static Status connect_to(const RemoteOptions *options, unsigned read_timeout_seconds,
                                    MYSQL **out) {
    MYSQL *connection = client.mysql_init(NULL);
    *out = connection;
    if (connection == NULL) {
        return fail(ER_OUT_OF_RESOURCES, "The client library did not start");
    }
    /* Otherwise a server could ask for any file of ours. */
    client.mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    client.mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    client.mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT,
                         &(unsigned){CONNECT_TIMEOUT_SECONDS});
    client.mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &read_timeout_seconds);
    client.mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (options->tls_ca_path != NULL) {
        client.mysql_options(connection, MYSQL_OPT_SSL_CA, options->tls_ca_path);
        client.mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){true});
        client.mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){true});
    }
    if (client.mysql_real_connect(connection, options->host, options->user, options->password, NULL,
                                  options->port, NULL, CLIENT_MULTI_STATEMENTS) == NULL) {
        return raise_error(connection);
    }
    return OK;
}

/* As much of the type as printing needs. */
static TypeId type_of_field(const MYSQL_FIELD *field) {
    if (field->type == MYSQL_TYPE_TINY && field->length == 1) {
        return TYPE_BOOLEAN;
    }
    if (field->type == MYSQL_TYPE_JSON) {
        return TYPE_JSON;
    }
    return IS_NUM(field->type) && field->type != MYSQL_TYPE_NULL ? TYPE_DOUBLE : TYPE_STRING;
}

MUST_CHECK static Status relay_rows(MYSQL *connection, MYSQL_RES *result, Arena *arena,
                                    const Responder *responder) {
    size_t count = client.mysql_field_count(connection);
    const MYSQL_FIELD *fields = client.mysql_fetch_fields(result);
    ResultColumn *columns = ARENA_ARRAY(arena, ResultColumn, count);
    Vector *vectors = ARENA_ARRAY(arena, Vector, count);
    StringView *cells = ARENA_ARRAY(arena, StringView, count);
    uint8_t *nulls = arena_allocate(arena, count);
    for (size_t index = 0; index < count; index++) {
        const MYSQL_FIELD *field = &fields[index];
        columns[index] = (ResultColumn){.name = arena_text(arena, bytes_of(field->name)),
                                        .type = type_of(type_of_field(field))};
        vectors[index] =
            (Vector){.layout = LAYOUT_STRING, .values = &cells[index], .nulls = &nulls[index]};
    }
    TRY(responder->columns(responder->context, columns, count));
    for (MYSQL_ROW row; (row = client.mysql_fetch_row(result)) != NULL;) {
        const unsigned long *lengths = client.mysql_fetch_lengths(result);
        for (size_t index = 0; index < count; index++) {
            nulls[index] = row[index] == NULL;
            cells[index] = string_view(nulls[index] ? "" : row[index], lengths[index]);
        }
        TRY(responder->rows(responder->context, &(Batch){vectors, count, 1}));
    }
    return client.mysql_errno(connection) == 0 ? OK : raise_error(connection);
}

MUST_CHECK static Status relay_answer(MYSQL *connection, const Responder *responder) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Completion completion = {0};
    if (client.mysql_field_count(connection) > 0) {
        MYSQL_RES *result = client.mysql_use_result(connection);
        if (result == NULL) {
            return raise_error(connection);
        }
        Status status = relay_rows(connection, result, arena, responder);
        client.mysql_free_result(result);
        TRY(status);
    } else {
        completion.affected_rows = client.mysql_affected_rows(connection);
        completion.info = client.mysql_info(connection);
    }
    completion.warning_count = (uint16_t)client.mysql_warning_count(connection);
    return responder->complete(responder->context, &completion);
}

/* Asking after every statement would clear its warnings, and fill the audit log. */
static bool may_change_database(Bytes sql) {
    static const char *const verbs[] = {"USE", "SWITCH", "DROP", "ALTER", "EXECUTE"};
    Lexer lexer = lexer_over(sql);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
        for (size_t index = 0; index < COUNT_OF(verbs); index++) {
            if (strcmp(token.spelling, verbs[index]) == 0) {
                return true;
            }
        }
    }
    return false;
}

static Status execute(void *context, Bytes sql, const Responder *responder) {
    Remote *remote = context;
    MYSQL *connection = remote->connection;
    Failure failure = {0};
    remote->knows_database = remote->knows_database && !may_change_database(sql);
    atomic_store(&remote->is_running, true);
    /* Every answer is read, so that the connection stays in step. -1 follows the last. */
    int outcome = client.mysql_real_query(connection, (const char *)sql.data, sql.length) != 0;
    for (; outcome == 0; outcome = client.mysql_next_result(connection)) {
        failure_keep(&failure, relay_answer(connection, responder));
    }
    atomic_store(&remote->is_running, false);
    failure_keep(&failure, outcome > 0 ? raise_error(connection) : OK);
    return failure_raise(&failure);
}

static void cancel(void *context) {
    Remote *remote = context;
    MYSQL *second = NULL;
    if (atomic_load(&remote->is_running) &&
        connect_to(&remote->options, CONNECT_TIMEOUT_SECONDS, &second) == OK) {
        char sql[sizeof "KILL QUERY 18446744073709551615"];
        int length =
            snprintf(sql, sizeof sql, "KILL QUERY %lu", atomic_load(&remote->connection_id));
        client.mysql_real_query(second, sql, (unsigned long)length);
    }
    client.mysql_close(second);
}

/* The caller frees `*result`, which may be NULL. So is the row, if there is none. */
static MYSQL_ROW fetch_one_row(MYSQL *connection, const char *sql, MYSQL_RES **result) {
    bool has_answer = client.mysql_real_query(connection, sql, strlen(sql)) == 0;
    *result = has_answer ? client.mysql_use_result(connection) : NULL;
    return *result != NULL ? client.mysql_fetch_row(*result) : NULL;
}

static Progress find_progress(void *context) {
    Remote *remote = context;
    if (clock_now_ns() - remote->polled_ns < POLL_MS * NS_PER_MS) {
        return remote->progress;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    const char *sql = arena_printf(
        arena, "SELECT ScanRows, MemoryBytes FROM information_schema.processlist WHERE Id = %lu",
        atomic_load(&remote->connection_id));
    MYSQL_RES *result = NULL;
    MYSQL_ROW row = NULL;
    if (remote->watcher != NULL ||
        connect_to(&remote->options, POLL_TIMEOUT_SECONDS, &remote->watcher) == OK) {
        row = fetch_one_row(remote->watcher, sql, &result);
    }
    bool is_known = row != NULL && row[0] != NULL && row[1] != NULL;
    remote->progress = (Progress){.scanned_rows = is_known ? strtoull(row[0], NULL, 10) : 0,
                                  .memory_bytes = is_known ? strtoull(row[1], NULL, 10) : 0};
    client.mysql_free_result(result);
    if (row == NULL) {
        client.mysql_close(remote->watcher);
        remote->watcher = NULL;
    }
    remote->polled_ns = clock_now_ns();
    return remote->progress;
}

static const char *find_database(void *context) {
    Remote *remote = context;
    if (!remote->knows_database) {
        MYSQL_RES *result = NULL;
        MYSQL_ROW row = fetch_one_row(remote->connection, "SELECT database()", &result);
        if (row != NULL) {
            snprintf(remote->database, sizeof remote->database, "%s", row[0] != NULL ? row[0] : "");
            remote->knows_database = true;
        }
        client.mysql_free_result(result);
    }
    return remote->database[0] != '\0' ? remote->database : NULL;
}

bool remote_is_unreachable(Status status) {
    return status >= (Status)CR_MIN_ERROR && status <= (Status)CR_MAX_ERROR;
}

Status remote_reconnect(const Backend *backend) {
    Remote *remote = backend->context;
    MYSQL *connection = NULL;
    Status status = connect_to(&remote->options, 0, &connection);
    client.mysql_close(status == OK ? remote->connection : connection);
    TRY(status);
    remote->connection = connection;
    remote->knows_database = false;
    atomic_store(&remote->connection_id, client.mysql_thread_id(connection));
    return OK;
}

static const char *either(const char *given, const char *otherwise) {
    return given != NULL ? given : otherwise;
}

Status remote_open(const RemoteOptions *options, Backend *out) {
    TRY(library_load(&client_library));
    Remote *remote = HEAP_NEW(Remote);
    remote->options =
        (RemoteOptions){.host = either(options->host, "127.0.0.1"),
                        .port = options->port != 0 ? options->port : DEFAULT_PORT,
                        .user = either(options->user, "root"),
                        .password = either(options->password, either(getenv("DORY_PASSWORD"), "")),
                        .tls_ca_path = options->tls_ca_path};
    *out = (Backend){.execute = execute,
                     .cancel = cancel,
                     .database = find_database,
                     .progress = find_progress,
                     .answers_in_text = true,
                     .context = remote};
    Status status = remote_reconnect(out);
    if (status != OK) {
        remote_close(out);
    }
    return status;
}

const RemoteOptions *remote_options(const Backend *backend) {
    return &((const Remote *)backend->context)->options;
}

void remote_close(Backend *backend) {
    Remote *remote = backend->context;
    client.mysql_close(remote->connection);
    client.mysql_close(remote->watcher);
    free(remote);
}
