#include "catalog/change_codec.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "catalog/catalog.h"
#include "io/output.h"

#include <stddef.h>
#include <stdint.h>

void change_encode(Output *output, const CatalogChange *change) {
    const RecordKey *key = &change->record.key;
    output_u8(output, change->removes ? 1 + change->match : 0);
    output_varint(output, key->owner_id);
    output_u8(output, key->kind);
    output_varint(output, key->id);
    output_varint(output, key->version);
    output_counted(output, bytes_of(key->name != NULL ? key->name : ""));
    output_signed(output, change->record.expires_us);
    output_counted(output, change->record.body);
}

CatalogChange change_decode(Reader *reader, Arena *arena) {
    uint8_t action = reader_u8(reader);
    reader->overrun |= action > MATCH_COUNT;
    CatalogChange change = {.removes = action > 0};
    change.match = action > 0 && !reader->overrun ? action - 1 : MATCH_KEY;
    RecordKey *key = &change.record.key;
    key->owner_id = reader_varint(reader);
    key->kind = reader_u8(reader);
    key->id = reader_varint(reader);
    key->version = reader_varint(reader);
    Bytes name = reader_counted(reader);
    key->name = name.length > 0 ? arena_text(arena, name) : "";
    change.record.expires_us = reader_signed(reader);
    change.record.body = reader_counted(reader);
    return change;
}
