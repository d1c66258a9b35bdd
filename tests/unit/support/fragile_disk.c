#include "support/fragile_disk.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/status.h"
#include "base/thread.h"
#include "io/file_system.h"
#include "support/random.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NODES_MAX = 512,
    SECTOR_BYTES = 512,
};

typedef struct Node {
    char path[128];
    bool is_named;
    bool is_durably_named;
    Buffer contents;
    Buffer durable;
} Node;

typedef struct OpenNode {
    File file;
    Node *node;
} OpenNode;

static struct {
    Mutex lock;
    size_t capacity_bytes; /* Zero for no limit. */
    Node nodes[NODES_MAX];
    size_t node_count;
    bool is_armed;
    bool is_lasting;
    bool has_struck;
    size_t changes_left;
} disk;

MUST_CHECK static Status allow_change(const char *path) {
    if (!disk.is_armed) {
        return OK;
    }
    if (disk.changes_left > 0) {
        disk.changes_left--;
        return OK;
    }
    disk.has_struck = true;
    disk.is_armed = disk.is_lasting;
    return fail(ER_DISK_FULL, "Injected fault in '%s'", path);
}

static void set_size(Buffer *buffer, size_t size) {
    size_t old_size = buffer->size;
    ASSERT(buffer_resize(buffer, size) == OK);
    if (size > old_size) {
        memset(buffer->data + old_size, 0, size - old_size);
    }
}

static void copy_contents(Buffer *target, const Buffer *source) {
    set_size(target, source->size);
    if (source->size > 0) {
        memcpy(target->data, source->data, source->size);
    }
}

static Node *find_node(const char *path) {
    for (size_t i = 0; i < disk.node_count; i++) {
        if (disk.nodes[i].is_named && strcmp(disk.nodes[i].path, path) == 0) {
            return &disk.nodes[i];
        }
    }
    return NULL;
}

static Node *node_of(File *file) {
    return ((OpenNode *)file)->node;
}

/* Or NULL if it lies elsewhere. */
static const char *name_within(const Node *node, const char *directory) {
    const char *slash = strrchr(node->path, '/');
    Bytes parent = bytes_at(node->path, (size_t)(slash - node->path));
    return bytes_equal(parent, bytes_of(directory)) ? slash + 1 : NULL;
}

static Status open_file(const FileSystem *system, const char *path, FileMode mode, File **out) {
    LOCK_GUARD(&disk.lock);
    Node *node = find_node(path);
    ASSERT(node == NULL || mode != FILE_CREATE);
    if (node == NULL && mode == FILE_READ) {
        return fail(ER_FILE_NOT_FOUND, "There is no '%s'", path);
    }
    if (node == NULL) {
        TRY(allow_change(path));
        ASSERT(disk.node_count < NODES_MAX);
        node = &disk.nodes[disk.node_count++];
        *node = (Node){.is_named = true};
        snprintf(node->path, sizeof node->path, "%s", path);
    }
    OpenNode *opened = HEAP_NEW(OpenNode);
    *opened = (OpenNode){.file = {.system = system, .path = node->path}, .node = node};
    *out = &opened->file;
    return OK;
}

static void close_file(File *file) {
    free(file);
}

static Status read_file(File *file, uint64_t offset, size_t length, void *out, size_t *read_bytes) {
    LOCK_GUARD(&disk.lock);
    const Buffer *contents = &node_of(file)->contents;
    *read_bytes = offset < contents->size ? LESSER(length, contents->size - offset) : 0;
    if (*read_bytes > 0) {
        memcpy(out, contents->data + offset, *read_bytes);
    }
    return OK;
}

static Status write_file(File *file, uint64_t offset, Bytes data) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(file->path));
    Buffer *contents = &node_of(file)->contents;
    if (disk.capacity_bytes > 0 && offset + data.length > contents->size &&
        fragile_disk_used_bytes() + offset + data.length - contents->size > disk.capacity_bytes) {
        disk.has_struck = true;
        return fail(ER_DISK_FULL, "No room for '%s'", file->path);
    }
    set_size(contents, GREATER(contents->size, offset + data.length));
    memcpy(contents->data + offset, data.data, data.length);
    return OK;
}

static void start_write_back(File *file, uint64_t offset, size_t length) {
    ASSERT(offset + length <= node_of(file)->contents.size);
}

static Status sync_file(File *file) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(file->path));
    copy_contents(&node_of(file)->durable, &node_of(file)->contents);
    return OK;
}

static Status measure_file(File *file, uint64_t *out) {
    LOCK_GUARD(&disk.lock);
    *out = node_of(file)->contents.size;
    return OK;
}

static Status truncate_file(File *file, uint64_t size_bytes) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(file->path));
    set_size(&node_of(file)->contents, size_bytes);
    return OK;
}

static Status lock_file(File *file) {
    (void)file;
    return OK;
}

