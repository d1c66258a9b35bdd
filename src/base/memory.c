/* Large blocks are runs of granules in one reserved region, placed first-fit so that the resident
 * part stays low and compact. Small ones, and all under a sanitizer, come from malloc. */
#include "base/memory.h"

#include "base/status.h"
#include "base/thread.h"

#include <malloc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GRANULE_BYTES = 16 * 1024,
    LARGE_BYTES = 2 * GRANULE_BYTES,
    HUGE_PAGE_BYTES = 2 * 1024 * 1024,
    HUGE_PAGE_GRANULES = HUGE_PAGE_BYTES / GRANULE_BYTES,
    HINTED_GRANULES = 64,
    MALLOC_KEPT_BYTES = 8 * 1024 * 1024,
};

typedef struct Region {
    Mutex lock; /* Guards the rest. A leaf: nothing is taken under it. */
    bool is_set_up;
    uint8_t *base; /* NULL if there is no region. */
    size_t granule_count;
    uint64_t *used;     /* A bit for each granule. */
    uint64_t *resident; /* Likewise. It errs toward yes. */
    size_t resident_count;
    size_t resident_limit;
    size_t used_count;
    size_t top;                        /* Nothing from here on has ever been used. */
    size_t hints[HINTED_GRANULES + 1]; /* No free run of that length begins below its hint. */
    bool was_busy;
} Region;

static Region region = {.resident_limit = SIZE_MAX};

static void *reserve(size_t size_bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *address = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return address == MAP_FAILED ? NULL : address;
}

static size_t machine_bytes(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

/* The region is twice the machine's memory, to leave room for gaps. */
static void region_set_up(void) {
    region.is_set_up = true;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    bool is_sanitized = true;
#else
    bool is_sanitized = false;
#endif
    size_t size_bytes = machine_bytes() / HUGE_PAGE_BYTES * 2 * HUGE_PAGE_BYTES;
    size_t bitmap_bytes = size_bytes / GRANULE_BYTES / 8;
    uint8_t *start =
        is_sanitized ? NULL : reserve(size_bytes + HUGE_PAGE_BYTES + (2 * bitmap_bytes));
    if (start == NULL) {
        return;
    }
    region.used = (uint64_t *)start;
    region.resident = (uint64_t *)(start + bitmap_bytes);
    start += 2 * bitmap_bytes;
    region.base = start + (-(uintptr_t)start % HUGE_PAGE_BYTES);
    region.granule_count = size_bytes / GRANULE_BYTES;
    madvise(region.base, size_bytes, MADV_HUGEPAGE);
    /* Otherwise each query would fault its small buffers in anew. */
    mallopt(M_TRIM_THRESHOLD, MALLOC_KEPT_BYTES);
    mallopt(M_ARENA_MAX, (int)thread_processor_count() * 2);
}

/* The first bit in [from, end) that is `wanted`, or `end`. */
static size_t bits_find(const uint64_t *bits, size_t from, size_t end, bool wanted) {
    while (from < end) {
        uint64_t word = (wanted ? bits[from / 64] : ~bits[from / 64]) >> (from % 64);
        if (word != 0) {
            return LESSER(from + (size_t)__builtin_ctzll(word), end);
        }
        from += 64 - (from % 64);
    }
    return end;
}

/* Returns how many bits changed. */
static size_t bits_assign(uint64_t *bits, size_t from, size_t end, bool value) {
    size_t changed = 0;
    while (from < end) {
        size_t count = LESSER(end - from, 64 - (from % 64));
        uint64_t mask = (UINT64_MAX >> (64 - count)) << (from % 64);
        uint64_t flips = (value ? ~bits[from / 64] : bits[from / 64]) & mask;
        bits[from / 64] ^= flips;
        changed += (size_t)__builtin_popcountll(flips);
        from += count;
    }
    return changed;
}

static void region_purge_page(size_t first) {
    size_t end = first + HUGE_PAGE_GRANULES;
    size_t start = bits_find(region.used, first, end, false);
    while (start < end) {
        size_t stop = bits_find(region.used, start, end, true);
        size_t purged = bits_assign(region.resident, start, stop, false);
        if (purged > 0) {
            madvise(region.base + (start * GRANULE_BYTES), (stop - start) * GRANULE_BYTES,
                    MADV_DONTNEED);
            region.resident_count -= purged;
        }
        start = bits_find(region.used, stop, end, false);
    }
}

/* Gives back free granules from the top down, as those are the last to be wanted again. Wholly free
 * huge pages go first, because giving back part of one breaks it up. */
static void region_purge(size_t target_count) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t end = region.top; end > 0 && region.resident_count > target_count;
             end -= HUGE_PAGE_GRANULES) {
            size_t first = end - HUGE_PAGE_GRANULES;
            if (pass == 1 || bits_find(region.used, first, end, true) == end) {
                region_purge_page(first);
            }
        }
    }
}

static void region_claim(size_t first, size_t end) {
    region.used_count += bits_assign(region.used, first, end, true);
    region.was_busy = true;
    if (bits_find(region.resident, first, end, false) == end) {
        return;
    }
    /* One touch may bring in a whole huge page. */
    size_t pages_end = (end + HUGE_PAGE_GRANULES - 1) / HUGE_PAGE_GRANULES * HUGE_PAGE_GRANULES;
    size_t pages_first = first - (first % HUGE_PAGE_GRANULES);
    region.resident_count += bits_assign(region.resident, pages_first, pages_end, true);
    region.top = GREATER(region.top, pages_end);
    if (region.resident_count > region.resident_limit) {
        region_purge(GREATER(region.resident_limit, region.used_count + HUGE_PAGE_GRANULES));
    }
}

