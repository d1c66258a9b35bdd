/* What the files of the connector for text files share. */
#pragma once
#include "connector/connector.h"
#include "connector/file/file_set.h"
#include "connector/file/text/relation.h"
#include "connector/text/options.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TextSource {
    const FileSet *set;
    TextOptions options;
    size_t field_count; /* The relation's first columns. Partition keys follow. */
    bool has_guessed_types;
    uint64_t title_lines; /* Found above the names. */
    TextPreamble preamble;
} TextSource;

extern const Connector text_file_connector;
