/* What a test cannot reach without listening beyond loopback, or damaging the catalog. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "cli/scratch_directory.h"
#include "engine/access/accounts.h"
#include "engine/access/login.h"
#include "engine/access/password.h"
#include "engine/access/principal_codec.h"
#include "engine/engine.h"
#include "engine/session.h"
#include "engine/state.h" // IWYU pragma: keep
#include "sql/privilege.h"
#include "support/check.h"
#include "table/entries.h"

#include <stdbool.h>
#include <stddef.h>

static Status ignore_completion(void *context, const Completion *completion) {
    (void)context;
    (void)completion;
    return OK;
}

static Status run(Session *session, const char *sql) {
    return session_execute(session, bytes_of(sql), &(Responder){.complete = ignore_completion});
}

static void root_keeps_a_password_once_the_server_insists(void **state) {
    (void)state;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    EngineOptions options = {.thread_count = 1};
    assert_ok(scratch_directory_create(arena, &options.data_directory, &options.files));
    Engine *engine = NULL;
    assert_ok(engine_open(&options, &engine));
    Session *session = NULL;
    assert_ok(session_open(engine, &(Client){.host = "", .address = ""}, &session));
    assert_int_equal(run(session, "COMMIT"), ER_ACCESS_DENIED);
    session_log_in_as_owner(session);

    assert_false(engine_insist_on_root_password(engine));
    assert_ok(run(session, "SET PASSWORD = PASSWORD('one')"));
    assert_true(engine_insist_on_root_password(engine));
    assert_int_equal(run(session, "SET PASSWORD = PASSWORD('')"), ER_CANNOT_USER);
    assert_int_equal(run(session, "ALTER USER root IDENTIFIED BY PASSWORD ''"), ER_CANNOT_USER);
    assert_int_equal(session_log_in(session, "root", &(Proof){0}), ER_ACCESS_DENIED);
    assert_ok(run(session, "SET PASSWORD = PASSWORD('two')"));
    assert_ok(session_log_in(session, "root", &(Proof){.bytes = bytes_of("two")}));

    /* As another node, which listens only on loopback, would allow. */
    engine->accounts.root_needs_password = false;
    assert_ok(run(session, "SET PASSWORD = PASSWORD('')"));
    engine->accounts.root_needs_password = true;
    assert_int_equal(session_log_in(session, "root", &(Proof){0}), ER_ACCESS_DENIED);
    session_close(session);
    engine_close(engine);
}

static void every_truncation_of_an_account_is_refused(void **state) {
    (void)state;
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    Principal user = {.name = "ann", .host = "%", .comment = ""};
    assert_ok(verifier_from_password(bytes_of("one"), &user.verifier));
    LIST_PUSH(arena, &user.roles, "staff");
    grants_add(&user.grants, arena, (Grant){.privileges = PRIVILEGE_LOAD, .database = "db"});
    Entry entry = principal_encode(&user, arena);
    Principal read;
    assert_ok(principal_decode(&entry, arena, &read));
    assert_true(bytes_equal(principal_encode(&read, arena).body, entry.body));
    while (entry.body.length-- > 0) {
        assert_int_equal(principal_decode(&entry, arena, &read), ER_TABLE_CORRUPT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(root_keeps_a_password_once_the_server_insists),
        cmocka_unit_test(every_truncation_of_an_account_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
