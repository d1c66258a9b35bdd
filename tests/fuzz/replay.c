/* Stands in for libFuzzer: gives the target each file that is named. */
#include "base/status.h"
#include "support/fuzz.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path) {
    struct stat facts;
    FILE *file = fopen(path, "rbe");
    ASSERT(file != NULL && stat(path, &facts) == 0);
    size_t size = (size_t)facts.st_size;
    uint8_t *data = malloc(GREATER(size, 1)); /* No larger, so that a sanitizer sees its end. */
    ASSERT(data != NULL && fread(data, 1, size, file) == size);
    fclose(file);
    fprintf(stderr, "Running: %s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int count, char **arguments) {
    for (int index = 1; index < count; index++) {
        replay(arguments[index]);
    }
    return 0;
}
