/* Session variables. Each is one row of a table in settings.c, from which lookup, validation and
 * SHOW VARIABLES all follow. */
#pragma once
#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SETTING_TEXT_BYTES = 256
};

typedef struct Settings {
    int64_t query_timeout_seconds;
    int64_t exec_mem_limit_bytes;
    int64_t thread_count;
    int64_t batch_rows;
    int64_t default_order_by_limit;
    int64_t sql_select_limit;
    int64_t wait_timeout_seconds;
    int64_t net_write_timeout_seconds;
    int64_t interactive_timeout_seconds;
    int64_t cte_max_recursion_depth;
    int64_t segment_rows;
    int64_t segcompaction_threshold_segment_num;
    int64_t segcompaction_small_threshold;
    int64_t catalog_trash_expire_second;
    int64_t max_consumer_num_per_group;
    int64_t qe_slow_log_ms;
    int64_t log_roll_size_mb;
    int64_t audit_log_roll_num;
    double insert_max_filter_ratio;
    bool autocommit;
    bool transaction_read_only;
    bool enable_audit_log;
    bool enable_strict_cast;
    bool enable_insert_strict;
    bool enable_insert_value_auto_cast;
    bool enable_optimizer;
    bool enable_spill;
    bool force_spill;
    bool enable_unique_key_partial_update;
    bool show_hidden_columns;
    bool enable_auto_create_when_overwrite;
    bool enable_segcompaction;
    bool disable_auto_compaction;
    bool enable_materialized_view_rewrite;
    bool enable_materialized_view_union_rewrite;
    bool enable_materialized_view_nest_rewrite;
    bool enable_dml_materialized_view_rewrite;
    char partial_update_new_key_behavior[SETTING_TEXT_BYTES]; /* "APPEND" or "ERROR". */
    char fluss_union_read_mode[SETTING_TEXT_BYTES];
    char time_zone[SETTING_TEXT_BYTES];
    char sql_mode[SETTING_TEXT_BYTES];
    char transaction_isolation[SETTING_TEXT_BYTES];
    char instruction_set[SETTING_TEXT_BYTES];
    char verbose_log[SETTING_TEXT_BYTES];
} Settings;

typedef enum SettingKind {
    SETTING_INTEGER,
    SETTING_BYTES, /* An integer that may be written with K, M or G. */
    SETTING_BOOLEAN,
    SETTING_TEXT,
    SETTING_RATIO, /* From 0 to 1. */
} SettingKind;

typedef enum SettingAccess {
    SETTING_STORED,
    SETTING_READ_ONLY, /* Always `initial`; setting it is an error. */
    SETTING_IGNORED,   /* Always `initial`; drivers may set it, to no effect. */
    SETTING_TUNING,    /* Likewise, but it tunes Doris, so setting it draws a warning. */
    SETTING_PINNED,    /* Any value but `initial` would change answers, and is not supported. */
} SettingAccess;

typedef struct SettingDef {
    const char *name;
    SettingKind kind;
    SettingAccess access;
    size_t offset; /* Of its field in Settings. */
    int64_t lowest;
    int64_t highest;
    const char *const *choices; /* All that a text may be, in any case, and then NULL; or NULL. */
    bool is_exported;           /* Connectors to external catalogs are told its value. */
    bool is_global;             /* It has one value for the whole process, and is a config item. */
    const char *initial;
    const char *help;
} SettingDef;

const SettingDef *settings_all(size_t *count);
/* Names ignore case. */
MUST_CHECK Status settings_find(const char *name, const SettingDef **out);
/* For a name that has no row: whether it is of a family, such as runtime_filter_*, in which Doris
 * has only variables that tune it. There are hundreds, and each version brings more. */
bool settings_name_tunes_doris(const char *name);
void settings_reset(Settings *settings);
MUST_CHECK Status settings_set(Settings *settings, const SettingDef *setting, const char *value);
/* Numbers and booleans come out as decimal digits. */
const char *settings_get(const Settings *settings, const SettingDef *setting, Arena *arena);

/* Reads a size such as "512M" or "2G". */
MUST_CHECK Status settings_parse_bytes(const char *text, int64_t *out);