static Status map_file(File *file, Bytes *out) {
    LOCK_GUARD(&disk.lock);
    const Buffer *contents = &node_of(file)->contents;
    if (contents->size == 0) {
        return fail(ER_ERROR_ON_READ, "Cannot map '%s', which is empty", file->path);
    }
    *out = bytes_at(memcpy(heap_allocate(contents->size), contents->data, contents->size),
                    contents->size);
    return OK;
}

static void unmap_file(Bytes mapping) {
    free((void *)mapping.data);
}

static bool exists(const char *path) {
    LOCK_GUARD(&disk.lock);
    return find_node(path) != NULL;
}

static Status remove_file(const char *path) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(path));
    Node *node = find_node(path);
    if (node != NULL) {
        node->is_named = false;
    }
    return OK;
}

static Status rename_file(const char *path, const char *new_path) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(path));
    Node *replaced = find_node(new_path);
    if (replaced != NULL) {
        replaced->is_named = false;
    }
    Node *node = find_node(path);
    snprintf(node->path, sizeof node->path, "%s", new_path);
    return OK;
}

static Status make_directory(const char *path) {
    (void)path;
    return OK;
}

static Status sync_directory(const char *path) {
    LOCK_GUARD(&disk.lock);
    TRY(allow_change(path));
    for (Node *node = disk.nodes; node < disk.nodes + disk.node_count; node++) {
        if (name_within(node, path) != NULL) {
            node->is_durably_named = node->is_named;
        }
    }
    return OK;
}

static Status list(const char *path, Arena *arena, FileNames *out) {
    LOCK_GUARD(&disk.lock);
    for (const Node *node = disk.nodes; node < disk.nodes + disk.node_count; node++) {
        if (node->is_named && name_within(node, path) != NULL) {
            LIST_PUSH(arena, out, name_within(node, path));
        }
    }
    return OK;
}

const FileSystem fragile_disk = {
    .open = open_file,
    .close = close_file,
    .read = read_file,
    .write = write_file,
    .start_write_back = start_write_back,
    .sync = sync_file,
    .size = measure_file,
    .truncate = truncate_file,
    .lock = lock_file,
    .map = map_file,
    .unmap = unmap_file,
    .exists = exists,
    .remove = remove_file,
    .rename = rename_file,
    .make_directory = make_directory,
    .sync_directory = sync_directory,
    .list = list,
};

void fragile_disk_format(void) {
    for (Node *node = disk.nodes; node < disk.nodes + disk.node_count; node++) {
        buffer_free(&node->contents);
        buffer_free(&node->durable);
    }
    disk.node_count = 0;
    fragile_disk_repair();
}

void fragile_disk_fail_after(size_t change_count, bool is_lasting) {
    disk.is_armed = true;
    disk.is_lasting = is_lasting;
    disk.changes_left = change_count;
}

void fragile_disk_fill_at(size_t capacity_bytes) {
    disk.capacity_bytes = capacity_bytes;
}

size_t fragile_disk_used_bytes(void) {
    size_t used_bytes = 0;
    for (const Node *node = disk.nodes; node < disk.nodes + disk.node_count; node++) {
        used_bytes += node->is_named ? node->contents.size : 0;
    }
    return used_bytes;
}

bool fragile_disk_repair(void) {
    disk.capacity_bytes = 0;
    bool has_struck = disk.has_struck;
    disk.is_armed = false;
    disk.has_struck = false;
    return has_struck;
}

/* Keeps none, about half or all of the sectors that changed. */
static void keep_some_sectors(Node *node, uint64_t *seed) {
    uint64_t halves = random_below(seed, 3);
    if (halves > 0) {
        set_size(&node->durable, node->contents.size);
    }
    for (size_t offset = 0; offset < node->contents.size; offset += SECTOR_BYTES) {
        if (random_below(seed, 2) < halves) {
            memcpy(node->durable.data + offset, node->contents.data + offset,
                   LESSER(node->contents.size - offset, SECTOR_BYTES));
        }
    }
    copy_contents(&node->contents, &node->durable);
}

void fragile_disk_lose_power(uint64_t seed) {
    for (Node *node = disk.nodes; node < disk.nodes + disk.node_count; node++) {
        keep_some_sectors(node, &seed);
        bool is_named = random_below(&seed, 2) ? node->is_named : node->is_durably_named;
        node->is_named = false;
        node->is_named = is_named && find_node(node->path) == NULL;
        node->is_durably_named = node->is_named;
    }
}

static bool ends_with(const Node *node, const char *suffix) {
    size_t length = strlen(node->path);
    return node->is_named && length >= strlen(suffix) &&
           strcmp(node->path + length - strlen(suffix), suffix) == 0;
}

size_t fragile_disk_count(const char *suffix) {
    size_t count = 0;
    for (size_t i = 0; i < disk.node_count; i++) {
        count += ends_with(&disk.nodes[i], suffix);
    }
    return count;
}

Buffer *fragile_disk_contents(const char *suffix) {
    for (size_t i = 0; i < disk.node_count; i++) {
        if (ends_with(&disk.nodes[i], suffix)) {
            return &disk.nodes[i].contents;
        }
    }
    UNREACHABLE();
}
