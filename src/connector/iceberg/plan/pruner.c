/* Filters are not projected through transforms. Each partition value, or range of them, is turned
 * back into bounds on its source column, and the engine judges the filters by those. Only buckets
 * have no such bounds. */
#include "connector/iceberg/plan/pruner.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/int128.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "connector/connector.h"
#include "connector/external/interface.h"
#include "connector/external/request.h"
#include "connector/iceberg/metadata/datum.h"
#include "connector/iceberg/metadata/manifest.h"
#include "connector/iceberg/metadata/metadata.h"
#include "connector/iceberg/metadata/schema.h"
#include "connector/iceberg/table.h"
#include "expr/expr.h"
#include "expr/verdict.h"
#include "format/columnar/moments.h"
#include "format/orc/orc.h"
#include "function/sketch/murmur.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define US_PER_HOUR (3600 * US_PER_SECOND)

enum {
    EPOCH_YEAR = 1970,
    ORC_SLACK_US = 1000,    /* Some writers keep an ORC timestamp's bounds to the millisecond. */
    PREFIX_BYTES_MAX = 255, /* Of a truncated string that prunes. */
};

/* The type of a bucket's number, and of a count of years, months, days or hours. */
static const IcebergField ORDINAL = {.type.id = TYPE_INT};

typedef struct FilteredColumn {
    size_t position;
    const IcebergField *field;
    uint8_t ceiling[PREFIX_BYTES_MAX + 1];
    int64_t bucket_count; /* Zero unless its rows lie in the buckets that the next two bound. */
    Int128 lowest_bucket;
    Int128 highest_bucket;
} FilteredColumn;

struct Pruner {
    const SplitRequest *request;
    const TableMetadata *metadata;
    TimeZone zone;
    LIST(FilteredColumn) columns;
    Bounds *bounds; /* For each column of the table. */
};

Status pruner_open(Query *query, const SplitRequest *request, Pruner **out) {
    const IcebergTable *table = request->table->own;
    Pruner *pruner = ARENA_NEW(query->arena, Pruner);
    *pruner = (Pruner){request, table->metadata,
                       .bounds = ARENA_ARRAY(query->arena, Bounds, request->table->column_count)};
    ColumnList ids = {0};
    LIST_EACH (filter, &request->scan->filters) {
        expr_collect_columns(query->arena, *filter, &ids);
    }
    LIST_EACH (id, &ids) {
        size_t position = request_position(request, *id);
        const IcebergField *field = &table->schema->root.fields.items[position];
        if (!type_is_nested(field->type)) {
            LIST_PUSH(query->arena, &pruner->columns, {.position = position, .field = field});
        }
    }
    *out = pruner;
    return time_zone_find(bytes_of(query->settings->time_zone), &pruner->zone);
}

static Bounds decode_bounds(const IcebergField *field, Metrics metrics) {
    Bounds bounds = {.no_nulls = metrics.null_count == 0};
    /* Writers differ on the order of UUIDs. */
    bounds.has_range = !field_is(field, TRAIT_UUID) &&
                       datum_decode(field, metrics.lower, &bounds.low) &&
                       datum_decode(field, metrics.upper, &bounds.high);
    if (bounds.has_range && type_is_float(field->type)) {
        bounds.has_range = !isnan(bounds.low.real) && !isnan(bounds.high.real);
        bounds.high.real = metrics.nan_count == 0 ? bounds.high.real : NAN;
    }
    bounds.has_range =
        bounds.has_range && value_compare(type_layout(field->type), &bounds.low, &bounds.high) <= 0;
    return bounds;
}

/* From raw values to those that a scan gives. A date outside the calendar becomes NULL there. */
static Bounds show_bounds(const Pruner *pruner, const IcebergField *field, Bounds raw) {
    if (!type_is_temporal(field->type)) {
        return raw;
    }
    Int128 low = raw.low.integer;
    Int128 high = raw.high.integer;
    if (!raw.has_range || low < INT64_MIN || high > INT64_MAX) {
        return (Bounds){0};
    }
    if (field->type.id == TYPE_DATE) {
        return low >= DATE_LOWEST && high <= DATE_HIGHEST ? raw : (Bounds){0};
    }
    moments_to_bounds((int64_t)low, (int64_t)high, field_time_scale(field, pruner->zone), &raw);
    return raw;
}

static void narrow(const Pruner *pruner, const FilteredColumn *column, Bounds raw) {
    Bounds other = show_bounds(pruner, column->field, raw);
    Bounds *bounds = &pruner->bounds[column->position];
    Layout layout = type_layout(column->field->type);
    bounds->no_nulls |= other.no_nulls;
    if (!other.has_range) {
        return;
    }
    if (!bounds->has_range || value_compare(layout, &other.low, &bounds->low) > 0) {
        bounds->low = other.low;
    }
    if (!bounds->has_range || value_compare(layout, &other.high, &bounds->high) < 0) {
        bounds->high = other.high;
    }
    bounds->has_range = true;
}

