#include "connector/file/local.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/file/columns/relation.h"
#include "connector/file/file_set.h"
#include "connector/file/root.h"
#include "connector/file/text/relation.h"
#include "connector/text/options.h"
#include "format/columnar/column_file.h"
#include "format/columnar/formats.h"
#include "format/columnar/input.h"
#include "sql/ast.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

enum {
    SIGNATURE_BYTES = 8
};

static const char *const OWN_PROPERTIES[] = {
    "file_path",
    "format",
    "path_partition_keys",
    "csv_schema",
    "string_columns",
    /* Hints for a JSON parser that has no need of them. */
    "fuzzy_parse",
    "num_as_string",
    /* These say which node of a cluster has the files. */
    "backend_id",
    "shared_storage",
};

/* The last one counts. NULL if there is none, or it is empty. */
static const char *find_property(AstPropertyList properties, const char *name) {
    const char *value = NULL;
    LIST_EACH (property, &properties) {
        value = strcasecmp(property->name, name) == 0 && property->value[0] != '\0'
                    ? property->value
                    : value;
    }
    return value;
}

static const char *find_option(const void *properties, const char *name) {
    return find_property(*(const AstPropertyList *)properties, name);
}

Status file_properties_check(AstPropertyList properties) {
    LIST_EACH (property, &properties) {
        bool is_known = text_options_have(property->name);
        for (size_t index = 0; index < COUNT_OF(OWN_PROPERTIES); index++) {
            is_known |= strcasecmp(OWN_PROPERTIES[index], property->name) == 0;
        }
        if (!is_known) {
            return fail(ER_WRONG_ARGUMENTS, "The table function has no property '%s'",
                        property->name);
        }
    }
    return OK;
}

/* Leaves `*out` alone for what is no column file. */
MUST_CHECK static Status recognize_format(Query *query, SetFile *file, const char **out) {
    static const struct {
        const char *signature;
        const char *format;
    } signatures[] = {{"PAR1\x15", "parquet"}, {"ARROW1", "arrow"}, {"\xff\xff\xff\xff", "arrow"}};
    const char *dot = strrchr(file->input.name, '.');
    if (dot != NULL && column_format_named(dot + 1) != NULL) {
        *out = dot + 1;
        return OK;
    }
    CLEANUP(buffer_free) Buffer start = {.budget = query->budget};
    TRY(set_file_hold(file));
    Status status =
        random_input_read(&file->input, 0, LESSER(file->input.size_bytes, SIGNATURE_BYTES), &start);
    set_file_release(file);
    for (size_t index = 0; status == OK && index < COUNT_OF(signatures); index++) {
        Bytes signature = bytes_of(signatures[index].signature);
        if (bytes_equal(bytes_at(start.data, LESSER(start.size, signature.length)), signature)) {
            *out = signatures[index].format;
        }
    }
    return status;
}

Status relation_of_local_files(Query *query, const FileRoot *root, AstPropertyList properties,
                               const Relation **out) {
    TRY(file_properties_check(properties));
    const char *pattern = find_property(properties, "file_path");
    if (pattern == NULL) {
        return fail(ER_WRONG_ARGUMENTS, "local() needs the property \"file_path\"");
    }
    FoundFiles found;
    TRY(file_root_match(root, pattern, query->arena, &found));
    return relation_of_found_files(query, pattern, found, properties, out);
}

Status relation_of_found_files(Query *query, const char *name, FoundFiles found,
                               AstPropertyList properties, const Relation **out) {
    FileSet *set = NULL;
    TRY(file_set_open(query, name, found, find_property(properties, "path_partition_keys"), &set));
    return relation_of_file_set(query, set, properties, out);
}

Status relation_of_file_set(Query *query, FileSet *set, AstPropertyList properties,
                            const Relation **out) {
    TRY(file_properties_check(properties));
    const char *format = find_property(properties, "format");
    if (format == NULL) {
        TRY(set_file_blame(set->files, recognize_format(query, set->files, &format)));
    }
    const ColumnFormat *columns = format != NULL ? column_format_named(format) : NULL;
    if (columns == NULL) {
        OptionSource options = {.noun = "Property", .find = find_option, .context = &properties};
        return relation_of_text_files(query, set, options, find_property(properties, "csv_schema"),
                                      out);
    }
    return relation_of_column_files(query, columns, set, query->settings->enable_strict_cast, out);
}
