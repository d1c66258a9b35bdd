/* The arguments and exceptions of each method are numbered as in hive_metastore.thrift. */
#include "connector/hive/thrift/client.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/external/interface.h"
#include "connector/hive/metastore.h"
#include "connector/hive/thrift/objects.h"
#include "connector/hive/thrift/servers.h"
#include "connector/text/quality.h"
#include "format/thrift/wire.h"
#include "io/output.h"
#include "sql/ast.h"
#include "table/store.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    RESULT_FIELD = 0,
    EXCEPTION_MESSAGE = 1,
    EXCEPTION_KIND = 2,
    UNKNOWN_METHOD = 1,
    KNOWS_INSERT_ONLY_TABLES = 2,
    ALL_PARTITIONS = -1,
};

typedef struct ThriftMetastore {
    Metastore base;
    ThriftServers *servers;
} ThriftMetastore;

typedef struct Request {
    ThriftServers *servers;
    ThriftCall call;
    Output message;
} Request;

static void request_free(Request *request) {
    arena_destroy(request->call.arena);
    output_free(&request->message);
}

/* The caller writes the arguments to `message`. */
static Request request_begin(MetastoreCall call, const char *method) {
    const Query *query = call.call->query;
    Request request = {.servers = ((const ThriftMetastore *)call.metastore)->servers,
                       .call = {query, arena_create(query->budget), method},
                       .message.buffer.budget = query->budget};
    wire_begin_call(&request.message, method);
    return request;
}

static void write_table_name(Request *request, MetastoreCall call) {
    wire_write_text_field(&request->message, 1, call.database);
    wire_write_text_field(&request->message, 2, call.table);
}

MUST_CHECK static Status request_send(Request *request) {
    wire_end_struct(&request->message);
    TRY(request->message.status);
    request->call.message = buffer_bytes(&request->message.buffer);
    return thrift_servers_call(request->servers, &request->call);
}

static bool is_unknown_method(const Request *request) {
    const WireValue *kind = wire_field(&request->call.reply.body, EXCEPTION_KIND);
    return request->call.reply.is_exception && kind != NULL && kind->type == WIRE_I32 &&
           kind->bits == UNKNOWN_METHOD;
}

static bool has_thrown(const Request *request, uint16_t exception) {
    const WireReply *reply = &request->call.reply;
    return !reply->is_exception && wire_field(&reply->body, exception) != NULL;
}

MUST_CHECK static Status request_result(const Request *request, const WireValue **out) {
    const WireReply *reply = &request->call.reply;
    *out = reply->is_exception ? NULL : wire_field(&reply->body, RESULT_FIELD);
    if (*out != NULL) {
        return OK;
    }
    const WireValue *message =
        wire_field(reply->is_exception ? &reply->body : reply->body.items.items, EXCEPTION_MESSAGE);
    char excerpt[EXCERPT_BYTES];
    return thrift_blame(&request->call,
                        fail(ER_FOREIGN_SOURCE, "%s failed: %s", request->call.method,
                             message != NULL && message->type == WIRE_TEXT
                                 ? excerpt_of(message->text, excerpt)
                                 : "it gave no reason"));
}

MUST_CHECK static Status request_names(Request *request, Arena *arena, NameList *out) {
    const WireValue *result = NULL;
    TRY(request_send(request));
    TRY(request_result(request, &result));
    return thrift_blame(&request->call, thrift_read_names(result, arena, out));
}

/* Hive trims names, and takes "@catalog#database" apart. Either would reach a database under a name
 * that privileges and the lists of databases do not know. */
MUST_CHECK static Status check_database_name(const char *name) {
    size_t length = strlen(name);
    return length > 0 && (uint8_t)name[0] > ' ' && name[0] != '@' && (uint8_t)name[length - 1] > ' '
               ? OK
               : fail(ER_BAD_DB, "no database has that name");
}

static Status list_databases(MetastoreCall call, NameList *out) {
    CLEANUP(request_free) Request request = request_begin(call, "get_all_databases");
    return request_names(&request, call.arena, out);
}

