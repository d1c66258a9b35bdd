/* A line for each statement, with its own line breaks and backslashes escaped. */
#include "cli/shell/history.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/shell/lookup.h"
#include "sql/secrets.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STATEMENT_BYTES_MAX = 64 << 10
};

/* Empty if there is to be none. */
static const char *history_path(Arena *arena) {
    const char *named = getenv("DORY_HISTORY");
    const char *home = getenv("HOME");
    if (named != NULL) {
        return named;
    }
    return home != NULL ? arena_printf(arena, "%s/.dory_history", home) : "";
}

static bool write_statements(const Words *statements, int mode, Arena *arena) {
    Text lines = {.arena = arena};
    LIST_EACH (statement, statements) {
        for (const char *next = *statement; *next != '\0'; next++) {
            bool is_escaped = *next == '\n' || *next == '\\';
            text_printf(&lines, "%s%c", is_escaped ? "\\" : "", *next == '\n' ? 'n' : *next);
        }
        text_append(&lines, "\n");
    }
    int file = open(history_path(arena), O_WRONLY | O_CREAT | O_CLOEXEC | mode, S_IRUSR | S_IWUSR);
    if (file < 0) {
        return false;
    }
    bool is_written = write(file, lines.data, lines.length) == (ssize_t)lines.length;
    close(file);
    return is_written;
}

static const char *unescape(const char *line, Arena *arena) {
    char *statement = arena_allocate(arena, strlen(line) + 1);
    for (char *end = statement; *line != '\0' && *line != '\n'; line++) {
        bool is_escaped = line[0] == '\\' && line[1] != '\0';
        line += is_escaped;
        *end++ = (char)(is_escaped && *line == 'n' ? '\n' : *line);
    }
    return statement;
}

Words history_load(Arena *arena) {
    Words all = {0};
    FILE *file = fopen(history_path(arena), "re");
    if (file == NULL) {
        return all;
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        LIST_PUSH(arena, &all, unescape(line, arena));
    }
    free(line);
    fclose(file);
    if (all.count <= HISTORY_ENTRIES) {
        return all;
    }
    Words latest = {.items = all.items + all.count - HISTORY_ENTRIES, .count = HISTORY_ENTRIES};
    if (all.count > (size_t)2 * HISTORY_ENTRIES) {
        write_statements(&latest, O_TRUNC, arena);
    }
    return latest;
}

void history_save(const char *statement) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Bytes text = bytes_of(statement);
    if (text.length <= STATEMENT_BYTES_MAX && sql_without_secrets(arena, text).data == text.data) {
        write_statements(&(Words){.items = &statement, .count = 1}, O_APPEND, arena);
    }
}
