/* What the fuzz targets share. Any input may be refused, but none may crash, hang, leak, pass its
 * budget, or give a value that its type cannot hold. */
#pragma once
#include "base/budget.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "connector/text/row_parser.h"
#include "engine/engine.h"
#include "format/columnar/column_file.h"
#include "types/type.h"
#include "vector/vector.h"

#include <stddef.h>
#include <stdint.h>

enum {
    FUZZ_BUDGET_BYTES = 32 << 20
};

/* A load's header. A list of them ends with a NULL name. */
typedef struct FuzzOption {
    const char *name;
    const char *value;
} FuzzOption;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One of the small parsers that share a target. */
typedef Status (*FuzzPart)(Query *query, Bytes input);
/* The first byte picks the part that gets the rest. */
void fuzz_parts(const FuzzPart *parts, size_t part_count, Bytes input);

/* Opens an engine on first use, and closes it at exit. The process can make no socket from then on,
 * and statements reach no file, whatever the input asks for. */
Engine *fuzz_engine(void);
/* Runs statements as root. The user `guest` may do anything in the database `db`, and no more. */
void fuzz_administer(const char *sql);

void fuzz_check_values(Type type, const Vector *values, size_t row_count);
/* Reads each column of the file. */
void fuzz_column_file(const ColumnFormat *format, Bytes file);
/* Parses the body in small chunks, and checks each value. */
MUST_CHECK Status fuzz_parse_text(const RowRules *rules, Bytes body, Budget *budget);
/* Parses the body as a load does, into one column of each of several types: a, b, c and so on. */
void fuzz_text_load(const FuzzOption *options, Bytes body);