MUST_CHECK static Status check_database(MetastoreCall call) {
    CLEANUP(request_free) Request request = request_begin(call, "get_database");
    wire_write_text_field(&request.message, 1, call.database);
    TRY(request_send(&request));
    return has_thrown(&request, 1) ? fail(ER_BAD_DB, "the database does not exist")
                                   : request_result(&request, &(const WireValue *){NULL});
}

/* A database that does not exist has no tables, so an empty list needs a second look. */
static Status list_tables(MetastoreCall call, NameList *out) {
    TRY(check_database_name(call.database));
    CLEANUP(request_free) Request request = request_begin(call, "get_all_tables");
    wire_write_text_field(&request.message, 1, call.database);
    TRY(request_names(&request, call.arena, out));
    return out->count > 0 ? OK : check_database(call);
}

MUST_CHECK static Status table_result(MetastoreCall call, const Request *request,
                                      const WireValue **out) {
    return has_thrown(request, 2)
               ? fail(ER_NO_SUCH_TABLE, "the table '%s' is gone from the metastore", call.table)
               : request_result(request, out);
}

/* For Hive before 2.3. Hive 4.0.1 dropped it. */
MUST_CHECK static Status get_table_plainly(MetastoreCall call, HiveTable *out) {
    CLEANUP(request_free) Request request = request_begin(call, "get_table");
    const WireValue *result = NULL;
    write_table_name(&request, call);
    TRY(request_send(&request));
    TRY(table_result(call, &request, &result));
    return thrift_blame(&request.call, thrift_read_table(result, call.arena, out));
}

/* Without the capability, Hive 3 would not even describe an insert-only table. */
static Status get_table(MetastoreCall call, HiveTable *out) {
    TRY(check_database_name(call.database));
    CLEANUP(request_free) Request request = request_begin(call, "get_table_req");
    wire_begin_field(&request.message, 1, WIRE_STRUCT);
    write_table_name(&request, call);
    wire_begin_field(&request.message, 3, WIRE_STRUCT);
    wire_begin_list(&request.message, 1, WIRE_I32, 1);
    wire_write_integer(&request.message, WIRE_I32, KNOWS_INSERT_ONLY_TABLES);
    wire_end_struct(&request.message);
    wire_end_struct(&request.message);
    TRY(request_send(&request));
    if (is_unknown_method(&request)) {
        return get_table_plainly(call, out);
    }
    const WireValue *result = NULL;
    TRY(table_result(call, &request, &result));
    return thrift_blame(&request.call, thrift_read_table(wire_field(result, 1), call.arena, out));
}

/* To Hive 2, a table that has been dropped is one with no partitions. */
static Status list_partition_names(MetastoreCall call, NameList *out) {
    CLEANUP(request_free) Request request = request_begin(call, "get_partition_names");
    write_table_name(&request, call);
    wire_begin_field(&request.message, 3, WIRE_I16);
    wire_write_integer(&request.message, WIRE_I16, ALL_PARTITIONS);
    TRY(request_names(&request, call.arena, out));
    return out->count > 0 ? OK : get_table(call, &(HiveTable){0});
}

static Status get_partitions(MetastoreCall call, NameList names, HivePartitions *out) {
    CLEANUP(request_free) Request request = request_begin(call, "get_partitions_by_names");
    write_table_name(&request, call);
    wire_begin_list(&request.message, 3, WIRE_TEXT, names.count);
    LIST_EACH (name, &names) {
        wire_write_text(&request.message, *name);
    }
    const WireValue *result = NULL;
    TRY(request_send(&request));
    TRY(table_result(call, &request, &result));
    return thrift_blame(&request.call, thrift_read_partitions(result, call.arena, out));
}

Status thrift_metastore_open(Arena *arena, AstPropertyList properties, const Metastore **out) {
    ThriftMetastore *metastore = ARENA_NEW(arena, ThriftMetastore);
    metastore->base = (Metastore){.list_databases = list_databases,
                                  .list_tables = list_tables,
                                  .get_table = get_table,
                                  .list_partition_names = list_partition_names,
                                  .get_partitions = get_partitions};
    *out = &metastore->base;
    return thrift_servers_open(arena, properties, &metastore->servers);
}
