/* The database apart from any protocol: storage, the pool, the daemon and the open sessions. */
#pragma once
#include "base/arena.h"
#include "base/budget.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/shared.h"
#include "io/file_system.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a port of zero the system picks one, and the log says which. */
typedef struct NetworkOptions {
    const char *host;
    uint16_t mysql_port;
    uint16_t http_port;
    const char *http_hosts;           /* With commas between, or NULL. */
    const char *tls_certificate_path; /* Both paths, or neither. */
    const char *tls_key_path;
    bool requires_tls;
} NetworkOptions;

typedef struct VariableValue {
    const SettingDef *variable;
    const char *text;
} VariableValue;
typedef LIST(VariableValue) VariableValues;

/* config/config.c names these. What they point at must outlive the engine. */
typedef struct EngineOptions {
    const char *data_directory;
    const char *catalog_url;         /* NULL to keep the catalog in the data directory. */
    const char *storage_url;         /* Likewise for segments. */
    const FileSystem *files;         /* NULL for the local one. */
    size_t thread_count;             /* Zero for every processor. */
    size_t memory_limit_bytes;       /* Zero for most of the machine or the cgroup. */
    size_t file_cache_bytes;         /* Zero for a share of the free disk. */
    size_t lease_seconds;            /* Zero for the default. */
    const char *file_root;           /* Under which statements may read and write files, or NULL. */
    const char *audit_log_directory; /* NULL for one in the data directory. */
    VariableValues variables;        /* They win over what SET GLOBAL has kept. */
    NetworkOptions network;          /* The engine only shows these. */
    /* It serves only the user who runs it, so files need no root, and no logs are kept. */
    bool is_private;
    /* Ends with NULL. NULL for the usual ones. */
    const struct ExternalConnector *const *connectors;
} EngineOptions;

/* Where clients reach the server, for SHOW FRONTENDS. */
typedef struct Endpoints {
    const char *host; /* NULL if nothing listens. */
    uint16_t mysql_port;
    uint16_t http_port;
    bool requires_tls;
} Endpoints;

NodeAddress endpoints_address(const Endpoints *endpoints);

typedef struct Engine Engine;

MUST_CHECK Status engine_open(const EngineOptions *options, Engine **out);
/* Cancels every running statement and load, and refuses new ones. Does not wait. */
void engine_stop(Engine *engine);
/* Every session must be closed. Accepts NULL. */
void engine_close(Engine *engine);
/* Comes before any session opens, and starts the Routine Load jobs, which only a server runs. The
 * host must outlive the engine's sessions. */
void engine_announce(Engine *engine, Endpoints endpoints);
Store *engine_store(Engine *engine);
/* For memory that a client causes outside any query. */
Budget *engine_budget(Engine *engine);
