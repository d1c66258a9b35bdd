#include "cli/load/progress.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"
#include "cli/shell/formats.h"
#include "types/utf8.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    BAR_CELLS = 24,
    NAME_BYTES = 20, /* So that the line fits in 80 columns. */
    REDRAW_MS = 100,
};

static bool is_showing;
static int64_t drawn_ns;

void progress_show(const char *verb, const char *name, uint64_t done_bytes, uint64_t total_bytes) {
    int64_t now_ns = clock_now_ns();
    if ((is_showing && now_ns - drawn_ns < REDRAW_MS * NS_PER_MS) || !isatty(STDERR_FILENO)) {
        return;
    }
    double share = total_bytes > 0 ? (double)done_bytes / (double)total_bytes : 1;
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '#', (size_t)(share * BAR_CELLS));
    const char *slash = strrchr(name, '/');
    Bytes shown = utf8_cut(bytes_of(slash != NULL ? slash + 1 : name), NAME_BYTES);
    fprintf(stderr, ERASE_LINE "%s %.*s [%-*s] %3.0f%% of %.1f MB", verb, BYTES_FORMAT(shown),
            BAR_CELLS, bar, share * 100, (double)total_bytes / 1e6);
    is_showing = true;
    drawn_ns = now_ns;
}

void progress_erase(void) {
    if (is_showing) {
        fputs(ERASE_LINE, stderr);
        is_showing = false;
    }
}

void progress_remark(const char *name, const char *format, ...) {
    progress_erase();
    char remark[STATUS_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
    print_escaped(name, stderr);
    fputs(": ", stderr);
    print_escaped(remark, stderr);
    fputc('\n', stderr);
}
