/* All that a client of the scan service sends on one connection. */
#include "base/arena.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"
#include "engine/access/login.h"
#include "engine/scan/scan.h"
#include "engine/session.h"
#include "server/listener.h"
#include "server/scan/service.h"
#include "server/site.h"
#include "support/fuzz.h"
#include "table/store.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* No input can guess a plan, so this stands for one. */
static const char placeholder[] = "TTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTT";
static char token[sizeof placeholder];

static void make_plan(Arena *arena) {
    fuzz_administer("CREATE TABLE db.t (a INT, b STRING, c MAP<INT, ARRAY<DATE>>); "
                    "INSERT INTO db.t VALUES (1, 'x', {1: ['2024-01-31']}), (2, NULL, NULL), "
                    "(3, '', {})");
    Session *session = NULL;
    Client client = {.address = "local", .host = "local"};
    ASSERT(session_open(fuzz_engine(), &client, &session) == OK);
    session_log_in_as_owner(session);
    ScanOffer offer;
    ASSERT(scan_offer(session, (TableName){"db", "t"}, bytes_of("SELECT * FROM t"), 1, arena,
                      &offer) == OK);
    ASSERT(snprintf(token, sizeof token, "%s", offer.token) == sizeof token - 1);
    session_close(session);
}

static void serve(void *context) {
    Peer *peer = context;
    scan_serve(&(Site){.engine = fuzz_engine()}, peer);
    shutdown(peer->socket, SHUT_WR);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(arena_cleanup) Arena *arena = arena_create(NULL);
    if (token[0] == '\0') {
        make_plan(arena);
    }
    char *calls = arena_text(arena, bytes_at(data, size));
    for (size_t start = 0; start + strlen(token) <= size; start++) {
        if (memcmp(calls + start, placeholder, strlen(token)) == 0) {
            memcpy(calls + start, token, sizeof token - 1);
        }
    }
    int ends[2];
    ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    ASSERT(send(ends[0], calls, size, MSG_DONTWAIT) == (ssize_t)size);
    shutdown(ends[0], SHUT_WR);
    Peer peer = {.socket = ends[1], .host = "127.0.0.1", .address = "127.0.0.1:1"};
    Thread *thread = NULL;
    ASSERT(thread_start("scan", serve, &peer, &thread) == OK);
    uint8_t replies[4096];
    while (recv(ends[0], replies, sizeof replies, 0) > 0) {
    }
    thread_join(thread);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
