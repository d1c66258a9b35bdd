/* The SHOW statements about the server. */
#include "base/arena.h"
#include "base/budget.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/query.h"
#include "base/settings.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h"
#include "engine/statement/listing.h"
#include "engine/statement/show.h"
#include "engine/statement/statement.h"
#include "engine/statement/variables.h"
#include "sql/ast_statement.h"
#include "table/store.h"
#include "types/utf8.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    BRIEF_INFO_BYTES = 100,
    FULL_INFO_BYTES = 65535,
};

static int compare_names(const void *left, const void *right) {
    return strcmp(((const SettingDef *)left)->name, ((const SettingDef *)right)->name);
}

Status show_variables(const AstShow *show, Listing *listing) {
    Arena *arena = listing->statement->query->arena;
    Settings settings = variables_settings(listing->statement->session, show->is_global);
    size_t count = 0;
    const SettingDef *all = settings_all(&count);
    SettingDef *sorted = arena_copy(arena, all, count * sizeof *all);
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (const SettingDef *setting = sorted; setting < sorted + count; setting++) {
        const char *values[] = {settings_get(&settings, setting, arena), setting->initial};
        listing_add(listing, setting->name);
        for (size_t index = 0; index < COUNT_OF(values); index++) {
            const char *truth = *values[index] == '1' ? "true" : "false";
            listing_add(listing, setting->kind == SETTING_BOOLEAN ? truth : values[index]);
        }
        listing_add(listing, strcmp(values[0], values[1]) != 0 ? "1" : "0");
    }
    return OK;
}

static void add_figure(Listing *listing, const char *name, uint64_t figure) {
    listing_add(listing, name);
    listing_add(listing, arena_printf(listing->statement->query->arena, "%" PRIu64, figure));
}

Status show_status(const AstShow *show, Listing *listing) {
    (void)show;
    Engine *engine = listing->statement->session->engine;
    add_figure(listing, "Memory_cache_bytes", store_cache_bytes(engine->store));
    add_figure(listing, "Memory_limit_bytes", engine->process.limit_bytes);
    add_figure(listing, "Memory_peak_bytes", atomic_load(&engine->process.peak_bytes));
    add_figure(listing, "Memory_query_bytes", atomic_load(&engine->work.used_bytes));
    LOCK_GUARD(&engine->lock);
    size_t session_count = 0;
    size_t running_count = 0;
    for (const Session *session = engine->sessions; session != NULL; session = session->next) {
        session_count++;
        running_count += session->query != NULL;
    }
    add_figure(listing, "Questions", engine->statement_count);
    add_figure(listing, "Threads_connected", session_count);
    add_figure(listing, "Threads_running", running_count);
    add_figure(listing, "Uptime",
               (uint64_t)((clock_now_ns() - engine->started_ns) / NS_PER_SECOND));
    return OK;
}

static void add_copy(Listing *listing, const char *text) {
    Arena *arena = listing->statement->query->arena;
    listing_add(listing, text != NULL ? arena_text(arena, bytes_of(text)) : NULL);
}

Status show_processlist(const AstShow *show, Listing *listing) {
    Engine *engine = listing->statement->session->engine;
    size_t info_bytes = show->is_full ? FULL_INFO_BYTES : BRIEF_INFO_BYTES;
    LOCK_GUARD(&engine->lock);
    int64_t now_ns = clock_now_ns();
    for (const Session *session = engine->sessions; session != NULL; session = session->next) {
        listing_add_number(listing, session->id);
        add_copy(listing, session->user);
        add_copy(listing, session->client.address);
        add_copy(listing, session->database);
        listing_add(listing, session->query != NULL ? "Query" : "Sleep");
        listing_add_number(listing, (uint64_t)((now_ns - session->since_ns) / NS_PER_SECOND));
        if (session->query != NULL) {
            listing_add(listing, "running");
            listing_add(listing, arena_text(listing->statement->query->arena,
                                            utf8_cut(session->description, info_bytes)));
        }
        listing_end_row(listing);
    }
    return OK;
}