static void *region_allocate(size_t count) {
    LOCK_GUARD(&region.lock);
    if (!region.is_set_up) {
        region_set_up();
    }
    size_t first = region.hints[LESSER(count, HINTED_GRANULES)];
    while (region.base != NULL) {
        first = bits_find(region.used, first, region.granule_count, false);
        if (count > region.granule_count - first) {
            break;
        }
        size_t end = bits_find(region.used, first, first + count, true);
        if (end == first + count) {
            if (count <= HINTED_GRANULES) {
                region.hints[count] = end;
            }
            region_claim(first, end);
            return region.base + (first * GRANULE_BYTES);
        }
        first = end;
    }
    return NULL;
}

static bool region_holds(const void *block, size_t size_bytes) {
    return size_bytes >= LARGE_BYTES &&
           (uintptr_t)block - (uintptr_t)region.base < region.granule_count * GRANULE_BYTES;
}

static size_t granule_of(const void *block) {
    return (size_t)((const uint8_t *)block - region.base) / GRANULE_BYTES;
}

static size_t granules_in(size_t size_bytes) {
    return (size_bytes + GRANULE_BYTES - 1) / GRANULE_BYTES;
}

static bool region_extend(void *block, size_t old_bytes, size_t new_bytes) {
    LOCK_GUARD(&region.lock);
    size_t old_end = granule_of(block) + granules_in(old_bytes);
    size_t new_end = granule_of(block) + granules_in(new_bytes);
    if (new_end > region.granule_count ||
        bits_find(region.used, old_end, new_end, true) < new_end) {
        return false;
    }
    region_claim(old_end, new_end);
    return true;
}

void *memory_allocate(size_t size_bytes) {
    void *block = size_bytes >= LARGE_BYTES ? region_allocate(granules_in(size_bytes)) : NULL;
    return block != NULL ? block : malloc(GREATER(size_bytes, 1));
}

void memory_free(void *block, size_t size_bytes) {
    if (!region_holds(block, size_bytes)) {
        free(block);
        return;
    }
    LOCK_GUARD(&region.lock);
    size_t first = granule_of(block);
    size_t count = granules_in(size_bytes);
    size_t freed = bits_assign(region.used, first, first + count, false);
    ASSERT(freed == count);
    region.used_count -= count;
    for (size_t length = 1; length <= HINTED_GRANULES; length++) {
        size_t earliest = first - LESSER(first, length - 1);
        region.hints[length] = LESSER(region.hints[length], earliest);
    }
}

void *memory_grow(void *block, size_t old_bytes, size_t new_bytes, size_t keep_bytes) {
    if (region_holds(block, old_bytes) && region_extend(block, old_bytes, new_bytes)) {
        return block;
    }
    void *moved = memory_allocate(new_bytes);
    if (moved != NULL) {
        memcpy(moved, block, keep_bytes);
        memory_free(block, old_bytes);
    }
    return moved;
}

size_t memory_rounded(size_t size_bytes) {
    return size_bytes >= LARGE_BYTES ? granules_in(size_bytes) * GRANULE_BYTES : size_bytes;
}

void memory_set_resident_limit(size_t limit_bytes) {
    LOCK_GUARD(&region.lock);
    region.resident_limit = limit_bytes / GRANULE_BYTES;
}

void memory_trim_if_idle(void) {
    LOCK_GUARD(&region.lock);
    if (!region.was_busy && region.resident_count > region.used_count) {
        region_purge(region.used_count + (region.used_count / 8));
    }
    region.was_busy = false;
}

/* SIZE_MAX if the file is missing or holds no number. */
static size_t read_limit_file(const char *path) {
    char line[32] = "";
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    size_t limit = strtoull(line, NULL, 10);
    return limit > 0 ? limit : SIZE_MAX;
}

/* A limit may be set on this process's cgroup or on any above it. */
static size_t unified_cgroup_limit(void) {
    char line[512] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return SIZE_MAX;
    }
    bool found = false;
    while (!found && fgets(line, sizeof line, file) != NULL) {
        found = strncmp(line, "0::", 3) == 0;
    }
    fclose(file);
    size_t limit = SIZE_MAX;
    char *group = line + 3;
    for (char *end = found ? strchr(group, '\n') : NULL; end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        char path[600];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
        size_t level_limit = read_limit_file(path);
        limit = LESSER(limit, level_limit);
    }
    return limit;
}

size_t memory_available_bytes(void) {
    size_t unified = unified_cgroup_limit();
    size_t legacy = read_limit_file("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    size_t machine = machine_bytes();
    return LESSER(machine, LESSER(unified, legacy));
}

void *heap_allocate(size_t size_bytes) {
    void *object = calloc(1, GREATER(size_bytes, 1));
    ASSERT(object != NULL && "the system refused memory");
    return object;
}

char *heap_copy_text(const char *text) {
    size_t size_bytes = strlen(text) + 1;
    return memcpy(heap_allocate(size_bytes), text, size_bytes);
}
