#include "engine/config/config.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/engine.h"
#include "engine/statement/variables.h"
#include "types/text_input.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    THREADS_MAX = 1024,
    LEASE_SECONDS_MAX = 600,
    SIZE_BYTES_MIN = 16 << 20,
};

#define OPTION(option_kind, member) \
    .kind = OPTION_##option_kind, .offset = offsetof(EngineOptions, member)

/* clang-format off */
static const ConfigItem fixed_options[] = {
    {.name = "data", .value_name = "DIR", OPTION(TEXT, data_directory), .initial = "dory-data",
     .help = "The data directory, created if need be."},
    {.name = "bind", .value_name = "ADDRESS", OPTION(TEXT, network.host), .initial = "127.0.0.1",
     .help = "Where to listen. Beyond loopback, root must have a password."},
    {.name = "mysql_port", .value_name = "PORT", OPTION(PORT, network.mysql_port),
     .initial = "9030", .help = "For MySQL clients; 0 picks a free one."},
    {.name = "http_port", .value_name = "PORT", OPTION(PORT, network.http_port), .initial = "8030",
     .help = "For the console, Stream Load, metrics and health checks."},
    {.name = "http_hosts", .value_name = "NAMES", OPTION(TEXT, network.http_hosts),
     .help = "Names besides localhost by which HTTP clients reach a server on loopback, as "
             "through a proxy."},
    {.name = "tls_cert", .value_name = "FILE", OPTION(TEXT, network.tls_certificate_path),
     .help = "A certificate chain in PEM, to offer TLS on both ports."},
    {.name = "tls_key", .value_name = "FILE", OPTION(TEXT, network.tls_key_path),
     .help = "The certificate's private key in PEM."},
    {.name = "require_tls", OPTION(SWITCH, network.requires_tls),
     .help = "Refuse logins without TLS."},
    {.name = "threads", .value_name = "N", OPTION(COUNT, thread_count), .highest = THREADS_MAX,
     .help = "Threads for queries and loads; by default, one for each processor."},
    {.name = "memory_limit", .value_name = "SIZE", OPTION(SIZE, memory_limit_bytes),
     .help = "For the whole process, such as 2G; by default, 80% of the machine or the cgroup."},
    {.name = "file_root", .value_name = "DIR", OPTION(TEXT, file_root),
     .help = "The only directory that local() and INTO OUTFILE may use."},
    {.name = "file_cache_size", .value_name = "SIZE", OPTION(SIZE, file_cache_bytes),
     .help = "Disk for what is read from object stores; by default, a quarter of what is free, "
             "up to 16G."},
    {.name = "catalog", .value_name = "URL", OPTION(URL, catalog_url),
     .help = "A PostgreSQL database that holds the catalog, in place of the data directory."},
    {.name = "storage", .value_name = "URL", OPTION(URL, storage_url),
     .help = "A place in an object store that holds the segments, in place of the data directory."},
    {.name = "lease_time", .value_name = "SECONDS", OPTION(COUNT, lease_seconds),
     .highest = LEASE_SECONDS_MAX, .initial = "10",
     .help = "How long a silent node of a cluster keeps its work and its files."},
    {.name = "audit_log_dir", .value_name = "DIR", OPTION(TEXT, audit_log_directory),
     .help = "Where slow.log and audit.log go; by default, log/ in the data directory."},
};
/* clang-format on */

static ConfigItem item_of_variable(const SettingDef *variable) {
    bool is_switch = variable->kind == SETTING_BOOLEAN;
    bool is_text = variable->kind == SETTING_TEXT;
    const char *value_name = is_text ? "TEXT" : "N";
    const char *truth = strcmp(variable->initial, "0") == 0 ? "false" : "true";
    OptionKind kind = is_text ? OPTION_TEXT : OPTION_COUNT;
    return (ConfigItem){.name = variable->name,
                        .value_name = is_switch ? NULL : value_name,
                        .kind = is_switch ? OPTION_SWITCH : kind,
                        .variable = variable,
                        .initial = is_switch ? truth : variable->initial,
                        .help = variable->help};
}

ConfigItems config_items(Arena *arena) {
    ConfigItems items = {0};
    for (size_t index = 0; index < COUNT_OF(fixed_options); index++) {
        LIST_PUSH(arena, &items, fixed_options[index]);
    }
    size_t count = 0;
    const SettingDef *variables = settings_all(&count);
    for (const SettingDef *variable = variables; variable < variables + count; variable++) {
        if (variable->is_global) {
            LIST_PUSH(arena, &items, item_of_variable(variable));
        }
    }
    return items;
}

