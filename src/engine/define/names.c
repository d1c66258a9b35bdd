#include "engine/define/names.h"

#include "base/status.h"

#include <stddef.h>
#include <string.h>
#include <strings.h>

#define HIDDEN_PREFIX "__DORIS_"

enum {
    NAME_BYTES_MAX = 256
};

typedef struct NameRule {
    const char *noun;
    Status error;
    const char *forbidden; /* Databases and tables appear in URLs and in dotted names. */
} NameRule;

static const NameRule rules[] = {
    [NAME_OF_DATABASE] = {.noun = "database", .error = ER_WRONG_DB_NAME, .forbidden = "./"},
    [NAME_OF_CATALOG] = {.noun = "catalog", .error = ER_WRONG_DB_NAME, .forbidden = "./"},
    [NAME_OF_TABLE] = {.noun = "table", .error = ER_WRONG_TABLE_NAME, .forbidden = "/"},
    [NAME_OF_COLUMN] = {.noun = "column", .error = ER_WRONG_COLUMN_NAME, .forbidden = ""},
    [NAME_OF_INDEX] = {.noun = "index", .error = ER_WRONG_COLUMN_NAME, .forbidden = ""},
    [NAME_OF_JOB] = {.noun = "job", .error = ER_WRONG_ARGUMENTS, .forbidden = "/"},
    [NAME_OF_REPOSITORY] = {.noun = "repository", .error = ER_WRONG_ARGUMENTS, .forbidden = ""},
    [NAME_OF_PARTITION] = {.noun = "partition",
                           .error = ER_PARTITION_WRONG_VALUES,
                           .forbidden = ""},
};

Status name_check(NameKind kind, const char *name) {
    const NameRule *rule = &rules[kind];
    size_t length = strlen(name);
    if (length == 0 || length > NAME_BYTES_MAX) {
        return fail(rule->error, "Incorrect %s name '%.64s': a name has 1 to %d bytes", rule->noun,
                    name, NAME_BYTES_MAX);
    }
    const char *forbidden = strpbrk(name, rule->forbidden);
    if (forbidden != NULL) {
        return fail(rule->error, "Incorrect %s name '%s': it may not hold '%c'", rule->noun, name,
                    *forbidden);
    }
    if (kind == NAME_OF_COLUMN && strncasecmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0) {
        return fail(rule->error, "Incorrect column name '%s': " HIDDEN_PREFIX " marks hidden ones",
                    name);
    }
    return OK;
}
