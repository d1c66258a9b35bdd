#include "engine/scan/permit.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/int128.h"
#include "base/settings.h"
#include "base/status.h"
#include "catalog/schema.h"
#include "io/output.h"
#include "table/loan.h"
#include "table/store.h"
#include "types/packed/items.h"
#include "types/type.h"
#include "types/value.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WORD_DIGITS = 16,
    SECRET_WORDS = 2,
    TOKEN_DIGITS = (1 + SECRET_WORDS) * WORD_DIGITS,
};

static const char *const kept_settings[] = {"time_zone", "sql_mode", "enable_strict_cast",
                                            "show_hidden_columns"};

/* The rows of a key must be folded together, so such a table is cut between keys. Any other is cut
 * by address, which is a row's place in the snapshot, and the same on every node. */
size_t split_column(const Snapshot *snapshot) {
    const TableSchema *schema = snapshot_schema(snapshot);
    return schema->model == MODEL_AGGREGATE ? 0 : schema->column_count;
}

static Layout cut_layout(const Snapshot *snapshot) {
    const TableSchema *schema = snapshot_schema(snapshot);
    size_t column = split_column(snapshot);
    return column < schema->column_count ? type_layout(schema->columns[column].type) : LAYOUT_I64;
}

static const char *spell_token(uint64_t id, const uint64_t secret[SECRET_WORDS], Arena *arena) {
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64, id, secret[0], secret[1]);
}

MUST_CHECK static Status write_settings(const Settings *settings, Arena *arena, Output *out) {
    for (size_t index = 0; index < COUNT_OF(kept_settings); index++) {
        const SettingDef *setting = NULL;
        TRY(settings_find(kept_settings[index], &setting));
        output_counted(out, bytes_of(settings_get(settings, setting, arena)));
    }
    return OK;
}

MUST_CHECK static Status read_settings(Reader *reader, Arena *arena, Settings *out) {
    for (size_t index = 0; index < COUNT_OF(kept_settings); index++) {
        const SettingDef *setting = NULL;
        TRY(settings_find(kept_settings[index], &setting));
        TRY(settings_set(out, setting, arena_text(arena, reader_counted(reader))));
    }
    return OK;
}

static void write_permit(const Permit *permit, Output *out) {
    const char *texts[] = {permit->user, permit->user_host, permit->table.database,
                           permit->table.name};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        output_counted(out, bytes_of(texts[index]));
    }
    output_varint(out, permit->user_serial);
    output_signed(out, permit->planned_us);
    output_counted(out, permit->sql);
    Layout layout = cut_layout(permit->snapshot);
    LIST_EACH (cut, &permit->cuts) {
        uint8_t number[sizeof cut->integer];
        if (layout != LAYOUT_STRING) {
            value_store(layout, cut, number);
        }
        output_counted(out, layout == LAYOUT_STRING ? cut->text
                                                    : bytes_at(number, layout_bytes(layout)));
    }
}

MUST_CHECK static Status read_permit(Reader *reader, Arena *arena, Permit *out) {
    const char **texts[] = {&out->user, &out->user_host, &out->table.database, &out->table.name};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        *texts[index] = arena_text(arena, reader_counted(reader));
    }
    out->user_serial = reader_varint(reader);
    out->planned_us = reader_signed(reader);
    out->sql = reader_counted(reader);
    Layout layout = cut_layout(out->snapshot);
    while (!reader->overrun && reader_remaining(reader) > 0) {
        Bytes cut = reader_counted(reader);
        reader->overrun |= layout != LAYOUT_STRING && cut.length != layout_bytes(layout);
        bool is_number = layout != LAYOUT_STRING && !reader->overrun;
        LIST_PUSH(arena, &out->cuts,
                  is_number ? value_load(layout, cut.data) : (Value){.text = cut});
    }
    return reader->overrun ? fail(ER_TABLE_CORRUPT, "The record of the plan is damaged") : OK;
}

Status permit_issue(Store *store, const Permit *permit, int64_t life_us, Arena *arena,
                    const char **token) {
    uint64_t secret[SECRET_WORDS];
    if (getentropy(secret, sizeof secret) != 0) {
        return fail(ER_UNKNOWN, "The system has no source of random numbers");
    }
    CLEANUP(output_free) Output note = {.buffer.budget = arena_budget(arena)};
    output_u64le(&note, secret[0]);
    output_u64le(&note, secret[1]);
    TRY(write_settings(&permit->settings, arena, &note));
    write_permit(permit, &note);
    TRY(note.status);
    uint64_t id = 0;
    TRY(store_lend(store, (Loan){permit->snapshot, buffer_bytes(&note.buffer)}, life_us, &id));
    *token = spell_token(id, secret, arena);
    return OK;
}

/* Its time does not depend on where they differ. */
static bool is_same_token(const uint8_t *given, const char *right) {
    unsigned difference = 0;
    for (size_t index = 0; index < TOKEN_DIGITS; index++) {
        difference |= given[index] ^ (uint8_t)right[index];
    }
    return difference == 0;
}

MUST_CHECK static Status refuse_token(void) {
    return fail(ER_ACCESS_DENIED, "The plan is unknown, or has expired: ask for a new one");
}

Status permit_redeem(Store *store, Bytes token, Arena *arena, Permit *out) {
    if (token.length != TOKEN_DIGITS) {
        return refuse_token();
    }
    uint64_t id = strtoull(arena_text(arena, bytes_at(token.data, WORD_DIGITS)), NULL, 16);
    Loan loan;
    Status status = store_borrow(store, id, arena, &loan);
    TRY(status == ER_KEY_NOT_FOUND ? refuse_token() : status);
    Reader note = reader_over(loan.note.data, loan.note.length);
    uint64_t secret[SECRET_WORDS];
    secret[0] = reader_u64le(&note);
    secret[1] = reader_u64le(&note);
    if (note.overrun || !is_same_token(token.data, spell_token(id, secret, arena))) {
        return refuse_token();
    }
    *out = (Permit){.snapshot = loan.snapshot, .settings = out->settings};
    TRY(read_settings(&note, arena, &out->settings));
    return read_permit(&note, arena, out);
}
