/* A table's schema as the catalog stores it. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "catalog/partition.h"
#include "catalog/schema.h"
#include "io/output.h"

#include <stdbool.h>

void schema_encode(Output *output, const TableSchema *schema);
/* Everything that `*out` points to lies in `arena`. */
MUST_CHECK Status schema_decode(Bytes stored, Arena *arena, TableSchema *out);
/* Whether a segment of one means just the same in the other. Any two views do. */
bool schema_stores_alike(const TableSchema *left, const TableSchema *right);

/* All but its id. */
void partition_encode(Output *output, const PartitionScheme *scheme, const PartitionDef *partition);
/* Bytes that make no sense overrun the reader. */
PartitionDef partition_decode(Reader *reader, const PartitionScheme *scheme, Arena *arena);
