/* Where large blocks come from. First touch of fresh memory is slow, above all on virtual machines,
 * so freed blocks stay resident and are handed out again, and all lie in huge pages. Nothing here
 * is charged to a budget: use a Buffer or an Arena. */
#pragma once
#include <stddef.h>

/* Aligned to 16 bytes at least, and not zeroed. NULL if the OS refuses. */
void *memory_allocate(size_t size_bytes);
void memory_free(void *block, size_t size_bytes);
/* Tries to grow a block where it lies, and otherwise moves its first `keep_bytes`. */
void *memory_grow(void *block, size_t old_bytes, size_t new_bytes, size_t keep_bytes);
/* What an allocation of `size_bytes` really takes. */
size_t memory_rounded(size_t size_bytes);

/* Freed blocks go back to the OS rather than take the resident total past this. */
void memory_set_resident_limit(size_t limit_bytes);
/* Returns freed blocks to the OS if nothing large has been allocated since the last call. */
void memory_trim_if_idle(void);
/* The machine's memory, or the cgroup's limit if that is lower. */
size_t memory_available_bytes(void);

/* Small, zeroed and never NULL, for objects whose number does not grow with data. Use free(). */
void *heap_allocate(size_t size_bytes);
char *heap_copy_text(const char *text);
#define HEAP_NEW(Type) ((Type *)heap_allocate(sizeof(Type)))
