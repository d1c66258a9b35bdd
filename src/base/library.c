#include "base/library.h"

#include "base/status.h"
#include "base/thread.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

Status library_load(Library *library) {
    LOCK_GUARD(&library->lock);
    if (library->is_loaded) {
        return OK;
    }
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (handle == NULL) {
        return fail(ER_NOT_SUPPORTED, "Cannot load a library: %s", dlerror());
    }
    void **functions = library->functions;
    for (size_t index = 0; library->names[index] != NULL; index++) {
        functions[index] = dlsym(handle, library->names[index]);
        if (functions[index] == NULL) {
            dlclose(handle);
            return fail(ER_NOT_SUPPORTED, "%s lacks %s", library->file, library->names[index]);
        }
    }
    library->is_loaded = true;
    return OK;
}
