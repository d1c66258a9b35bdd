#include "engine/warnings.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    WARNINGS_MAX = 64
};

void warnings_add(Warnings *warnings, Warning warning) {
    LIST_EACH (other, &warnings->kept) {
        if (strcmp(other->message, warning.message) == 0) {
            return;
        }
    }
    if (warnings->kept.count >= WARNINGS_MAX) {
        return;
    }
    if (warnings->arena == NULL) {
        warnings->arena = arena_create(NULL);
    }
    warning.message = arena_text(warnings->arena, bytes_of(warning.message));
    LIST_PUSH(warnings->arena, &warnings->kept, warning);
}

Status warnings_note_failure(Warnings *warnings, Status status) {
    if (status != OK) {
        warnings_clear(warnings);
        warnings_add(warnings,
                     (Warning){.is_error = true, .code = status, .message = status_message()});
    }
    return status;
}

void warnings_clear(Warnings *warnings) {
    arena_destroy(warnings->arena);
    *warnings = (Warnings){0};
}
