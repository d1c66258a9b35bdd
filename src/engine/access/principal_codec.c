/* Numbers are little-endian. A text is its length plus one in 32 bits, or zero for none, and then
 * its bytes. */
#include "engine/access/principal_codec.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/access/accounts.h"
#include "engine/access/password.h"
#include "sql/privilege.h"
#include "table/entries.h"
#include "table/store.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    IS_LOCKED = 1 << 0,
    HAS_NATIVE = 1 << 1,
    HAS_SHA2 = 1 << 2,
};

static void write_number(Text *out, uint64_t number, size_t width_bytes) {
    text_append_bytes(out, bytes_at(&number, width_bytes));
}

static void write_text(Text *out, const char *text) {
    write_number(out, text != NULL ? strlen(text) + 1 : 0, 4);
    text_append(out, text != NULL ? text : "");
}

Entry principal_encode(const Principal *principal, Arena *arena) {
    const Verifier *verifier = &principal->verifier;
    Text body = {.arena = arena};
    write_number(&body, FORMAT_VERSION, 1);
    write_text(&body, principal->name);
    write_text(&body, principal->host);
    write_text(&body, principal->comment);
    write_number(&body, principal->serial, 8);
    write_number(&body,
                 (principal->is_locked ? IS_LOCKED : 0) | (verifier->has_native ? HAS_NATIVE : 0) |
                     (verifier->has_sha2 ? HAS_SHA2 : 0),
                 1);
    text_append_bytes(&body, bytes_at(verifier->native, verifier->has_native ? SHA1_BYTES : 0));
    text_append_bytes(&body, bytes_at(verifier->sha2, verifier->has_sha2 ? SHA256_BYTES : 0));
    write_number(&body, principal->roles.count, 4);
    LIST_EACH (role, &principal->roles) {
        write_text(&body, *role);
    }
    write_number(&body, principal->grants.count, 4);
    LIST_EACH (grant, &principal->grants) {
        write_number(&body, grant->privileges, 4);
        write_text(&body, grant->database);
        write_text(&body, grant->table);
    }
    bool is_user = principal->host != NULL;
    return (Entry){.kind = is_user ? ENTRY_USER : ENTRY_ROLE,
                   .name = is_user ? arena_printf(arena, "%s@%s", principal->name, principal->host)
                                   : principal->name,
                   .body = bytes_at(body.data, body.length),
                   .is_removed = principal->is_removed};
}

static const char *read_text(Reader *reader, Arena *arena) {
    uint32_t length = reader_u32le(reader);
    return length > 0 ? arena_text(arena, reader_slice(reader, length - 1)) : NULL;
}

static bool read_hash(Reader *reader, bool is_present, size_t length, uint8_t *out) {
    for (size_t index = 0; is_present && index < length; index++) {
        out[index] = reader_u8(reader);
    }
    return is_present;
}

Status principal_decode(const Entry *entry, Arena *arena, Principal *out) {
    Reader reader = reader_over(entry->body.data, entry->body.length);
    bool is_sound = reader_u8(&reader) == FORMAT_VERSION;
    *out = (Principal){0};
    out->name = read_text(&reader, arena);
    out->host = read_text(&reader, arena);
    out->comment = read_text(&reader, arena);
    out->serial = reader_u64le(&reader);
    uint8_t flags = reader_u8(&reader);
    Verifier *verifier = &out->verifier;
    out->is_locked = (flags & IS_LOCKED) != 0;
    verifier->has_native = read_hash(&reader, flags & HAS_NATIVE, SHA1_BYTES, verifier->native);
    verifier->has_sha2 = read_hash(&reader, flags & HAS_SHA2, SHA256_BYTES, verifier->sha2);
    for (uint32_t left = reader_u32le(&reader); left > 0 && is_sound; left--) {
        const char *role = read_text(&reader, arena);
        is_sound = role != NULL && out->host != NULL;
        LIST_PUSH(arena, &out->roles, role);
    }
    for (uint32_t left = reader_u32le(&reader); left > 0 && is_sound && !reader.overrun; left--) {
        Grant grant = {.privileges = reader_u32le(&reader)};
        grant.database = read_text(&reader, arena);
        grant.table = read_text(&reader, arena);
        LIST_PUSH(arena, &out->grants, grant);
    }
    if (!is_sound || reader.overrun || reader_remaining(&reader) > 0 || out->name == NULL ||
        out->comment == NULL || (out->host != NULL) != (entry->kind == ENTRY_USER)) {
        return fail(ER_TABLE_CORRUPT, "The account '%s' is damaged, or of a later format",
                    entry->name);
    }
    return OK;
}