/* In microseconds. False if it lies outside the calendar. */
static bool start_of_period(Transform transform, Int128 ordinal, Int128 *out) {
    if (transform == TRANSFORM_DAY || transform == TRANSFORM_HOUR) {
        *out = ordinal * (transform == TRANSFORM_DAY ? US_PER_DAY : US_PER_HOUR);
        return true;
    }
    Int128 month = (ordinal * (transform == TRANSFORM_YEAR ? 12 : 1)) + (EPOCH_YEAR * 12);
    CivilDate date = {(int32_t)(month / 12), (int32_t)(month % 12) + 1, 1};
    if (month < 0 || month > INT32_MAX || !calendar_is_valid(date)) {
        return false;
    }
    *out = (Int128)calendar_days(date) * US_PER_DAY;
    return true;
}

/* Early writers put a time from before 1970 into the period after its own. */
static bool widen_periods(const IcebergField *field, Transform transform, Bounds *bounds) {
    Int128 *low = &bounds->low.integer;
    Int128 *high = &bounds->high.integer;
    if (!start_of_period(transform, *low - (*low <= 0), low) ||
        !start_of_period(transform, *high + 1, high)) {
        return false;
    }
    if (field->type.id == TYPE_DATE) {
        *low /= US_PER_DAY;
        *high /= US_PER_DAY;
    } else if (field_is(field, TRAIT_NANOSECONDS)) {
        *low *= NS_PER_US;
        *high *= NS_PER_US;
    }
    *high -= 1;
    return field->type.id == TYPE_DATETIME ||
           (field->type.id == TYPE_DATE && transform != TRANSFORM_HOUR);
}

static bool widen_truncations(FilteredColumn *column, int64_t width, Bounds *bounds) {
    Type type = column->field->type;
    if (type_is_exact(type)) {
        bounds->high.integer += width - 1;
        /* Writers truncate the lowest integers to a value that wraps round to the highest. */
        bool may_wrap = (bounds->low.integer <= INT32_MAX && bounds->high.integer > INT32_MAX) ||
                        bounds->high.integer > INT64_MAX || width > INT32_MAX / 2;
        return type.id == TYPE_DECIMAL || !may_wrap;
    }
    Bytes prefix = bounds->high.text;
    if (!type_is_text(type) || column->field->traits != 0 || prefix.length > PREFIX_BYTES_MAX) {
        return false;
    }
    memcpy(column->ceiling, prefix.data, prefix.length);
    column->ceiling[prefix.length] = UINT8_MAX; /* Which no UTF-8 text has. */
    bounds->high.text = bytes_at(column->ceiling, prefix.length + 1);
    return true;
}

static void apply_partition(const Pruner *pruner, FilteredColumn *column, const SpecField *part,
                            Metrics values) {
    Transform transform = part->transform;
    bool keeps_type = transform == TRANSFORM_IDENTITY || transform == TRANSFORM_TRUNCATE;
    if (values.null_count > 0 && values.lower.data == NULL && values.upper.data == NULL &&
        (values.nan_count == 0 || !type_is_float(column->field->type))) {
        pruner->bounds[column->position].only_nulls = true;
        return;
    }
    Bounds bounds = decode_bounds(keeps_type ? column->field : &ORDINAL, values);
    if (bounds.has_range && transform == TRANSFORM_BUCKET) {
        column->bucket_count = part->width;
        column->lowest_bucket = bounds.low.integer;
        column->highest_bucket = bounds.high.integer;
        bounds.has_range = false;
    } else if (bounds.has_range && transform == TRANSFORM_TRUNCATE) {
        /* The ceiling has room for one, should a spec truncate the column twice. */
        bounds.has_range = !pruner->bounds[column->position].has_range &&
                           widen_truncations(column, part->width, &bounds);
    } else if (bounds.has_range && !keeps_type) {
        bounds.has_range = widen_periods(column->field, transform, &bounds);
    }
    narrow(pruner, column, bounds);
}

