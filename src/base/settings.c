#include "base/settings.h"

#include "base/arena.h"
#include "base/status.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FIELD(member) .offset = offsetof(Settings, member)
#define INTEGER(member, low, high) \
    .kind = SETTING_INTEGER, FIELD(member), .lowest = (low), .highest = (high)
#define BOOLEAN(member) .kind = SETTING_BOOLEAN, FIELD(member)
#define TEXT(member) .kind = SETTING_TEXT, FIELD(member)
#define CHOICE(member, ...)                          \
    TEXT(member), .choices = (const char *const[]) { \
        __VA_ARGS__, NULL                            \
    }
#define FIXED(setting_kind) .kind = SETTING_##setting_kind, .access = SETTING_READ_ONLY
#define IGNORED(setting_kind) .kind = SETTING_##setting_kind, .access = SETTING_IGNORED
#define TUNING(setting_name, setting_kind, value)                                         \
    {                                                                                     \
        .name = (setting_name), .kind = SETTING_##setting_kind, .access = SETTING_TUNING, \
        .initial = (value)                                                                \
    }
#define PINNED(setting_name, setting_kind, value)                                         \
    {                                                                                     \
        .name = (setting_name), .kind = SETTING_##setting_kind, .access = SETTING_PINNED, \
        .initial = (value)                                                                \
    }

enum {
    YEAR_SECONDS = 365 * 24 * 60 * 60
};

