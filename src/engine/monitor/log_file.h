/* A file of whole lines that is renamed when it is full: NAME becomes NAME.1, that becomes NAME.2,
 * and the oldest goes. It is made by its first line. Safe from any thread. */
#pragma once
#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct LogFile LogFile;

typedef struct Rotation {
    int64_t file_bytes;
    int64_t kept_count; /* Besides the one that is written to. */
} Rotation;

/* Copies its arguments, and touches nothing yet. */
LogFile *log_file_create(const char *directory, const char *name);
/* Accepts NULL. */
void log_file_destroy(LogFile *file);
/* Writes all of the line or none, and says which. The first failure in a row draws a warning. */
bool log_file_append(LogFile *file, Bytes line, Rotation rotation);
