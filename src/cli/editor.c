#include "cli/editor.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/status.h"

#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define EDIT_FUNCTIONS(each) \
    each(el_init)            \
    each(el_end)             \
    each(el_set)             \
    each(el_get)             \
    each(el_gets)            \
    each(history_init)       \
    each(history_end)        \
    each(history)

DEFINE_LIBRARY(edit, "libedit.so.2", EDIT_FUNCTIONS);

enum {
    HISTORY_ENTRIES = 1000
};

struct Editor {
    EditLine *line;
    History *past;
    const char *prompt;
};

static const char *prompt_of(EditLine *line) {
    Editor *editor = NULL;
    edit.el_get(line, EL_CLIENTDATA, &editor);
    return editor->prompt;
}

Status editor_open(Editor **out) {
    TRY(library_load(&edit_library));
    /* Without a UTF-8 locale libedit drops every other character than ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Editor *editor = HEAP_NEW(Editor);
    editor->past = edit.history_init();
    editor->line = edit.el_init("dory", stdin, stdout, stderr);
    if (editor->past == NULL || editor->line == NULL) {
        editor_close(editor);
        return fail(ER_OUT_OF_RESOURCES, "Cannot set up the terminal");
    }
    edit.history(editor->past, &(HistEvent){0}, H_SETSIZE, HISTORY_ENTRIES);
    edit.el_set(editor->line, EL_CLIENTDATA, editor);
    edit.el_set(editor->line, EL_PROMPT, prompt_of);
    edit.el_set(editor->line, EL_EDITOR, "emacs");
    edit.el_set(editor->line, EL_HIST, edit.history, editor->past);
    edit.el_set(editor->line, EL_BIND, "^I", "ed-insert", NULL);
    *out = editor;
    return OK;
}

void editor_close(Editor *editor) {
    if (editor->line != NULL) {
        edit.el_end(editor->line);
    }
    if (editor->past != NULL) {
        edit.history_end(editor->past);
    }
    free(editor);
}

const char *editor_read(Editor *editor, const char *prompt) {
    editor->prompt = prompt;
    return edit.el_gets(editor->line, &(int){0});
}

void editor_remember(Editor *editor, const char *entry) {
    edit.history(editor->past, &(HistEvent){0}, H_ENTER, entry);
}
