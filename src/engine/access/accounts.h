/* All users and roles as of one moment. Once it is published an Accounts never changes: a change is
 * made to a fresh copy, which then takes its place. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/access/password.h"
#include "sql/privilege.h"
#include "table/lock.h"
#include "table/store.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define ROOT_USER "root"
#define ROOT_ROLE "operator"
#define ADMIN_ROLE "admin"

enum {
    HOST_BYTES_MAX = 60
};

typedef LIST(Grant) GrantList;

/* A user or a role. */
typedef struct Principal {
    const char *name;
    const char *host; /* A pattern of addresses; NULL for a role. */
    uint64_t serial;  /* Tells it from an earlier one of the same name. */
    const char *comment;
    Verifier verifier;
    bool is_locked;
    NameList roles;
    GrantList grants; /* One for each level at most, and none that is empty. */

    /* For accounts_publish(). */
    bool is_changed;
    bool is_removed;
} Principal;

typedef struct Accounts {
    Arena *arena;
    atomic_size_t reference_count;
    LIST(Principal *) principals;
} Accounts;

typedef struct AccountBook {
    Mutex edit_lock; /* Held from accounts_load() to accounts_publish(). Taken before `lock`. */
    atomic_bool root_needs_password; /* Set under `edit_lock`. */
    atomic_uint_fast64_t epoch;      /* Of the entries that `current` was read from. */
    Mutex lock;                      /* Guards `current`. Nothing is taken under it. */
    Accounts *current;
} AccountBook;

MUST_CHECK Status account_book_open(AccountBook *book, Store *store);
/* Reads them again if another node has changed them. */
MUST_CHECK Status account_book_follow(AccountBook *book, Store *store);
void account_book_close(AccountBook *book);
/* The caller releases them. */
Accounts *account_book_read(AccountBook *book);

/* A private copy of what is stored, with the built-in user and roles. The caller releases `*out`,
 * also after a failure. */
MUST_CHECK Status accounts_load(Store *store, Accounts **out);
/* Stores the changed and the removed principals in one transaction. */
MUST_CHECK Status accounts_publish(Accounts *accounts, const StoreLock *lock, AccountBook *book);
/* Accepts a pointer to NULL. */
void accounts_release(Accounts **accounts);

/* Copies the texts. */
Principal *accounts_add(Accounts *accounts, const char *name, const char *host);
/* NULL if there is none. */
Principal *accounts_find(const Accounts *accounts, const char *name, const char *host);
/* The user of that name whose host fits the numeric `address` most closely, or NULL. */
const Principal *accounts_match(const Accounts *accounts, const char *name, const char *address);
/* All that `holder` and its roles hold at the level of `where`, or above it. */
Privileges accounts_held(const Accounts *accounts, const Principal *holder, Grant where);
/* The same, together with what they hold on any table of `database`. */
Privileges accounts_held_within(const Accounts *accounts, const Principal *holder,
                                const char *database);

bool principal_is_built_in(const Principal *principal);
/* As SQL spells it. */
const char *principal_text(const Principal *principal, Arena *arena);
/* Adds to the grant of that level, or starts one. Borrows the names. */
void grants_add(GrantList *grants, Arena *arena, Grant grant);
/* The one of the same level, or NULL. */
Grant *grants_find(const GrantList *grants, Grant level);
