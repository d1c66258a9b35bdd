/* What a server can be told. Its flags, the lines of its config file, SHOW FRONTEND CONFIG and
 * ADMIN SET CONFIG all follow from one list: the options that are fixed at the start, which are
 * rows in config.c, and then the variables of base/settings.c that hold for the whole process. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/settings.h"
#include "base/status.h"
#include "engine/engine.h"

#include <stddef.h>

typedef enum OptionKind {
    OPTION_TEXT,   /* const char * */
    OPTION_URL,    /* Likewise, but it may hold a password. */
    OPTION_SWITCH, /* bool */
    OPTION_PORT,   /* uint16_t */
    OPTION_COUNT,  /* size_t */
    OPTION_SIZE,   /* size_t, written as 512M or 2G. */
} OptionKind;

typedef struct ConfigItem {
    const char *name;
    const char *value_name; /* NULL for a switch. */
    OptionKind kind;
    size_t offset;  /* Of its field in EngineOptions. */
    size_t highest; /* Of a count. */
    /* Set if it can change while the server runs, and then it has no field. */
    const SettingDef *variable;
    const char *initial; /* Or NULL. */
    const char *help;
} ConfigItem;
typedef LIST(ConfigItem) ConfigItems;

ConfigItems config_items(Arena *arena);
/* Names ignore case, and take `-` for `_`. NULL if there is none. */
const ConfigItem *config_find(Bytes name, Arena *arena);

/* Reads `text`, which it may borrow, into the field of an option of that kind. */
MUST_CHECK Status option_read(OptionKind kind, size_t highest, const char *text, void *field);
/* Checks and stores it, for an engine that is yet to open. Borrows `text`. */
MUST_CHECK Status config_set(const ConfigItem *item, const char *text, Arena *arena,
                             EngineOptions *options);
/* Sets what the file's lines of `name = value` say. An error names the file and the line. */
MUST_CHECK Status config_read_file(const char *path, Arena *arena, EngineOptions *options);
/* The value of a fixed option, with no password in it. Empty if it has none. */
const char *config_option_text(const ConfigItem *item, const EngineOptions *options, Arena *arena);