/* clang-format off */
static const SettingDef session_settings[] = {
    {.name = "audit_log_roll_num", INTEGER(audit_log_roll_num, 0, 1000), .is_global = true,
     .initial = "10", .help = "How many full files are kept of the audit log, and of the slow log."},
    {.name = "autocommit", BOOLEAN(autocommit), .initial = "1",
     .help = "Kept for drivers. Each statement commits by itself."},
    {.name = "batch_size", INTEGER(batch_rows, 1, 65535), .initial = "2048",
     .help = "The most rows that a scan passes on at once. Above 2048 it has no effect."},
    {.name = "catalog_trash_expire_second", INTEGER(catalog_trash_expire_second, 0, INT32_MAX),
     .is_global = true, .initial = "86400",
     .help = "Seconds for which what was dropped can be recovered."},
    {.name = "cte_max_recursion_depth", INTEGER(cte_max_recursion_depth, 0, INT64_MAX),
     .initial = "1000", .help = "The most rounds of a recursive WITH."},
    {.name = "default_order_by_limit", INTEGER(default_order_by_limit, INT64_MIN, INT64_MAX),
     .initial = "-1", .help = "Caps an ORDER BY that has no LIMIT. Negative for no cap."},
    {.name = "disable_auto_compaction", BOOLEAN(disable_auto_compaction), .is_global = true,
     .initial = "0", .help = "Stops background compaction."},
    {.name = "enable_audit_log", BOOLEAN(enable_audit_log), .is_global = true, .initial = "0",
     .help = "Every statement, Stream Load and refused login goes to audit.log."},
    {.name = "enable_auto_create_when_overwrite", BOOLEAN(enable_auto_create_when_overwrite),
     .initial = "0", .help = "INSERT OVERWRITE may make automatic partitions."},
    {.name = "enable_dml_materialized_view_rewrite", BOOLEAN(enable_dml_materialized_view_rewrite),
     .initial = "1", .help = "The query of a write may be answered from materialized views too."},
    {.name = "enable_insert_strict", BOOLEAN(enable_insert_strict), .initial = "1",
     .help = "An INSERT fails on a bad row, rather than leaving it out."},
    {.name = "enable_insert_value_auto_cast", BOOLEAN(enable_insert_value_auto_cast),
     .initial = "1", .help = "INSERT cuts a string that is too long for its column."},
    {.name = "enable_materialized_view_nest_rewrite", BOOLEAN(enable_materialized_view_nest_rewrite),
     .initial = "0", .help = "A rewrite goes on to the views that are defined on a view."},
    {.name = "enable_materialized_view_rewrite", BOOLEAN(enable_materialized_view_rewrite),
     .initial = "1", .help = "A query may be answered from materialized views."},
    {.name = "enable_materialized_view_union_rewrite", BOOLEAN(enable_materialized_view_union_rewrite),
     .initial = "1", .help = "A view answers for some partitions, and its tables for the rest."},
    {.name = "enable_optimizer", BOOLEAN(enable_optimizer), .initial = "1",
     .help = "Off, only the rewrites that a plan needs in order to run are made."},
    {.name = "enable_segcompaction", BOOLEAN(enable_segcompaction), .initial = "1",
     .help = "A write merges its own small segments before it commits."},
    {.name = "enable_spill", BOOLEAN(enable_spill), .initial = "1",
     .help = "Joins, aggregations and sorts go to disk rather than pass the memory limit."},
    {.name = "enable_strict_cast", BOOLEAN(enable_strict_cast), .is_exported = true,
     .initial = "0",
     .help = "A cast that fails is an error, rather than NULL."},
    {.name = "enable_unique_key_partial_update", BOOLEAN(enable_unique_key_partial_update),
     .initial = "0", .help = "An INSERT into a UNIQUE table keeps the columns that it leaves out."},
    {.name = "exec_mem_limit", .kind = SETTING_BYTES, FIELD(exec_mem_limit_bytes), .lowest = -1,
     .highest = INT64_MAX, .initial = "0",
     .help = "Bytes for one query. Zero or less leaves only the limit of the process."},
    {.name = "fluss_union_read_mode", CHOICE(fluss_union_read_mode, "", "auto", "required", "disabled"),
     .is_exported = true, .initial = "",
     .help = "Whether a Fluss table is read with its lake. Empty follows the catalog."},
    {.name = "force_spill", BOOLEAN(force_spill), .initial = "0",
     .help = "Operators spill although they have room. For tests."},
    {.name = "insert_max_filter_ratio", .kind = SETTING_RATIO, FIELD(insert_max_filter_ratio),
     .initial = "1", .help = "The share of its rows that an INSERT may leave out, if not strict."},
    {.name = "instruction_set", CHOICE(instruction_set, "auto", "baseline", "avx2", "avx512"),
     .is_global = true, .initial = "auto",
     .help = "Holds the whole process to baseline, avx2 or avx512 kernels. For tests."},
    {.name = "interactive_timeout", INTEGER(interactive_timeout_seconds, 1, YEAR_SECONDS),
     .initial = "3600", .help = "Kept for drivers."},
    {.name = "log_roll_size_mb", INTEGER(log_roll_size_mb, 1, 1 << 20), .is_global = true,
     .initial = "100", .help = "The size at which the audit log or the slow log starts a new file."},
    {.name = "max_consumer_num_per_group", INTEGER(max_consumer_num_per_group, 1, 64),
     .is_global = true, .initial = "3",
     .help = "The most Kafka consumers of a Routine Load job, from when it next starts."},
    {.name = "net_write_timeout", INTEGER(net_write_timeout_seconds, 1, YEAR_SECONDS),
     .initial = "600", .help = "Seconds to wait for a client that has stopped reading."},
    {.name = "parallel_pipeline_task_num", INTEGER(thread_count, 0, 1024), .initial = "0",
     .help = "The most threads for one query. Zero for all."},
    {.name = "partial_update_new_key_behavior",
     CHOICE(partial_update_new_key_behavior, "APPEND", "ERROR"), .initial = "APPEND",
     .help = "What a partial update does with a key that the table lacks: APPEND or ERROR."},
    {.name = "qe_slow_log_ms", INTEGER(qe_slow_log_ms, -1, INT32_MAX), .is_global = true,
     .initial = "5000", .help = "A statement that takes this long goes to slow.log; -1 for none."},
    {.name = "query_timeout", INTEGER(query_timeout_seconds, 1, INT32_MAX), .is_exported = true,
     .initial = "900",
     .help = "Seconds for one statement."},
    {.name = "segcompaction_small_threshold", INTEGER(segcompaction_small_threshold, 1, INT32_MAX),
     .initial = "10000", .help = "The most rows in a segment that a write counts as small."},
    {.name = "segcompaction_threshold_segment_num",
     INTEGER(segcompaction_threshold_segment_num, 1, INT32_MAX), .initial = "10",
     .help = "A write merges small segments each time it has made more than this many."},
    {.name = "segment_rows", INTEGER(segment_rows, 1, INT32_MAX), .initial = "1048576",
     .help = "The most rows in a segment."},
    {.name = "show_hidden_columns", BOOLEAN(show_hidden_columns), .initial = "0",
     .help = "Queries and DESC show hidden columns, and rows that have a delete sign."},
    {.name = "sql_mode", TEXT(sql_mode), .initial = "ONLY_FULL_GROUP_BY",
     .help = "Kept for drivers."},
    {.name = "sql_select_limit", INTEGER(sql_select_limit, INT64_MIN, INT64_MAX),
     .initial = "9223372036854775807", .help = "Caps a query that has no LIMIT."},
    {.name = "time_zone", TEXT(time_zone), .is_exported = true,
     .initial = "SYSTEM",
     .help = "An IANA name, an offset such as +08:00, or SYSTEM."},
    {.name = "transaction_isolation", TEXT(transaction_isolation), .initial = "REPEATABLE-READ",
     .help = "Kept for drivers. Each statement reads one snapshot of each table."},
    {.name = "transaction_read_only", BOOLEAN(transaction_read_only), .initial = "0",
     .help = "Kept for drivers."},
    {.name = "tx_isolation", TEXT(transaction_isolation), .initial = "REPEATABLE-READ",
     .help = "The older name of transaction_isolation."},
    {.name = "tx_read_only", BOOLEAN(transaction_read_only), .initial = "0",
     .help = "The older name of transaction_read_only."},
    {.name = "verbose_log", TEXT(verbose_log), .is_global = true, .initial = "",
     .help = "Verbose logging for the whole process, such as exec=steps,load=detail."},
    {.name = "wait_timeout", INTEGER(wait_timeout_seconds, 1, YEAR_SECONDS), .initial = "28800",
     .help = "Seconds before an idle connection is closed."},

    /* What drivers ask for or set as they connect. */
    {.name = "auto_increment_increment", IGNORED(INTEGER), .initial = "1"},
    {.name = "character_set_client", IGNORED(TEXT), .initial = "utf8mb4"},
    {.name = "character_set_connection", IGNORED(TEXT), .initial = "utf8mb4"},
    {.name = "character_set_database", IGNORED(TEXT), .initial = "utf8mb4"},
    {.name = "character_set_results", IGNORED(TEXT), .initial = "utf8mb4"},
    {.name = "character_set_server", IGNORED(TEXT), .initial = "utf8mb4"},
    {.name = "collation_connection", IGNORED(TEXT), .initial = "utf8mb4_0900_bin"},
    {.name = "collation_database", IGNORED(TEXT), .initial = "utf8mb4_0900_bin"},
    {.name = "collation_server", IGNORED(TEXT), .initial = "utf8mb4_0900_bin"},
    {.name = "default_storage_engine", IGNORED(TEXT), .initial = "OLAP"},
    {.name = "default_tmp_storage_engine", IGNORED(TEXT), .initial = "OLAP"},
    {.name = "event_scheduler", IGNORED(TEXT), .initial = "OFF"},
    {.name = "foreign_key_checks", IGNORED(BOOLEAN), .initial = "1"},
    {.name = "have_query_cache", FIXED(TEXT), .initial = "NO"},
    {.name = "init_connect", IGNORED(TEXT), .initial = ""},
    {.name = "license", FIXED(TEXT), .initial = "Apache License, Version 2.0"},
    {.name = "lower_case_file_system", FIXED(BOOLEAN), .initial = "0"},
    {.name = "lower_case_table_names", FIXED(INTEGER), .initial = "0"},
    {.name = "max_allowed_packet", IGNORED(INTEGER), .initial = "1073741824"},
    {.name = "net_buffer_length", IGNORED(INTEGER), .initial = "16384"},
    {.name = "net_read_timeout", IGNORED(INTEGER), .initial = "600"},
    {.name = "performance_schema", FIXED(BOOLEAN), .initial = "0"},
    {.name = "profiling", IGNORED(BOOLEAN), .initial = "0"},
    {.name = "query_cache_size", IGNORED(INTEGER), .initial = "0"},
    {.name = "query_cache_type", IGNORED(INTEGER), .initial = "0"},
    {.name = "session_track_schema", IGNORED(BOOLEAN), .initial = "0"},
    {.name = "session_track_system_variables", IGNORED(TEXT), .initial = ""},
    {.name = "sql_auto_is_null", IGNORED(BOOLEAN), .initial = "0"},
    {.name = "sql_notes", IGNORED(BOOLEAN), .initial = "1"},
    {.name = "sql_quote_show_create", IGNORED(BOOLEAN), .initial = "1"},
    {.name = "sql_safe_updates", IGNORED(BOOLEAN), .initial = "0"},
    {.name = "storage_engine", IGNORED(TEXT), .initial = "OLAP"},
    {.name = "system_time_zone", FIXED(TEXT), .initial = "SYSTEM"},
    {.name = "unique_checks", IGNORED(BOOLEAN), .initial = "1"},
    {.name = "version", FIXED(TEXT), .initial = "5.7.99"},
    {.name = "version_comment", FIXED(TEXT), .initial = "Dory version " DORY_VERSION},

#include "base/doris_settings.inc"
};
/* clang-format on */

