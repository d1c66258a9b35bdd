#include "engine/engine.h"

#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "cli/scratch_directory.h"
#include "engine/access/login.h"
#include "engine/session.h"
#include "support/fuzz.h"

#include <errno.h>
#include <linux/bpf_common.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <syscall.h>

enum {
    ENGINE_MEMORY_BYTES = 128 << 20
};

static Arena *scratch;
static Engine *engine;

/* A mutated statement may name any host. The filter holds for the threads that start later. */
static void forbid_sockets(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {.len = COUNT_OF(steps), .filter = steps};
    ASSERT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    ASSERT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void close_engine(void) {
    engine_close(engine);
    arena_destroy(scratch);
}

Engine *fuzz_engine(void) {
    if (engine != NULL) {
        return engine;
    }
    forbid_sockets();
    scratch = arena_create(NULL);
    EngineOptions options = {.thread_count = 1, .memory_limit_bytes = ENGINE_MEMORY_BYTES};
    ASSERT(scratch_directory_create(scratch, &options.data_directory, &options.files) == OK);
    ASSERT(engine_open(&options, &engine) == OK);
    atexit(close_engine);
    fuzz_administer("CREATE DATABASE db; CREATE USER guest; GRANT SELECT_PRIV, LOAD_PRIV, "
                    "ALTER_PRIV, CREATE_PRIV, DROP_PRIV, SHOW_VIEW_PRIV ON db.* TO guest");
    return engine;
}

static Status ignore_completion(void *context, const Completion *completion) {
    (void)context;
    (void)completion;
    return OK;
}

void fuzz_administer(const char *sql) {
    Session *session = NULL;
    ASSERT(session_open(fuzz_engine(), &(Client){.address = "local", .host = "local"}, &session) ==
           OK);
    session_log_in_as_owner(session);
    if (session_execute(session, bytes_of(sql), &(Responder){.complete = ignore_completion}) !=
        OK) {
        fprintf(stderr, "%s: %s\n", sql, status_message());
        UNREACHABLE();
    }
    session_close(session);
}
