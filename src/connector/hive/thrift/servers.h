/* The servers of one Hive Metastore, and the connections to them. Safe from any thread. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "format/thrift/wire.h"
#include "sql/ast.h"

typedef struct ThriftServers ThriftServers;

typedef struct ThriftCall {
    const Query *query;
    Arena *arena; /* For the reply. */
    const char *method;
    Bytes message;

    WireReply reply;
    const char *server; /* The URI of the one that replied. */
} ThriftCall;

/* Connects to none yet. They last as long as `arena`. */
MUST_CHECK Status thrift_servers_open(Arena *arena, AstPropertyList properties,
                                      ThriftServers **out);
/* Tries an idle connection, and then each server in turn, so the call must bear repeating. */
MUST_CHECK Status thrift_servers_call(ThriftServers *servers, ThriftCall *call);
/* Puts the server's name before this thread's message, unless `status` is OK. */
MUST_CHECK Status thrift_blame(const ThriftCall *call, Status status);
