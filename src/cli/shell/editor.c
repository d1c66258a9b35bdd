#include "cli/shell/editor.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/backend.h"
#include "cli/interrupt.h"
#include "cli/shell/completion.h"
#include "cli/shell/history.h"
#include "cli/shell/lookup.h"
#include "types/utf8.h"

#include <bits/types/mbstate_t.h>
#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define EDIT_FUNCTIONS(each) \
    each(el_init)            \
    each(el_end)             \
    each(el_set)             \
    each(el_wset)            \
    each(el_get)             \
    each(el_gets)            \
    each(el_line)            \
    each(el_insertstr)       \
    each(el_deletestr)       \
    each(el_resize)          \
    each(history_init)       \
    each(history_end)        \
    each(history)

DEFINE_LIBRARY(edit, "libedit.so.2", EDIT_FUNCTIONS);

enum {
    LISTED_WORDS_MAX = 100,
    USUAL_COLUMNS = 80,
};

struct Editor {
    const Backend *backend;
    EditLine *line;
    History *past;
    const char *prompt;
    Bytes begun;
};

static Editor *editor_of(EditLine *line) {
    Editor *editor = NULL;
    edit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt_of(EditLine *line) {
    return editor_of(line)->prompt;
}

/* libedit's own would miss a Ctrl-C that came just before it began to wait. */
static int read_character(EditLine *line, wchar_t *out) {
    (void)line;
    mbstate_t state = {0};
    while (interrupt_await_input(STDIN_FILENO)) {
        char byte = 0;
        ssize_t length = read(STDIN_FILENO, &byte, 1);
        if (length <= 0) {
            return (int)length;
        }
        size_t outcome = mbrtowc(out, &byte, 1, &state);
        if (outcome <= 1) {
            return 1;
        }
        if (outcome == (size_t)-1) {
            state = (mbstate_t){0};
        }
    }
    errno = EINTR;
    return -1;
}

static void list_words(const Words *words) {
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t count = LESSER(words->count, LISTED_WORDS_MAX);
    size_t width = 1;
    for (size_t index = 0; index < count; index++) {
        width = GREATER(width, strlen(words->items[index]) + 2);
    }
    size_t across = GREATER((window.ws_col > 0 ? window.ws_col : USUAL_COLUMNS) / width, 1);
    for (size_t index = 0; index < count; index++) {
        printf("%s%-*s", index % across == 0 ? "\n" : "", (int)width, words->items[index]);
    }
    if (count < words->count) {
        printf("\nand %zu more", words->count - count);
    }
    putchar('\n');
}

static Bytes shared_start(const Words *words) {
    Bytes first = bytes_of(words->items[0]);
    size_t length = first.length;
    LIST_EACH (word, words) {
        size_t same = 0;
        while (same < length &&
               tolower(first.data[same]) == tolower((unsigned char)(*word)[same])) {
            same++;
        }
        length = same;
    }
    return utf8_cut(first, length);
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* A tab that is pasted, or that only indents, must stay a tab. */
static bool is_plain_tab(const LineInfo *info) {
    int waiting_bytes = 0;
    return (ioctl(STDIN_FILENO, FIONREAD, &waiting_bytes) == 0 && waiting_bytes > 0) ||
           strspn(info->buffer, " \t") >= (size_t)(info->cursor - info->buffer);
}

static unsigned char on_tab(EditLine *line, int key) {
    (void)key;
    const Editor *editor = editor_of(line);
    const LineInfo *info = edit.el_line(line);
    if (is_plain_tab(info)) {
        edit.el_insertstr(line, "\t");
        return CC_REFRESH;
    }
    int typed_characters = 0;
    const char *start = info->cursor;
    while (start > info->buffer && is_word_byte(start[-1])) {
        start--;
        typed_characters += (*start & 0xc0) != 0x80;
    }
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Text sql = {.arena = arena};
    text_append_bytes(&sql, editor->begun);
    text_append_bytes(&sql, bytes_at(info->buffer, (size_t)(info->lastchar - info->buffer)));
    size_t offset = editor->begun.length + (size_t)(start - info->buffer);
    size_t typed_bytes = (size_t)(info->cursor - start);
    Words words = complete_word(editor->backend, bytes_at(sql.data, sql.length), offset,
                                offset + typed_bytes, arena);
    if (words.count == 0) {
        return CC_ERROR;
    }
    Bytes shared = shared_start(&words);
    if (words.count > 1 && (shared.length <= typed_bytes || shared.data[0] == '`')) {
        list_words(&words);
        return CC_REDISPLAY;
    }
    edit.el_deletestr(line, typed_characters);
    edit.el_insertstr(line, arena_text(arena, shared));
    return CC_REFRESH;
}

static void load_past(Editor *editor) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    edit.history(editor->past, &(HistEvent){0}, H_SETSIZE, HISTORY_ENTRIES);
    edit.history(editor->past, &(HistEvent){0}, H_SETUNIQUE, 1);
    Words statements = history_load(arena);
    LIST_EACH (statement, &statements) {
        edit.history(editor->past, &(HistEvent){0}, H_ENTER, *statement);
    }
}

Status editor_open(const Backend *backend, Editor **out) {
    TRY(library_load(&edit_library));
    /* Without a UTF-8 locale libedit drops every other character than ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Editor *editor = HEAP_NEW(Editor);
    editor->backend = backend;
    editor->past = edit.history_init();
    editor->line = edit.el_init("dory", stdin, stdout, stderr);
    if (editor->past == NULL || editor->line == NULL) {
        editor_close(editor);
        return fail(ER_OUT_OF_RESOURCES, "Cannot set up the terminal");
    }
    load_past(editor);
    edit.el_set(editor->line, EL_CLIENTDATA, editor);
    edit.el_set(editor->line, EL_PROMPT, prompt_of);
    edit.el_set(editor->line, EL_EDITOR, "emacs");
    edit.el_set(editor->line, EL_HIST, edit.history, editor->past);
    edit.el_wset(editor->line, EL_GETCFN, read_character);
    edit.el_wset(editor->line, EL_ADDFN, L"complete", L"Complete a word", on_tab);
    edit.el_set(editor->line, EL_BIND, "^I", "complete", NULL);
    edit.el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit.el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    edit.el_set(editor->line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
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

const char *editor_read(Editor *editor, const char *prompt, Bytes begun) {
    editor->prompt = prompt;
    editor->begun = begun;
    edit.el_resize(editor->line);
    /* libedit would prompt first, and what came at once would meet the terminal's own editing. */
    edit.el_set(editor->line, EL_PREP_TERM, 1);
    return edit.el_gets(editor->line, &(int){0});
}

void editor_remember(Editor *editor, const char *entry) {
    edit.history(editor->past, &(HistEvent){0}, H_ENTER, entry);
    history_save(entry);
}
