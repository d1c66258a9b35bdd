#include "io/file_system.h"

#include "base/log.h"
#include "base/status.h"

void discard_file(const FileSystem *system, const char *path) {
    Failure earlier = {0};
    failure_keep(&earlier, ER_UNKNOWN);
    if (system->remove(path) != OK) {
        LOG_WARNING(LOG_IO, "%s", status_message());
        status_set_message("%s", earlier.message);
    }
}
