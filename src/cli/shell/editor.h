/* Reads lines from a terminal, with editing, completion and history. */
#pragma once
#include "base/bytes.h"
#include "base/status.h"
#include "cli/backend.h"

typedef struct Editor Editor;

MUST_CHECK Status editor_open(const Backend *backend, Editor **out);
void editor_close(Editor *editor);
/* `begun` is the earlier lines of the statement. The line, with its newline, lasts until the next
 * call. NULL after a signal or at the end. */
const char *editor_read(Editor *editor, const char *prompt, Bytes begun);
void editor_remember(Editor *editor, const char *entry);
