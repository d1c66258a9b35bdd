/* Rows about the server and its sessions. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "catalog/shared.h"
#include "engine/access/access.h"
#include "engine/access/accounts.h"
#include "engine/describe/system_table.h"
#include "engine/engine.h"
#include "engine/figures.h"
#include "engine/node.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/listing.h"
#include "engine/statement/statement.h"
#include "engine/statement/variables.h"
#include "engine/warnings.h"
#include "sql/ast_show.h"
#include "table/cluster/cluster.h"
#include "types/utf8.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_INFO_BYTES = 100,
    FULL_INFO_BYTES = 65535,
};

static Arena *arena_of(const Listing *listing) {
    return listing->statement->query->arena;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const SettingDef *)left)->name, ((const SettingDef *)right)->name);
}

static const char *shown_value(const SettingDef *setting, const char *value) {
    const char *truth = *value == '1' ? "true" : "false";
    return setting->kind == SETTING_BOOLEAN ? truth : value;
}

static void add_variables(Listing *listing, bool is_global) {
    Arena *arena = arena_of(listing);
    size_t count = 0;
    const SettingDef *all = settings_all(&count);
    SettingDef *sorted = arena_copy(arena, all, count * sizeof *all);
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (const SettingDef *setting = sorted; setting < sorted + count; setting++) {
        const char *value = variable_text(listing->statement, setting, is_global);
        listing_begin_row(listing);
        listing_set(listing, "VARIABLE_NAME", setting->name);
        listing_set(listing, "VARIABLE_VALUE", shown_value(setting, value));
        listing_set(listing, "DEFAULT_VALUE", shown_value(setting, setting->initial));
        listing_set(listing, "CHANGED", strcmp(value, setting->initial) != 0 ? "1" : "0");
    }
}

MUST_CHECK static Status list_variables(Listing *listing, const Subject *subject) {
    add_variables(listing, subject->show->is_global);
    return OK;
}

MUST_CHECK static Status list_global_variables(Listing *listing, const Subject *subject) {
    (void)subject;
    add_variables(listing, true);
    return OK;
}

#define VARIABLES_HEADING "VARIABLE_NAME,VARIABLE_VALUE,DEFAULT_VALUE,CHANGED"

const SystemTable session_variables_rows = {
    .name = "session_variables", .heading = VARIABLES_HEADING, .list = list_variables};
const SystemTable global_variables_rows = {
    .name = "global_variables", .heading = VARIABLES_HEADING, .list = list_global_variables};

MUST_CHECK static Status list_status(Listing *listing, const Subject *subject) {
    (void)subject;
    Figures figures = engine_figures(listing->statement->session->engine, arena_of(listing));
    LIST_EACH (figure, &figures) {
        listing_add(listing, figure->name);
        listing_add(listing, arena_printf(arena_of(listing), "%" PRIu64, figure->value));
    }
    return OK;
}

const SystemTable status_rows = {.heading = "Variable_name,Value", .list = list_status};

static void set_copy(Listing *listing, const char *column, const char *text) {
    listing_set(listing, column,
                text != NULL ? arena_text(arena_of(listing), bytes_of(text)) : NULL);
}

MUST_CHECK static Status list_processes(Listing *listing, const Subject *subject) {
    Engine *engine = listing->statement->session->engine;
    bool is_brief = subject->show->kind == SHOW_PROCESSLIST && !subject->show->is_full;
    size_t info_bytes = is_brief ? BRIEF_INFO_BYTES : FULL_INFO_BYTES;
    LOCK_GUARD(&engine->lock);
    int64_t now_ns = clock_now_ns();
    for (const Session *session = engine->sessions; session != NULL; session = session->next) {
        if (!access_sees_session(listing->statement->session, session)) {
            continue;
        }
        const Principal *user = session->identity.user;
        listing_begin_row(listing);
        listing_set_number(listing, "Id", session->id);
        set_copy(listing, "User", user != NULL ? user->name : NULL);
        set_copy(listing, "Host", session->client.address);
        set_copy(listing, "Db", session->database);
        listing_set(listing, "Command", session->query != NULL ? "Query" : "Sleep");
        listing_set_number(listing, "Time",
                           (uint64_t)((now_ns - session->since_ns) / NS_PER_SECOND));
        if (session->query != NULL) {
            listing_set(listing, "State", "running");
            listing_set(listing, "Info",
                        arena_text(arena_of(listing), utf8_cut(session->description, info_bytes)));
            listing_set_number(listing, "ScanRows", atomic_load(&session->query->scanned_rows));
            listing_set_number(listing, "MemoryBytes",
                               atomic_load(&session->query->budget->used_bytes));
        }
    }
    return OK;
}

const SystemTable processlist_rows = {
    .name = "processlist",
    .heading = "#Id,User,Host,Db,Command,#Time,State,Info,#ScanRows,#MemoryBytes",
    .list = list_processes};

MUST_CHECK static Status list_warnings(Listing *listing, const Subject *subject) {
    LIST_EACH (warning, &listing->statement->session->warnings.kept) {
        if (warning->is_error || subject->show->kind != SHOW_ERRORS) {
            listing_begin_row(listing);
            listing_set(listing, "Level", warning->is_error ? "Error" : "Warning");
            listing_set_number(listing, "Code", warning->code);
            set_copy(listing, "Message", warning->message);
        }
    }
    return OK;
}

const SystemTable warning_rows = {.heading = "Level,#Code,Message", .list = list_warnings};

static const char *truth_text(bool truth) {
    return truth ? "true" : "false";
}

static void begin_node_row(Listing *listing, const NodeFacts *node) {
    listing_begin_row(listing);
    if (node->address.host != NULL) {
        listing_set(listing, "Host", node->address.host);
        listing_set_number(listing, "HttpPort", node->address.http_port);
    }
    /* Connectors read a port below zero as none. */
    listing_set(listing, "ArrowFlightSqlPort", "-1");
    listing_set_time(listing, "LastStartTime", node->started_us);
    listing_set_time(listing, "LastHeartbeat", node->heard_us);
    listing_set(listing, "Alive", truth_text(node->is_alive));
    listing_set(listing, "ErrMsg", node->is_alive ? "" : "Its lease has run out");
    listing_set(listing, "Version",
                arena_printf(listing->statement->query->arena, "dory-%s", node->version));
}

