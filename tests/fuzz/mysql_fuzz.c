/* All that a client sends on one connection: its login, and then commands. */
#include "base/bytes.h"
#include "base/status.h"
#include "base/thread.h"
#include "server/listener.h"
#include "server/mysql/service.h"
#include "server/site.h"
#include "support/fuzz.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

static void serve(void *context) {
    Peer *peer = context;
    Site site = {.engine = fuzz_engine()};
    Service service = mysql_service(&site);
    service.serve(service.context, peer);
    shutdown(peer->socket, SHUT_WR);
}

/* Replies must be whole packets. */
static void read_replies(int socket) {
    uint8_t header[4];
    ssize_t count = 0;
    while ((count = recv(socket, header, sizeof header, MSG_WAITALL)) > 0) {
        ASSERT(count == sizeof header);
        for (size_t left = load_u32(header) & 0xffffff; left > 0; left -= (size_t)count) {
            uint8_t body[4096];
            count = recv(socket, body, LESSER(left, sizeof body), 0);
            ASSERT(count > 0);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool is_set_up;
    if (!is_set_up) {
        is_set_up = true;
        fuzz_administer("CREATE TABLE db.t (a INT, b STRING, c DATETIME(3), d DECIMAL(9, 2)); "
                        "CREATE USER locked IDENTIFIED BY 'secret'; "
                        "ALTER USER root IDENTIFIED BY 'no input can guess this'");
    }
    int ends[2];
    ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    ASSERT(send(ends[0], data, size, MSG_DONTWAIT) == (ssize_t)size);
    /* The server takes this for a client that has left, and so cuts long statements short. */
    shutdown(ends[0], SHUT_WR);
    Peer peer = {.socket = ends[1], .host = "127.0.0.1", .address = "127.0.0.1:1"};
    Thread *thread = NULL;
    ASSERT(thread_start("mysql", serve, &peer, &thread) == OK);
    read_replies(ends[0]);
    thread_join(thread);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