static bool bucket_may_hold(const Pruner *pruner, const FilteredColumn *column,
                            const Value *value) {
    const IcebergField *field = column->field;
    TimeZone zone = field_time_scale(field, pruner->zone).zone;
    if (zone.rules != NULL || field_is(field, TRAIT_NANOSECONDS | TRAIT_UUID) ||
        type_is_float(field->type)) {
        return true;
    }
    uint8_t room[sizeof(Int128)];
    int64_t number = (int64_t)(value->integer - (zone.offset_seconds * US_PER_SECOND));
    Bytes datum = type_is_text(field->type) ? value->text : bytes_at(&number, sizeof number);
    datum = field->type.id == TYPE_DECIMAL ? datum_of_decimal(value->integer, room) : datum;
    int64_t bucket = (murmur3_32(datum, 0) & INT32_MAX) % column->bucket_count;
    return bucket >= column->lowest_bucket && bucket <= column->highest_bucket;
}

/* Or NULL, if the filter does not test a column with known buckets for being one of its constants.
 */
static const FilteredColumn *bucketed_column(const Pruner *pruner, const Expr *filter) {
    bool is_equality =
        expr_compares_column_to_constant(filter) &&
        (filter->comparison == COMPARE_EQUAL || filter->comparison == COMPARE_NULL_SAFE_EQUAL);
    if (!is_equality && (filter->kind != EXPR_IN || filter->operands[0]->kind != EXPR_COLUMN)) {
        return NULL;
    }
    size_t position = request_position(pruner->request, filter->operands[0]->column);
    LIST_EACH (column, &pruner->columns) {
        if (column->position == position && column->bucket_count > 0) {
            return column;
        }
    }
    return NULL;
}

static bool buckets_may_pass(const Pruner *pruner, const Expr *filter) {
    if (filter->kind == EXPR_AND || filter->kind == EXPR_OR) {
        bool settling = filter->kind == EXPR_OR;
        for (size_t index = 0; index < filter->operand_count; index++) {
            if (buckets_may_pass(pruner, filter->operands[index]) == settling) {
                return settling;
            }
        }
        return !settling;
    }
    const FilteredColumn *column = bucketed_column(pruner, filter);
    for (size_t index = 1; column != NULL && index < filter->operand_count; index++) {
        if (bucket_may_hold(pruner, column, &filter->operands[index]->value)) {
            return true;
        }
    }
    return column == NULL;
}

static void apply_metrics(const Pruner *pruner, const FilteredColumn *column,
                          const ManifestEntry *entry) {
    Metrics metrics = entry_metrics(entry, column->field->id);
    Bounds bounds = decode_bounds(column->field, metrics);
    if (entry->format == &orc_format && column->field->type.id == TYPE_DATETIME) {
        Int128 slack = ORC_SLACK_US * (field_is(column->field, TRAIT_NANOSECONDS) ? NS_PER_US : 1);
        bounds.low.integer -= slack;
        bounds.high.integer += slack;
    }
    narrow(pruner, column, bounds);
    pruner->bounds[column->position].only_nulls |=
        metrics.null_count > 0 && metrics.null_count == entry->row_count;
}

static Metrics partition_of_entry(const ManifestEntry *entry, size_t rank) {
    Bytes datum = entry_partition_datum(entry, rank);
    return (Metrics){.null_count = datum.data == NULL, .lower = datum, .upper = datum};
}

/* Of the manifest or the entry, whichever is given. */
static bool may_pass(Pruner *pruner, const PartitionSpec *spec, const ManifestFile *manifest,
                     const ManifestEntry *entry) {
    LIST_EACH (column, &pruner->columns) {
        pruner->bounds[column->position] = (Bounds){0};
        column->bucket_count = 0;
        for (size_t rank = 0; rank < spec->fields.count; rank++) {
            const SpecField *part = &spec->fields.items[rank];
            if (part->source_id == column->field->id && part->transform < TRANSFORM_VOID) {
                apply_partition(pruner, column, part,
                                entry != NULL ? partition_of_entry(entry, rank)
                                              : manifest->summaries.items[rank]);
            }
        }
        /* A path key's value is the partition's, whatever the file holds. */
        if (entry != NULL && spec_identity_of(spec, column->field->id) == NULL) {
            apply_metrics(pruner, column, entry);
        }
    }
    LIST_EACH (filter, &pruner->request->scan->filters) {
        if (!buckets_may_pass(pruner, *filter)) {
            return false;
        }
    }
    return request_may_pass(pruner->request, pruner->bounds);
}

bool pruner_keeps_manifest(Pruner *pruner, const ManifestFile *manifest) {
    const PartitionSpec *spec = metadata_spec(pruner->metadata, manifest->spec_id);
    return spec == NULL || spec->fields.count != manifest->summaries.count ||
           may_pass(pruner, spec, manifest, NULL);
}

bool pruner_keeps_file(Pruner *pruner, const ManifestEntry *entry) {
    const PartitionSpec *spec = metadata_spec(pruner->metadata, entry->spec_id);
    return spec == NULL || may_pass(pruner, spec, NULL, entry);
}
