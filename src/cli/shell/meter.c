#include "cli/shell/meter.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "cli/backend.h"
#include "engine/session.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    QUIET_MS = 500, /* A statement that ends sooner shows nothing. */
    REDRAW_MS = 100,
};

struct Meter {
    const Backend *backend;
    Thread *thread;
    Mutex lock; /* Guards the rest, and the terminal. Takes no other lock. */
    Condition changed;
    int64_t started_ns;
    bool is_wanted;
    bool is_drawn;
    bool is_closing;
};

static void draw(Meter *meter, Progress progress) {
    static const char spinner[] = "|/-\\";
    int64_t elapsed_ms = (clock_now_ns() - meter->started_ns) / NS_PER_MS;
    fprintf(stderr, ERASE_LINE "%c %.1f s", spinner[elapsed_ms / REDRAW_MS % 4],
            (double)elapsed_ms / 1e3);
    if (progress.scanned_rows > 0) {
        fprintf(stderr, ", %.2f million rows scanned, %.0f MB in use",
                (double)progress.scanned_rows / 1e6, (double)progress.memory_bytes / 1e6);
    }
    fputs(". Ctrl-C cancels.", stderr);
    meter->is_drawn = true;
}

static bool is_due(const Meter *meter) {
    return meter->is_wanted && clock_now_ns() - meter->started_ns >= QUIET_MS * NS_PER_MS;
}

static void run_meter(void *context) {
    Meter *meter = context;
    LOCK_GUARD(&meter->lock);
    while (!meter->is_closing) {
        if (!meter->is_wanted) {
            condition_wait(&meter->changed, &meter->lock);
            continue;
        }
        condition_wait_for(&meter->changed, &meter->lock, REDRAW_MS);
        if (is_due(meter)) {
            /* A server may be slow to say, and the answer must not wait for that. */
            mutex_unlock(&meter->lock);
            Progress progress = meter->backend->progress(meter->backend->context);
            mutex_lock(&meter->lock);
            if (is_due(meter)) {
                draw(meter, progress);
            }
        }
    }
}

Meter *meter_open(const Backend *backend) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal != NULL && strcmp(terminal, "dumb") == 0)) {
        return NULL;
    }
    Meter *meter = HEAP_NEW(Meter);
    meter->backend = backend;
    if (thread_start("meter", run_meter, meter, &meter->thread) != OK) {
        free(meter);
        return NULL;
    }
    return meter;
}

void meter_close(Meter *meter) {
    if (meter == NULL) {
        return;
    }
    meter_hide(meter);
    mutex_lock(&meter->lock);
    meter->is_closing = true;
    condition_signal(&meter->changed);
    mutex_unlock(&meter->lock);
    thread_join(meter->thread);
    free(meter);
}

void meter_restart(Meter *meter) {
    if (meter != NULL) {
        LOCK_GUARD(&meter->lock);
        meter->started_ns = clock_now_ns();
    }
    meter_resume(meter);
}

void meter_hide(Meter *meter) {
    if (meter != NULL) {
        LOCK_GUARD(&meter->lock);
        fputs(meter->is_drawn ? ERASE_LINE : "", stderr);
        meter->is_drawn = false;
        meter->is_wanted = false;
    }
}

void meter_resume(Meter *meter) {
    if (meter != NULL) {
        LOCK_GUARD(&meter->lock);
        meter->is_wanted = true;
        condition_signal(&meter->changed);
    }
}