const SettingDef *settings_all(size_t *count) {
    *count = COUNT_OF(session_settings);
    return session_settings;
}

Status settings_find(const char *name, const SettingDef **out) {
    /* Doris takes this before the name of any variable that once was so. */
    static const char prefix[] = "experimental_";
    const char *bare =
        strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
    for (size_t index = 0; index < COUNT_OF(session_settings); index++) {
        if (strcasecmp(session_settings[index].name, bare) == 0) {
            *out = &session_settings[index];
            return OK;
        }
    }
    return fail(ER_UNKNOWN_SYSTEM_VARIABLE, "Unknown system variable '%s'", name);
}

bool settings_name_tunes_doris(const char *name) {
    static const char *const families[] = {"*analyze*",
                                           "*broadcast*",
                                           "*bushy*",
                                           "*_cache*",
                                           "*colocate*",
                                           "*dphyp*",
                                           "*exchange*",
                                           "*hbo_*",
                                           "*inverted_index*",
                                           "*join_reorder*",
                                           "*materialized_view*",
                                           "*nereids*",
                                           "*pipeline*",
                                           "*profile*",
                                           "*push_down*",
                                           "*pushdown*",
                                           "*runtime_filter*",
                                           "*scanner*",
                                           "*shuffle*",
                                           "*spill*",
                                           "*topn*",
                                           "cbo_*",
                                           "parallel_*",
                                           "runtime_bloom_filter_*"};
    for (size_t index = 0; index < COUNT_OF(families); index++) {
        if (fnmatch(families[index], name, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

void settings_reset(Settings *settings) {
    for (size_t index = 0; index < COUNT_OF(session_settings); index++) {
        const SettingDef *setting = &session_settings[index];
        if (setting->access == SETTING_STORED) {
            Status status = settings_set(settings, setting, setting->initial);
            ASSERT(status == OK);
        }
    }
}

/* Reads a number, and says where it ends. */
static bool read_integer(const char *text, int64_t *out, char **end) {
    errno = 0;
    *out = strtoll(text, end, 10);
    return errno == 0 && *end != text;
}

static bool read_size(const char *text, int64_t *out) {
    static const char units[] = "KMGT";
    char *end = NULL;
    if (!read_integer(text, out, &end)) {
        return false;
    }
    const char *unit = *end == '\0' ? NULL : strchr(units, toupper((unsigned char)*end));
    int64_t factor = unit == NULL ? 1 : INT64_C(1) << (10 * (unit - units + 1));
    end += unit != NULL;
    bool is_whole = *end == '\0' || strcasecmp(end, "B") == 0 || strcasecmp(end, "iB") == 0;
    return is_whole && !__builtin_mul_overflow(*out, factor, out);
}

static bool read_boolean(const char *text, bool *out) {
    static const char *const words[] = {"0", "1", "false", "true", "off", "on"};
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        if (strcasecmp(text, words[index]) == 0) {
            *out = index % 2 == 1;
            return true;
        }
    }
    return false;
}

static bool store_number(const SettingDef *setting, const char *text, int64_t *field) {
    int64_t number = 0;
    char *end = NULL;
    bool is_number = setting->kind == SETTING_BYTES
                         ? read_size(text, &number)
                         : read_integer(text, &number, &end) && *end == '\0';
    if (!is_number || number < setting->lowest || number > setting->highest) {
        return false;
    }
    *field = number;
    return true;
}

static bool store_ratio(const char *text, double *field) {
    char *end = NULL;
    double ratio = strtod(text, &end);
    if (end == text || *end != '\0' || !(ratio >= 0 && ratio <= 1)) {
        return false;
    }
    *field = ratio;
    return true;
}

static bool store_text(const SettingDef *setting, const char *text, char *field) {
    if (setting->choices != NULL) {
        const char *const *choice = setting->choices;
        while (*choice != NULL && strcasecmp(*choice, text) != 0) {
            choice++;
        }
        text = *choice;
    }
    if (text == NULL || strlen(text) >= SETTING_TEXT_BYTES) {
        return false;
    }
    memmove(field, text, strlen(text) + 1);
    return true;
}

static bool store(const SettingDef *setting, const char *text, void *field) {
    switch (setting->kind) {
    case SETTING_BOOLEAN:
        return read_boolean(text, field);
    case SETTING_TEXT:
        return store_text(setting, text, field);
    case SETTING_RATIO:
        return store_ratio(text, field);
    default:
        return store_number(setting, text, field);
    }
}

static bool is_initial(const SettingDef *setting, const char *value) {
    bool truth = false;
    if (setting->kind == SETTING_BOOLEAN && read_boolean(value, &truth)) {
        value = truth ? "1" : "0";
    }
    return strcasecmp(value, setting->initial) == 0;
}

Status settings_set(Settings *settings, const SettingDef *setting, const char *value) {
    if (setting->access == SETTING_READ_ONLY) {
        return fail(ER_READ_ONLY_VAR, "Variable '%s' is a read only variable", setting->name);
    }
    if (setting->access == SETTING_PINNED && !is_initial(setting, value)) {
        return fail(ER_NOT_SUPPORTED, "Setting '%s' to '%s' is not supported", setting->name,
                    value);
    }
    if (setting->access == SETTING_STORED &&
        !store(setting, value, (char *)settings + setting->offset)) {
        return fail(ER_WRONG_VALUE_FOR_VAR, "Variable '%s' can't be set to the value of '%s'",
                    setting->name, value);
    }
    return OK;
}

const char *settings_get(const Settings *settings, const SettingDef *setting, Arena *arena) {
    const void *field = (const char *)settings + setting->offset;
    if (setting->access != SETTING_STORED) {
        return setting->initial;
    }
    if (setting->kind == SETTING_TEXT) {
        return arena_printf(arena, "%s", (const char *)field);
    }
    if (setting->kind == SETTING_BOOLEAN) {
        return *(const bool *)field ? "1" : "0";
    }
    if (setting->kind == SETTING_RATIO) {
        return arena_printf(arena, "%.15g", *(const double *)field);
    }
    return arena_printf(arena, "%" PRId64, *(const int64_t *)field);
}

Status settings_parse_bytes(const char *text, int64_t *out) {
    if (!read_size(text, out) || *out < 0) {
        return fail(ER_WRONG_VALUE_FOR_VAR, "'%s' is not a size, such as 512M or 2G", text);
    }
    return OK;
}
