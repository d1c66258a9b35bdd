/* Changes to records as bytes, for backups and for the other nodes of a cluster. */
#pragma once
#include "base/arena.h"
#include "base/bytes.h"
#include "catalog/catalog.h"
#include "io/output.h"

void change_encode(Output *output, const CatalogChange *change);
/* The body is borrowed from the reader. Bytes that make no sense overrun it. */
CatalogChange change_decode(Reader *reader, Arena *arena);
