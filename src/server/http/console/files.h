/* The files of console/ and of its libraries. console/embed.cmake compiles them into read-only
 * data, which is not read from disk until a browser asks. */
#pragma once

typedef struct ConsoleFile {
    const char *path; /* Such as "query/editor.js". */
    const char *text;
} ConsoleFile;

/* Ends with a NULL path. */
extern const ConsoleFile console_files[];
