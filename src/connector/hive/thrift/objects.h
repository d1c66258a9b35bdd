/* The metastore's objects, copied out of its replies. Each call fails if `value` is NULL or has
 * another shape. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "connector/hive/metastore.h"
#include "format/thrift/wire.h"
#include "table/store.h"

MUST_CHECK Status thrift_read_names(const WireValue *value, Arena *arena, NameList *out);
MUST_CHECK Status thrift_read_table(const WireValue *value, Arena *arena, HiveTable *out);
MUST_CHECK Status thrift_read_partitions(const WireValue *value, Arena *arena, HivePartitions *out);
