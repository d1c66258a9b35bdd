#include "load/quality.h"

#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum {
    EXCERPT_CHARACTERS = 100
};

void load_quality_describe(LoadQuality *quality, uint64_t line, const char *format, ...) {
    LOCK_GUARD(&quality->lock);
    if (load_quality_wants(quality, line)) {
        atomic_store(&quality->first_bad_line, line);
        char *error = quality->first_error;
        size_t length = (size_t)snprintf(error, STATUS_MESSAGE_BYTES, "Line %" PRIu64, line);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error + length, STATUS_MESSAGE_BYTES - length, format, arguments);
        va_end(arguments);
    }
}

const char *load_quality_first_error(const LoadQuality *quality) {
    return quality->first_error;
}

Status load_quality_check(LoadQuality *quality, double max_filter_ratio) {
    uint64_t filtered_rows = atomic_load(&quality->filtered_rows);
    uint64_t total_rows =
        atomic_load(&quality->total_rows) - atomic_load(&quality->unselected_rows);
    if (filtered_rows == 0 || (double)filtered_rows / (double)total_rows <= max_filter_ratio) {
        return OK;
    }
    LOCK_GUARD(&quality->lock);
    return fail(ER_WRONG_VALUE,
                "[DATA_QUALITY_ERROR]too many filtered rows (%" PRIu64 " of the %" PRIu64
                " read, with max_filter_ratio %g). %s",
                filtered_rows, total_rows, max_filter_ratio, load_quality_first_error(quality));
}

const char *excerpt_of(Bytes text, char out[EXCERPT_BYTES]) {
    size_t position = 0;
    size_t length = 0;
    for (size_t count = 0; count < EXCERPT_CHARACTERS && position < text.length; count++) {
        int32_t character = 0;
        ssize_t character_bytes =
            utf8proc_iterate(text.data + position, (ssize_t)(text.length - position), &character);
        if (character_bytes > 0 && character >= ' ') {
            memcpy(out + length, text.data + position, (size_t)character_bytes);
            length += (size_t)character_bytes;
            position += (size_t)character_bytes;
        } else {
            length += (size_t)snprintf(out + length, EXCERPT_BYTES - length, "\\x%02x",
                                       text.data[position++]);
        }
    }
    snprintf(out + length, EXCERPT_BYTES - length, "%s", position < text.length ? "..." : "");
    return out;
}
