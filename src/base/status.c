#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char thread_message[STATUS_MESSAGE_BYTES];

void status_set_message(const char *format, ...) {
    /* The arguments may point into the old message. */
    char message[STATUS_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(thread_message, message, strlen(message) + 1);
}

const char *status_message(void) {
    return thread_message;
}

void failure_keep(Failure *failure, Status status) {
    if (status != OK && failure->status == OK) {
        failure->status = status;
        memcpy(failure->message, thread_message, sizeof failure->message);
    }
}

Status failure_raise(const Failure *failure) {
    return failure->status == OK ? OK : fail(failure->status, "%s", failure->message);
}

void assertion_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "dory: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}
