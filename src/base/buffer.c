#include "base/buffer.h"

#include "base/budget.h"
#include "base/memory.h"
#include "base/status.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CAPACITY_MAX (SIZE_MAX / 4)

static size_t block_bytes(const Buffer *buffer) {
    return buffer->data == NULL ? 0 : buffer->capacity + READ_PADDING;
}

Status buffer_grow(Buffer *buffer, size_t capacity) {
    if (capacity > CAPACITY_MAX) {
        return fail(ER_OUT_OF_RESOURCES, "Cannot allocate %zu bytes", capacity);
    }
    size_t old_bytes = block_bytes(buffer);
    size_t new_bytes = memory_rounded(GREATER(capacity, buffer->capacity * 2) + READ_PADDING);
    TRY(budget_charge(buffer->budget, new_bytes - old_bytes));
    uint8_t *data = buffer->data == NULL
                        ? memory_allocate(new_bytes)
                        : memory_grow(buffer->data, old_bytes, new_bytes, buffer->size);
    if (data == NULL) {
        budget_release(buffer->budget, new_bytes - old_bytes);
        return fail(ER_OUT_OF_RESOURCES, "The system refused %zu bytes of memory", new_bytes);
    }
    buffer->data = data;
    buffer->capacity = new_bytes - READ_PADDING;
    return OK;
}

Status buffer_fill_zeros(Buffer *buffer, size_t size) {
    if (size > buffer->capacity) {
        buffer_free(buffer);
    }
    TRY(buffer_resize(buffer, size));
    memset(buffer->data, 0, size);
    return OK;
}

Status buffer_append(Buffer *buffer, const void *data, size_t length) {
    TRY(buffer_reserve(buffer, buffer->size + length));
    if (length > 0) {
        memcpy(buffer->data + buffer->size, data, length);
    }
    buffer->size += length;
    return OK;
}

Buffer buffer_take(Buffer *buffer) {
    Buffer taken = *buffer;
    *buffer = (Buffer){.budget = taken.budget};
    return taken;
}

void buffer_free(Buffer *buffer) {
    if (buffer->data != NULL) {
        memory_free(buffer->data, block_bytes(buffer));
        budget_release(buffer->budget, block_bytes(buffer));
    }
    *buffer = (Buffer){.budget = buffer->budget};
}
