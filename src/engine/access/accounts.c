#include "engine/access/accounts.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/database_name.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/access/principal_codec.h"
#include "sql/privilege.h"
#include "table/entries.h"
#include "table/lock.h"
#include "table/store.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Either may be NULL. */
static bool is_same_name(const char *left, const char *right) {
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

Grant *grants_find(const GrantList *grants, Grant level) {
    LIST_EACH (grant, grants) {
        if (is_same_name(grant->database, level.database) &&
            is_same_name(grant->table, level.table)) {
            return grant;
        }
    }
    return NULL;
}

void grants_add(GrantList *grants, Arena *arena, Grant grant) {
    Grant *found = grants_find(grants, grant);
    if (found != NULL) {
        found->privileges |= grant.privileges;
    } else {
        LIST_PUSH(arena, grants, grant);
    }
}

bool principal_is_built_in(const Principal *principal) {
    if (principal->host != NULL) {
        return strcmp(principal->name, ROOT_USER) == 0;
    }
    return strcmp(principal->name, ROOT_ROLE) == 0 || strcmp(principal->name, ADMIN_ROLE) == 0;
}

const char *principal_text(const Principal *principal, Arena *arena) {
    return principal->host != NULL
               ? arena_printf(arena, "'%s'@'%s'", principal->name, principal->host)
               : arena_printf(arena, "role '%s'", principal->name);
}

Principal *accounts_add(Accounts *accounts, const char *name, const char *host) {
    Principal *principal = ARENA_NEW(accounts->arena, Principal);
    principal->name = arena_text(accounts->arena, bytes_of(name));
    principal->host = host != NULL ? arena_text(accounts->arena, bytes_of(host)) : NULL;
    principal->comment = "";
    LIST_PUSH(accounts->arena, &accounts->principals, principal);
    return principal;
}

Principal *accounts_find(const Accounts *accounts, const char *name, const char *host) {
    LIST_EACH (principal, &accounts->principals) {
        if (strcmp((*principal)->name, name) == 0 && is_same_name((*principal)->host, host)) {
            return *principal;
        }
    }
    return NULL;
}

/* Zero if it does not fit, and more the fewer characters are left to wildcards. */
static size_t closeness(const char *host, const char *address) {
    if (strcmp(host, "localhost") == 0) {
        bool is_local = strcmp(address, "127.0.0.1") == 0 || strcmp(address, "::1") == 0;
        return is_local ? SIZE_MAX - 1 : 0;
    }
    char pattern[HOST_BYTES_MAX + 1] = {0};
    size_t fixed_count = 0;
    for (size_t index = 0; index < HOST_BYTES_MAX && host[index] != '\0'; index++) {
        const char *wildcard = strchr("%*_?", host[index]);
        pattern[index] = *(wildcard != NULL ? wildcard + 1 : &host[index]);
        fixed_count += wildcard == NULL;
    }
    if (fnmatch(pattern, address, FNM_CASEFOLD) != 0) {
        return 0;
    }
    return fixed_count == strlen(host) ? SIZE_MAX : 1 + fixed_count;
}

const Principal *accounts_match(const Accounts *accounts, const char *name, const char *address) {
    const Principal *best = NULL;
    size_t best_fit = 0;
    LIST_EACH (next, &accounts->principals) {
        const Principal *user = *next;
        if (user->host == NULL || strcmp(user->name, name) != 0) {
            continue;
        }
        size_t fit = closeness(user->host, address);
        /* A tie must fall the same way whatever the order of the list. */
        if (fit > best_fit ||
            (best != NULL && fit == best_fit && strcmp(user->host, best->host) > 0)) {
            best = user;
            best_fit = fit;
        }
    }
    return best;
}

static bool covers(const Grant *grant, Grant where) {
    if (grant->database == NULL || where.database == NULL) {
        return grant->database == NULL;
    }
    if (database_is_whole_catalog(grant->database)) {
        return database_shares_catalog(grant->database, where.database);
    }
    return is_same_name(grant->database, where.database) &&
           (grant->table == NULL || is_same_name(grant->table, where.table));
}

static Privileges held(const Accounts *accounts, const Principal *holder, Grant where,
                       bool counts_any_part) {
    Privileges privileges = 0;
    LIST_EACH (grant, &holder->grants) {
        bool counts = covers(grant, where) || (counts_any_part && covers(&where, *grant));
        privileges |= counts ? grant->privileges : 0;
    }
    /* A role has no roles, so this goes one level deep. */
    LIST_EACH (name, &holder->roles) {
        const Principal *role = accounts_find(accounts, *name, NULL);
        privileges |= role != NULL ? held(accounts, role, where, counts_any_part) : 0;
    }
    return (privileges & PRIVILEGE_ADMIN) != 0 ? privileges | PRIVILEGE_GRANT | PRIVILEGES_ON_DATA
                                               : privileges;
}

Privileges accounts_held(const Accounts *accounts, const Principal *holder, Grant where) {
    return held(accounts, holder, where, false);
}

Privileges accounts_held_within(const Accounts *accounts, const Principal *holder,
                                const char *database) {
    return held(accounts, holder, (Grant){.database = database}, true);
}

MUST_CHECK static Status load_kind(Store *store, EntryKind kind, Accounts *accounts) {
    EntryList entries = {0};
    TRY(store_list_entries(store, kind, 0, accounts->arena, &entries));
    LIST_EACH (entry, &entries) {
        Principal *principal = ARENA_NEW(accounts->arena, Principal);
        TRY(principal_decode(entry, accounts->arena, principal));
        LIST_PUSH(accounts->arena, &accounts->principals, principal);
    }
    return OK;
}

static void add_role(Accounts *accounts, const char *name, Privileges privileges) {
    Principal *role = accounts_add(accounts, name, NULL);
    grants_add(&role->grants, accounts->arena, (Grant){.privileges = privileges});
}

Status accounts_load(Store *store, Accounts **out) {
    Arena *arena = arena_create(NULL);
    Accounts *accounts = ARENA_NEW(arena, Accounts);
    accounts->arena = arena;
    atomic_init(&accounts->reference_count, 1);
    *out = accounts;
    add_role(accounts, ROOT_ROLE, PRIVILEGE_NODE | PRIVILEGE_ADMIN);
    add_role(accounts, ADMIN_ROLE, PRIVILEGE_ADMIN);
    TRY(load_kind(store, ENTRY_ROLE, accounts));
    TRY(load_kind(store, ENTRY_USER, accounts));
    if (accounts_find(accounts, ROOT_USER, "%") == NULL) {
        Principal *root = accounts_add(accounts, ROOT_USER, "%");
        root->comment = "ROOT";
        LIST_PUSH(arena, &root->roles, ROOT_ROLE);
    }
    return OK;
}

void accounts_release(Accounts **accounts) {
    if (*accounts != NULL && atomic_fetch_sub(&(*accounts)->reference_count, 1) == 1) {
        arena_destroy((*accounts)->arena);
    }
    *accounts = NULL;
}

static void set_current(AccountBook *book, Accounts *accounts) {
    atomic_fetch_add(&accounts->reference_count, 1);
    LOCK_GUARD(&book->lock);
    accounts_release(&book->current);
    book->current = accounts;
}

Status accounts_publish(Accounts *accounts, const StoreLock *lock, AccountBook *book) {
    EntryList entries = {0};
    size_t kept_count = 0;
    LIST_EACH (principal, &accounts->principals) {
        if ((*principal)->is_changed || (*principal)->is_removed) {
            LIST_PUSH(accounts->arena, &entries, principal_encode(*principal, accounts->arena));
        }
        if (!(*principal)->is_removed) {
            accounts->principals.items[kept_count++] = *principal;
        }
    }
    accounts->principals.count = kept_count;
    if (entries.count == 0) {
        return OK;
    }
    TRY(entries_put_locked(lock, entries.items, entries.count));
    set_current(book, accounts);
    return OK;
}

static uint64_t epoch_of(const Store *store) {
    return store_entry_epoch(store, ENTRY_USER) + store_entry_epoch(store, ENTRY_ROLE);
}

Status account_book_open(AccountBook *book, Store *store) {
    book->epoch = epoch_of(store);
    return accounts_load(store, &book->current);
}

Status account_book_follow(AccountBook *book, Store *store) {
    if (book->epoch == epoch_of(store)) {
        return OK;
    }
    LOCK_GUARD(&book->edit_lock);
    uint64_t epoch = epoch_of(store);
    if (book->epoch != epoch) {
        CLEANUP(accounts_release) Accounts *accounts = NULL;
        TRY(accounts_load(store, &accounts));
        set_current(book, accounts);
        book->epoch = epoch;
    }
    return OK;
}

void account_book_close(AccountBook *book) {
    accounts_release(&book->current);
}

Accounts *account_book_read(AccountBook *book) {
    LOCK_GUARD(&book->lock);
    atomic_fetch_add(&book->current->reference_count, 1);
    return book->current;
}
