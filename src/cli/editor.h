/* Reads lines from a terminal, with editing and a history that lasts as long as the editor. */
#pragma once
#include "base/status.h"

typedef struct Editor Editor;

MUST_CHECK Status editor_open(Editor **out);
void editor_close(Editor *editor);
/* The line, with its newline, lasts until the next call. NULL after a signal or at the end. */
const char *editor_read(Editor *editor, const char *prompt);
void editor_remember(Editor *editor, const char *entry);