MUST_CHECK static Status list_frontend(Listing *listing, const Subject *subject) {
    (void)subject;
    const Statement *statement = listing->statement;
    Arena *arena = statement->query->arena;
    NodeList nodes;
    TRY(engine_list_nodes(statement->session->engine, arena, &nodes));
    LIST_EACH (node, &nodes) {
        begin_node_row(listing, node);
        listing_set(listing, "Name",
                    node->slot == 0 ? "dory" : arena_printf(arena, "dory-%u", node->slot + 1));
        listing_set_number(listing, "QueryPort", node->address.mysql_port);
        listing_set(listing, "Role", "FOLLOWER");
        listing_set(listing, "IsMaster", truth_text(node->holds_lock));
        listing_set(listing, "Join", "true");
        listing_set_number(listing, "ReplayedJournalId", node->position);
        listing_set(listing, "IsHelper", "true");
        listing_set(listing, "CurrentConnected",
                    node->slot == store_node_slot(statement->store) ? "Yes" : "No");
    }
    return OK;
}

const SystemTable frontend_rows = {
    .heading = "Name,Host,#EditLogPort,#HttpPort,#QueryPort,#RpcPort,ArrowFlightSqlPort,Role,"
               "IsMaster,#ClusterId,Join,Alive,#ReplayedJournalId,@LastStartTime,@LastHeartbeat,"
               "IsHelper,ErrMsg,Version,CurrentConnected",
    .list = list_frontend};

MUST_CHECK static Status list_backend(Listing *listing, const Subject *subject) {
    (void)subject;
    const Statement *statement = listing->statement;
    NodeList nodes;
    TRY(engine_list_nodes(statement->session->engine, statement->query->arena, &nodes));
    LIST_EACH (node, &nodes) {
        begin_node_row(listing, node);
        listing_set_number(listing, "BackendId", node->slot + 1);
        if (node->address.host != NULL) {
            listing_set_number(listing, "BePort", node->address.http_port);
        }
        listing_set(listing, "SystemDecommissioned", "false");
        listing_set(listing, "NodeRole", "mix");
    }
    return OK;
}

const SystemTable backend_rows = {
    .heading = "#BackendId,Host,#HeartbeatPort,#BePort,#HttpPort,#BrpcPort,ArrowFlightSqlPort,"
               "@LastStartTime,@LastHeartbeat,Alive,SystemDecommissioned,ErrMsg,Version,NodeRole",
    .list = list_backend};
