/* The config file: lines of `name = value`. A `#` after a space, or at the start of a line, begins
 * a comment. Double quotes keep a value as it is. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "engine/config/config.h"
#include "engine/engine.h"
#include "types/text_input.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_BYTES = 4096
};

static Bytes without_comment(const char *text) {
    size_t length = 0;
    while (text[length] != '\0' &&
           (text[length] != '#' || (length > 0 && !isspace((unsigned char)text[length - 1])))) {
        length++;
    }
    return text_without_spaces(bytes_at(text, length));
}

MUST_CHECK static Status read_value(const char *text, Bytes *out) {
    text += strspn(text, " \t");
    if (*text != '"') {
        *out = without_comment(text);
        return OK;
    }
    const char *end = strchr(text + 1, '"');
    if (end == NULL || without_comment(end + 1).length > 0) {
        return fail(ER_WRONG_VALUE, "A quoted value must end with its quote");
    }
    *out = bytes_at(text + 1, (size_t)(end - text - 1));
    return OK;
}

MUST_CHECK static Status read_line(const char *line, Arena *arena, EngineOptions *options) {
    if (strlen(line) == LINE_BYTES - 1) {
        return fail(ER_WRONG_ARGUMENTS, "A line may have at most %d bytes", LINE_BYTES - 2);
    }
    Bytes content = without_comment(line);
    if (content.length == 0) {
        return OK;
    }
    const char *equals = memchr(content.data, '=', content.length);
    if (equals == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "Expected `name = value`");
    }
    Bytes name = text_without_spaces(bytes_at(line, (size_t)(equals - line)));
    const ConfigItem *item = config_find(name, arena);
    if (item == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "Unknown option '%.*s'", BYTES_FORMAT(name));
    }
    Bytes value = {0};
    Status status = read_value(equals + 1, &value);
    if (status == OK) {
        status = config_set(item, arena_text(arena, value), arena, options);
    }
    return status == OK ? OK : fail(status, "%s: %s", item->name, status_message());
}

Status config_read_file(const char *path, Arena *arena, EngineOptions *options) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return fail(ER_FILE_NOT_FOUND, "Cannot open '%s': %s", path, strerror(errno));
    }
    Status status = OK;
    char line[LINE_BYTES];
    for (size_t number = 1; status == OK && fgets(line, sizeof line, file) != NULL; number++) {
        status = read_line(line, arena, options);
        if (status != OK) {
            status = fail(status, "%s, line %zu: %s", path, number, status_message());
        }
    }
    if (ferror(file)) {
        status = fail(ER_ERROR_ON_READ, "Cannot read '%s': %s", path, strerror(errno));
    }
    fclose(file);
    return status;
}