const ConfigItem *config_find(Bytes name, Arena *arena) {
    char *wanted = arena_text(arena, name);
    for (char *dash = strchr(wanted, '-'); dash != NULL; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    const char *full_name = strcasecmp(wanted, "verbose") == 0 ? "verbose_log" : wanted;
    ConfigItems items = config_items(arena);
    LIST_EACH (item, &items) {
        if (strcasecmp(item->name, full_name) == 0) {
            return item;
        }
    }
    return NULL;
}

MUST_CHECK static Status read_number(const char *text, size_t lowest, size_t highest, size_t *out) {
    Int128 number = 0;
    if (!parse_integer(bytes_of(text), false, &number) || number < (Int128)lowest ||
        number > (Int128)highest) {
        return fail(ER_WRONG_VALUE, "'%s' is not a number from %zu to %zu", text, lowest, highest);
    }
    *out = (size_t)number;
    return OK;
}

MUST_CHECK static Status read_size(const char *text, size_t *out) {
    int64_t bytes = 0;
    TRY(settings_parse_bytes(text, &bytes));
    if (bytes < SIZE_BYTES_MIN) {
        return fail(ER_WRONG_VALUE, "'%s' is less than the least that works, %dM", text,
                    SIZE_BYTES_MIN >> 20);
    }
    *out = (size_t)bytes;
    return OK;
}

Status option_read(OptionKind kind, size_t highest, const char *text, void *field) {
    size_t port = 0;
    switch (kind) {
    case OPTION_TEXT:
    case OPTION_URL:
        *(const char **)field = text;
        return OK;
    case OPTION_SWITCH:
        return parse_boolean(bytes_of(text), field)
                   ? OK
                   : fail(ER_WRONG_VALUE, "'%s' is neither true nor false", text);
    case OPTION_PORT:
        TRY(read_number(text, 0, UINT16_MAX, &port));
        *(uint16_t *)field = (uint16_t)port;
        return OK;
    case OPTION_COUNT:
        return read_number(text, 1, highest, field);
    case OPTION_SIZE:
        return read_size(text, field);
    }
    UNREACHABLE();
}

Status config_set(const ConfigItem *item, const char *text, Arena *arena, EngineOptions *options) {
    if (item->variable != NULL) {
        TRY(variable_check(item->variable, text));
        LIST_PUSH(arena, &options->variables, {item->variable, text});
        return OK;
    }
    if (*text == '\0') {
        return fail(ER_WRONG_VALUE, "The value is empty");
    }
    return option_read(item->kind, item->highest, text, (char *)options + item->offset);
}

static bool names_secret(const char *name, size_t length) {
    static const char *const cues[] = {"password", "secret", "token"};
    for (size_t index = 0; index < COUNT_OF(cues); index++) {
        const char *cue = strcasestr(name, cues[index]);
        if (cue != NULL && cue < name + length) {
            return true;
        }
    }
    return false;
}

/* A password stands in `scheme://user:password@host`, or in a parameter. As it may hold any
 * character, all up to the last `@` goes, and all after the name of such a parameter. */
static const char *url_without_secrets(const char *url, Arena *arena) {
    size_t length = strlen(url);
    const char *ending = "";
    for (const char *name = url; *name != '\0' && *ending == '\0';) {
        size_t name_length = strcspn(name, "?&= ");
        if (name[name_length] != '\0' && strchr("= ", name[name_length]) != NULL &&
            names_secret(name, name_length)) {
            length = (size_t)(name - url) + name_length;
            ending = "=***";
        }
        name += name_length + (name[name_length] != '\0');
    }
    const char *scheme_end = strstr(url, "://");
    const char *at = strrchr(url, '@');
    const char *colon = scheme_end != NULL ? strchr(scheme_end + 1, ':') : NULL;
    Text safe = {.arena = arena};
    const char *rest = url;
    if (colon != NULL && at != NULL && colon < at && colon < url + length) {
        text_printf(&safe, "%.*s:***", (int)(colon - url), url);
        rest = LESSER(at, url + length);
    }
    text_printf(&safe, "%.*s%s", (int)(url + length - rest), rest, ending);
    return text_string(&safe);
}

const char *config_option_text(const ConfigItem *item, const EngineOptions *options, Arena *arena) {
    const void *field = (const char *)options + item->offset;
    switch (item->kind) {
    case OPTION_TEXT:
    case OPTION_URL: {
        const char *text = *(const char *const *)field;
        if (text == NULL) {
            return "";
        }
        return item->kind == OPTION_URL ? url_without_secrets(text, arena) : text;
    }
    case OPTION_SWITCH:
        return *(const bool *)field ? "true" : "false";
    case OPTION_PORT:
        return arena_printf(arena, "%u", (unsigned)*(const uint16_t *)field);
    case OPTION_COUNT:
    case OPTION_SIZE: {
        size_t number = *(const size_t *)field;
        return number != 0 ? arena_printf(arena, "%zu", number) : "";
    }
    }
    UNREACHABLE();
}
