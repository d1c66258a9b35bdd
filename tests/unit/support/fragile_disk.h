/* A file system in memory that fails on demand, and that keeps only what was synced when the power
 * goes. There is one. Its files may be used from any thread. */
#pragma once
#include "base/buffer.h"
#include "io/file_system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern const FileSystem fragile_disk;

/* Forgets every file and fault. */
void fragile_disk_format(void);
/* Lets `change_count` writes, syncs and other changes pass, and fails the next; if `is_lasting`,
 * all later ones too. */
void fragile_disk_fail_after(size_t change_count, bool is_lasting);
/* Refuses any write that would take all files together past this size. */
void fragile_disk_fill_at(size_t capacity_bytes);
/* Ends the fault, and says whether it struck. */
bool fragile_disk_repair(void);
/* No file may be open. Of what was not synced, the seed picks the parts that survive. */
void fragile_disk_lose_power(uint64_t seed);

size_t fragile_disk_used_bytes(void);
size_t fragile_disk_count(const char *suffix);
/* The contents of the first file whose path ends so, to be damaged. */
Buffer *fragile_disk_contents(const char *suffix);
