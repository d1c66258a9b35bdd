/* What describes tables: the catalog's records, and the files of Iceberg and Paimon. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/query.h"
#include "base/status.h"
#include "catalog/catalog.h"
#include "catalog/change_codec.h"
#include "catalog/schema.h"
#include "connector/external/registry/definition.h"
#include "connector/iceberg/metadata/datum.h"
#include "connector/iceberg/metadata/manifest.h"
#include "connector/iceberg/metadata/metadata.h"
#include "connector/iceberg/metadata/schema.h"
#include "connector/paimon/metadata/manifest.h"
#include "connector/paimon/metadata/row.h"
#include "connector/paimon/metadata/schema.h"
#include "engine/access/accounts.h"
#include "engine/access/principal_codec.h"
#include "format/json_tree.h"
#include "io/mapping_cache.h"
#include "io/output.h"
#include "io/page_cache.h"
#include "load/routine/record.h"
#include "segment/segment.h"
#include "support/fuzz.h"
#include "table/entries.h"
#include "table/snapshot/builder.h"
#include "table/store.h"
#include "types/type.h"
#include "types/value.h"
#include "view/record.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A change is a byte for its kind, whose top bit removes, a varint for its id, and a counted body.
 * A kind of zero ends a commit, and the changes after it are made to its snapshot. */
static Status play_changes(SegmentHome *home, Arena *arena, Bytes input) {
    const uint8_t removal = 0x80;
    Reader reader = {.bytes = input};
    BuiltSnapshot built = {0};
    while (!reader.overrun) {
        SnapshotBuilder *builder = snapshot_builder_open(home, 1, "t", built.snapshot, arena);
        for (uint8_t kind = reader_u8(&reader); kind != 0; kind = reader_u8(&reader)) {
            CatalogChange change = {.record.key = {.kind = kind & ~removal, .name = ""},
                                    .removes = (kind & removal) != 0,
                                    .match = kind == removal ? MATCH_OWNER : MATCH_KEY};
            change.record.key.id = reader_varint(&reader);
            change.record.body = reader_counted(&reader);
            TRY(snapshot_builder_apply(builder, &change));
        }
        TRY(snapshot_builder_finish(builder, &built));
        const TableSchema *schema = snapshot_schema(built.snapshot);
        for (size_t index = 0; index < schema->column_count; index++) {
            type_name(schema->columns[index].type, arena);
        }
        TRY(arena_check(arena));
    }
    return OK;
}

static Status read_table_records(Query *query, Bytes input) {
    SegmentHome home = {.cache = page_cache_create(query->budget),
                        .mappings = mapping_cache_create(NULL, 1),
                        .budget = query->budget};
    Arena *arena = arena_create(query->budget);
    Status status = play_changes(&home, arena, input);
    arena_destroy(arena);
    mapping_cache_destroy(home.mappings);
    page_cache_destroy(home.cache);
    return status;
}

/* As a backup's manifest holds them. */
static Status read_changes(Query *query, Bytes input) {
    Reader reader = {.bytes = input};
    while (reader_remaining(&reader) > 0 && !reader.overrun) {
        CatalogChange change = change_decode(&reader, query->arena);
        ASSERT(reader.overrun || change.match < MATCH_COUNT);
    }
    return OK;
}

static Status read_user(Query *query, Bytes input) {
    Entry entry = {.kind = ENTRY_USER, .name = "a", .body = input};
    return principal_decode(&entry, query->arena, &(Principal){0});
}

static Status read_external_catalog(Query *query, Bytes input) {
    Entry entry = {.kind = ENTRY_CATALOG, .name = "a", .body = input};
    return catalog_definition_decode(&entry, query->arena, &(CatalogDefinition){0});
}

static Status read_view(Query *query, Bytes input) {
    return view_record_decode(input, query->arena, &(ViewRecord){0});
}

static Status read_job(Query *query, Bytes input) {
    return job_record_decode(input, query->arena, &(JobRecord){0});
}

/* A lake's input is JSON, a zero byte, and an Avro file of any of its kinds. */
static Bytes take_json(Bytes *input) {
    Bytes json = bytes_at(input->data, strnlen((const char *)input->data, input->length));
    size_t taken = LESSER(json.length + 1, input->length);
    *input = bytes_at(input->data + taken, input->length - taken);
    return json;
}

static void show_datum(Query *query, const IcebergField *field, Bytes datum) {
    Value value;
    if (datum.data != NULL && field->refusal == NULL && !type_is_nested(field->type)) {
        ASSERT(datum_show(query, field, datum, &value) == OK || status_message()[0] != '\0');
    }
}

static Status read_iceberg(Query *query, Bytes input) {
    const json_t *json = NULL;
    TableMetadata metadata = {0};
    TRY(json_read(take_json(&input), query->budget, query->arena, &json));
    TRY(metadata_of_json(json, query->arena, &metadata));
    ManifestEntries entries = {0};
    if (manifest_list_read(query, input, query->arena, &(ManifestFiles){0}) == OK) {
        return OK;
    }
    TRY(manifest_read(query, input, &(ManifestFile){0}, &metadata, query->arena, &entries));
    LIST_EACH (field, &metadata.current_schema->root.fields) {
        show_datum(query, field, field->default_datum);
        LIST_EACH (entry, &entries) {
            show_datum(query, field, entry_metrics(entry, field->id).lower);
            show_datum(query, field, entry_partition_datum(entry, 0));
        }
    }
    return OK;
}

static Status read_paimon(Query *query, Bytes input) {
    PaimonSchema schema = {0};
    TRY(paimon_schema_read(take_json(&input), query->budget, query->arena, &schema));
    ManifestInput manifest = {query, input, schema.partition, query->arena};
    PaimonEntries entries = {0};
    if (paimon_manifest_list_read(manifest, &(PaimonManifests){0}) == OK ||
        paimon_index_manifest_read(manifest, &(PaimonVectors){0}) == OK) {
        return OK;
    }
    TRY(paimon_manifest_read(manifest, &entries));
    Value *values = ARENA_ARRAY(query->arena, Value, schema.fields.count);
    LIST_EACH (entry, &entries) {
        TRY(binary_row_read(entry->statistics.low, schema.fields, values));
        binary_row_compare(schema.fields, values, values);
    }
    return OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const FuzzPart parts[] = {read_table_records, read_user,   read_external_catalog,
                                     read_view,          read_job,    read_iceberg,
                                     read_paimon,        read_changes};
    fuzz_parts(parts, COUNT_OF(parts), bytes_at(data, size));
    return 0;
}
