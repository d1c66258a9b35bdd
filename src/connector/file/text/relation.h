/* CSV and JSON files as a relation. */
#pragma once
#include "base/query.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/file/file_set.h"
#include "connector/text/options.h"

/* The lines that were guessed to be no rows, as they stand in the file. NULL or empty for none. */
typedef struct TextPreamble {
    const char *title;
    const char *header;
} TextPreamble;

/* Takes a relation of any kind. */
TextPreamble relation_preamble(const Relation *relation);

/* The first rows give the columns, which are all STRING as in Doris, unless `schema` lists them as
 * "name:type;...". With no "format" among the options, those rows also give the syntax and types.
 */
MUST_CHECK Status relation_of_text_files(Query *query, const FileSet *set, OptionSource options,
                                         const char *schema, const Relation **out);
/* For files whose columns are known. The last of `columns` are the set's keys. */
const Relation *relation_of_declared_text(Query *query, const FileSet *set, ColumnDefs columns,
                                          const TextOptions *options);
